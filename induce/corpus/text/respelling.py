"""Converting a treebank's words to the tokens that a model was trained on.

A treebank has its own tokenization and spelling. The model's text may be in lower case, its punctuation may carry GLUE
marks, and its Japanese may be split into characters.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from induce.arrays import Ints, offsets_of
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizer, WordTokenizer
from induce.corpus.text.tokens import GLUE


def respelled(text: Text, vocabulary: Mapping[str, int], tokenizer: Tokenizer | None) -> tuple[Text, Ints]:
    """Retokenize a text as the model's training text, whose word counts are in `vocabulary`.

    Return the new text, and the position in it at which each original word starts, followed by the end of the last.
    """
    # The commonest training word for each spelling, ignoring GLUE.
    known = {word.strip(GLUE) if tokenizer else word: word for word in sorted(vocabulary, key=vocabulary.__getitem__)}
    lower_case = bool(known) and all(word == word.lower() for word in known)
    truecased = isinstance(tokenizer, WordTokenizer) and tokenizer.casing
    if isinstance(tokenizer, WordTokenizer):
        tokenizer = replace(tokenizer, casing=None)  # it would take each word for the start of a sentence

    @cache
    def tokens_of(word: str, first: bool) -> list[str]:
        if lower_case or (first and truecased and word[:1].lower() + word[1:] in truecased.common):
            word = word.lower()
        pieces = (tokenizer.tokens(word) if tokenizer else None) or [word]
        return [known.get(piece, piece) for piece in pieces]

    sentences = [[tokens_of(word, not index) for index, word in enumerate(words)] for words in text]
    sizes = np.array([len(tokens) for sentence in sentences for tokens in sentence], np.int64)
    return Text.of([token for tokens in sentence for token in tokens] for sentence in sentences), offsets_of(sizes)
