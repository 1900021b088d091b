"""Models that label the graph's edges, and the loop that fits them."""
