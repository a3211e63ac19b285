"""The swarm, the gradient polish and held-out splits."""
