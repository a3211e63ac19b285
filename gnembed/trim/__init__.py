"""A gain and an offset for each built unit."""
