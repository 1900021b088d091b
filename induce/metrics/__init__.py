"""Scores of labels and of translations."""
