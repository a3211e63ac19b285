"""C that runs a model on a chip or in a simulator."""
