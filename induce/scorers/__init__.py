"""Trained models that score for a decoder: source-context features, rerankers and OOV candidates."""
