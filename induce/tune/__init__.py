"""Feature weights from k-best lists."""
