"""Models of the whole input that steer the search: those of `decoder.models`."""
