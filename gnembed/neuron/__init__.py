"""The float mathematics: parts, activations, outputs and derivatives."""
