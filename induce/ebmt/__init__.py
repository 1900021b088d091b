"""Example-based translation: chunk alignment, memories, and the hybrids with SMT."""
