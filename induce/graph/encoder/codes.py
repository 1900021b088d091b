"""Discrete codes for words in context, from the hidden states of a pretrained encoder such as BERT.

Clusters of such states resemble parts of speech (Gupta, Shi, Gimpel and Sachan, 2022). Here a word's code comes from

    state   h = the mean over the word's subword pieces, and over layers 3 to 6
    point   x = its standardised state's first principal components, scaled to length 1
    code    argmax over k of  P(k) N(x | centroid k, covariance)

A codebook is such a mixture of Gaussians, which share one covariance. It starts from k-means, and is fitted by EM.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from induce.arrays import Arrays, Floats, Ints, offsets_of
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.graph.annotators import Annotator
from induce.graph.encoder.codebooks import fit_codebook, principal_components, unit_length
from induce.graph.encoder.states import OWN_END, OWN_START, Encoder, WordStates
from induce.run.config.slots import ENCODER

# Chosen on the English Parallel Universal Dependencies treebank.
LAYERS = (3, 4, 5, 6)
CODEBOOKS = ((1, 8), (3, 1))  # the size of each, as a multiple of the number of clusters, and its restarts
SAMPLE_WORDS = 50_000  # the codebooks are fitted on this many, so only their states are ever held at once


@dataclass(frozen=True, eq=False)
class EncoderCodes(Annotator):
    """An annotator with two codebooks over an encoder's states: one with a code for each cluster, and a finer one."""

    kind = "encoder_codes"

    name: str  # on the Hugging Face hub, or the absolute path of a folder
    layers: Ints
    probe: Floats  # [width]: the mean state of a fixed sentence, by which the encoder is recognised
    mean: Floats  # [width]
    scale: Floats  # [width]
    components: Floats  # [width, components]
    sizes: Ints  # [codebooks]
    # With one covariance, a code's log posterior is linear in the point: x . weights + bias, up to a constant.
    weights: Floats  # [components, codes of all codebooks]
    biases: Floats  # [codes of all codebooks]
    device: str = "cpu"  # not stored

    @classmethod
    def fit(cls, text: Text, name: str, device: str, seed: int, clusters: int) -> tuple["EncoderCodes", Ints]:
        """Fit codebooks to a text. Return them, and the text's codes as [tokens, codebooks]."""
        if not len(text.tokens):
            raise InputError("there are no words to fit the encoder's codes to")
        random = np.random.default_rng(seed)
        encoder = Encoder.load(name, device, LAYERS)
        pieces = encoder.split(text)

        # Encode a sample.
        windows = random.permutation(encoder.windows(pieces))
        sampled = offsets_of(windows[:, OWN_END] - windows[:, OWN_START])[:-1] < SAMPLE_WORDS
        sample = WordStates.joined(list(encoder.states(pieces, windows[sampled])))

        # Fit the projection and the codebooks to it.
        mean, scale = sample.states.mean(axis=0), sample.states.std(axis=0).clip(min=1e-4)
        standardised = (sample.states - mean) / scale  # [words, width]
        components = principal_components(standardised, text.tokens[sample.positions], sample.places)
        points = unit_length(standardised @ components)  # [words, components]
        books = [fit_codebook(points, multiple * clusters, restarts, random) for multiple, restarts in CODEBOOKS]
        fitted = cls(
            name=encoder.name,
            layers=np.array(encoder.layers),
            probe=encoder.probe(),
            mean=mean,
            scale=scale,
            components=components,
            sizes=np.array([len(book.biases) for book in books]),
            weights=np.concatenate([book.weights for book in books], axis=1),
            biases=np.concatenate([book.biases for book in books]),
        )

        # Code the sample, and stream the rest.
        return fitted, fitted._code(text, chain([sample], encoder.states(pieces, windows[~sampled])))

    def annotate(self, text: Text) -> Arrays:
        """Return each token's code in each codebook. The text's vocabulary must hold all its words: no id is -1."""
        encoder = _encoder_of(self)
        pieces = encoder.split(text)
        return dict(zip(ENCODER, self._code(text, encoder.states(pieces, encoder.windows(pieces))).T, strict=True))

    def to_arrays(self) -> Arrays:
        tables = {key: value for key, value in vars(self).items() if key != "device"}
        return tables | {"name": pack_strings([self.name])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "EncoderCodes":
        fields: dict[str, Any] = arrays | {"name": unpack_strings(arrays["name"])[0]}
        return cls(**fields)

    def _code(self, text: Text, batches: Iterator[WordStates]) -> Ints:
        codes = np.zeros((len(text.tokens), len(self.sizes)), np.int32)
        for batch in batches:
            points = unit_length((batch.states - self.mean) / self.scale @ self.components)
            scores = points @ self.weights + self.biases  # [words, codes of all codebooks]
            for book, own in enumerate(np.split(scores, self.sizes.cumsum()[:-1], axis=1)):
                codes[batch.positions, book] = own.argmax(axis=1)
        return codes


@lru_cache(maxsize=1)  # labelling asks once for each batch of lines
def _encoder_of(fitted: EncoderCodes) -> Encoder:
    """Load the encoder that the codes were fitted to, and check that it has not changed."""
    return Encoder.load(fitted.name, fitted.device, tuple(fitted.layers.tolist())).unchanged(fitted.probe)
