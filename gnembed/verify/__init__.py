"""Runs the compiled C, and compares it with the interpreter and the float model."""
