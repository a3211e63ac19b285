"""The chips that gnembed can build for, simulate and price."""
