"""Checks a model on a real board, over a serial line."""
