"""Chart parsing, cube pruning and k-best lists."""
