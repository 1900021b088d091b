"""Token annotations from the hidden states of a pretrained encoder."""
