"""A trained model: its fields, its schema and its file."""
