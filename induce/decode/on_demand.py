"""Decoding a few sentences at a time, where the rules of all would not fit in memory."""

from collections.abc import Callable, Mapping, Sequence

from induce.decode.search import Decoder, NBest, OutputRequest

WORDS_AT_ONCE = 250


class OnDemandDecoder:
    """A decoder that extracts the rules of each group of sentences as it is searched, and then discards them.

    No sentence affects another, so the k-best lists are the same as with one decoder for all the sentences.
    """

    def __init__(self, decoder_for: Callable[[Sequence[Sequence[str]]], Decoder]) -> None:
        self.decoder_for = decoder_for
        self.feature_names, self.searched_together = decoder_for([[]]).feature_names, WORDS_AT_ONCE

    def match(self, sentence: Sequence[str]) -> Sequence[str]:
        return sentence

    def search(
        self, sentences: Sequence[Sequence[str]], weights: Mapping[str, float], wanted: OutputRequest
    ) -> list[NBest]:
        decoder = self.decoder_for(sentences)
        return decoder.search(list(map(decoder.match, sentences)), weights, wanted)
