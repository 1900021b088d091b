"""The attention between the words of a sentence, from a pretrained encoder."""

from collections.abc import Iterator

import numpy as np

from induce.arrays import Floats
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.graph.encoder.states import Encoder


def word_attention(encoder: Encoder, text: Text) -> Iterator[tuple[int, Floats]]:
    """Yield the number of each sentence, in any order, and how much each token attends to each: [tokens, tokens].

    It is the mean over the encoder's heads and layers. Tokens that share no window of a long sentence have none.
    """
    pieces = encoder.split(Text([word.strip(GLUE) or word for word in text.vocabulary], text.tokens, text.offsets))
    windows, lengths = encoder.windows(pieces), text.lengths
    missing, begun = lengths.copy(), dict[int, Floats]()
    for batch in encoder.batches(pieces, windows):
        for (start, own_start, own_end, end), of_pieces in zip(batch, encoder.attention(pieces, batch), strict=True):
            # A word's attention is the mean of its pieces', and the attention to it is their sum.
            bounds = pieces.offsets[start : end + 1] - pieces.offsets[start]
            inner = of_pieces[1 : bounds[-1] + 1, 1 : bounds[-1] + 1]
            sums = np.add.reduceat(np.add.reduceat(inner, bounds[:-1], axis=0), bounds[:-1], axis=1)
            of_words = sums / np.diff(bounds)[:, None]

            sentence = int(text.sentence_of(start))
            first, whole = text.offsets[sentence], begun.setdefault(sentence, np.zeros((lengths[sentence],) * 2))
            own = of_words[own_start - start : own_end - start]
            whole[own_start - first : own_end - first, start - first : end - first] = own
            missing[sentence] -= len(own)
            if not missing[sentence]:
                yield sentence, begun.pop(sentence)
