"""Marker-based example-based translation (Gough and Way, 2004), and its hybrids with SMT (Groves and Way, 2005)."""
