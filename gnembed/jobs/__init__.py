"""What each job fits, and how that lowers to an integer program."""
