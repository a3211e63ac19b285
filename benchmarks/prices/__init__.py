"""Fits the prices behind the cost estimate."""
