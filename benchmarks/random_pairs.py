"""Batches of random sentence pairs, for timing and testing the Transformer. They need NumPy and torch alone."""

import numpy as np
import torch

from induce.run.config.transformer import TransformerConfig
from induce.scorers.transformer.batch import COPY, END, Batch
from induce.scorers.transformer.learner import Learner
from induce.scorers.transformer.network import Network

SENTENCE, ROW = 10, 40  # positions


def random_pairs(positions: int, vocabulary: int, seed: int = 0) -> Batch:
    """Return a batch of about so many target positions, in which each translation is a copy of its source."""
    words = np.random.default_rng(seed).integers(COPY + 1, vocabulary, (max(positions // ROW, 1), ROW))
    words[:, SENTENCE - 1 :: SENTENCE] = END
    places = np.broadcast_to(np.arange(ROW), words.shape)
    return Batch(words, words, np.stack([places, places + 1]))


def new_learner(settings: TransformerConfig, batch: Batch, vocabulary: int, device: torch.device) -> Learner:
    """Return a learner for batches like the given one. It starts from the same weights on every device."""
    torch.manual_seed(0)
    network = Network(vocabulary, vocabulary, settings.width, settings.layers).to(device)
    learner = Learner(network, settings, batch.target.size)
    learner.prepare([batch], 0)
    return learner
