"""Word alignments, in Pharaoh's format and in GIZA++'s."""
