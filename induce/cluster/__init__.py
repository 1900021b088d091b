"""Models that cluster the edges of the phrase-context graph, and the loop that fits them."""
