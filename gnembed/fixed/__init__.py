"""The integer program: operations, ranges, interpreter and tables."""
