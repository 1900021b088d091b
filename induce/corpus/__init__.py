"""Tokens, sentence pairs, word alignments, treebanks and phrase occurrences."""
