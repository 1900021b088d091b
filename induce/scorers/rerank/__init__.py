"""Reranking of k-best lists, with models that see whole sentences and their whole translations."""
