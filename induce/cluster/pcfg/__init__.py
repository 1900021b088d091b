"""A neural probabilistic context-free grammar, which induces trees from text."""
