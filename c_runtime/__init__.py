"""Integer primitives in C, pasted into a model's source when it uses them."""
