"""A second pass over the best translations, with models that see whole sentences."""
