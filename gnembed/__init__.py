"""Train a generalized neuron on a sensor log and get checked fixed-point C."""
