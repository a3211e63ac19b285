"""A Bayes classifier."""
