"""The phrase-context graph."""
