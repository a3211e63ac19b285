"""Fitting to arrays: the swarm, the gradient polish, growing a bank, and held-out splits."""
