"""Decoding a few words at a time, where the rules of all would take too much memory."""

from collections.abc import Callable, Mapping, Sequence

from induce.decode.search import NBest, OutputRequest, Piece, PiecewiseDecoder

WORDS_AT_ONCE = 250


class OnDemandDecoder(PiecewiseDecoder):
    """A decoder that extracts the rules of each group of about so many `words` as it is searched, and discards them.

    No piece of a sentence affects another, so the k-best lists are the same as with one decoder for all the sentences.
    """

    def __init__(self, decoder_for: Callable[[Sequence[Sequence[str]]], PiecewiseDecoder], words: int) -> None:
        self.decoder_for = decoder_for
        self.feature_names, self.searched_together = decoder_for([[]]).feature_names, words

    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        decoder = self.decoder_for([piece.prepared for piece in pieces])
        prepared = [piece._replace(prepared=decoder.prepare(piece.prepared)) for piece in pieces]
        return decoder.search_pieces(prepared, weights, wanted)
