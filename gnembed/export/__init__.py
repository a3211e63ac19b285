"""A model in the form that each firmware ecosystem expects."""
