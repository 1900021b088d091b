"""The translation systems. Each takes tokens, and gives a ranked list of translations."""
