"""The names of the features that the decoders compute themselves.

Those that cdec also has keep its names and scales, which its weights files assume.
"""

import math

GLUE, PASS_THROUGH, WORD_PENALTY = "Glue", "PassThrough", "WordPenalty"
WORDLESS_SWAP, DELETION = "WordlessSwap", "Deletion"
LANGUAGE_MODEL, UNKNOWN_WORDS = "LanguageModel", "LanguageModel_OOV"
DISTORTION, PHRASE_PENALTY = "Distortion", "PhrasePenalty"  # of the phrase-based decoder
RESERVED_NAMES = (GLUE, PASS_THROUGH, WORD_PENALTY, LANGUAGE_MODEL, UNKNOWN_WORDS, DISTORTION, PHRASE_PENALTY)

PER_WORD = -1 / math.log(10)  # the word penalty of each target word
