"""NAME.html: the verdict on a model, and the pictures behind it."""
