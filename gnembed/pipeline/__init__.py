"""From columns to written files: fit, choose, emit, verify, write."""
