"""The hidden states of words, from a masked language model that reads subword pieces in windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from induce.arrays import Floats, Ints, offsets_of, ranges
from induce.corpus.text.text import Text
from induce.errors import InputError, excerpt
from induce.graph.encoder.files import EXAMPLE, folder_of, quiet_transformers, read_model
from induce.progress import progress

WINDOW_PIECES = 128
BATCH_PIECES = 2048
_PROBE = Text.of([["The", "same", "words", "give", "the", "same", "states", "."]])

# A window is a row of four positions in a text. The encoder reads [start, end), for the states of [own start, own end).
START, OWN_START, OWN_END, END = range(4)


@dataclass(frozen=True, eq=False)
class Pieces:
    """A text, split into subword pieces by an encoder's tokenizer."""

    text: Text
    ids: Ints  # the pieces of all words of the vocabulary
    word_offsets: Ints  # [vocabulary + 1]: where each word's pieces begin in `ids`
    offsets: Ints  # [tokens + 1]: the number of pieces before each position

    def between(self, start: int, end: int) -> Ints:
        """Return the piece ids of the tokens [start, end)."""
        firsts = self.word_offsets[self.text.tokens[start:end]]
        return self.ids[ranges(firsts, np.diff(self.offsets[start : end + 1]))[1]]


@dataclass(frozen=True, eq=False)
class WordStates:
    """An encoder's hidden states for some tokens of a text."""

    positions: Ints  # in the text
    places: Ints  # the number of pieces before each word in its window
    states: Floats  # [words, width]

    @classmethod
    def joined(cls, parts: list["WordStates"]) -> "WordStates":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Encoder:
    """A masked language model and its tokenizer, cut off above the last of `layers`."""

    name: str
    tokenizer: Any
    model: Any
    layers: tuple[int, ...]

    @classmethod
    def load(cls, name: str, device: str, layers: tuple[int, ...]) -> "Encoder":
        """Load an encoder from a folder or the Hugging Face hub. A model shallower than all `layers` uses its last."""
        folder = folder_of(name)
        if Path(name).expanduser().is_dir():
            name = str(folder)
        with quiet_transformers():
            try:
                tokenizer, model = read_model(folder, max(layers))
            except (InputError, MemoryError):
                raise
            except Exception as error:  # damage shows as errors of many kinds, from several libraries
                cause = excerpt(str(error).strip().partition("\n")[0], 200)
                raise InputError(f"cannot load the encoder {name}: {cause}. Try graph.encoder={EXAMPLE}") from None
        depth = model.config.num_hidden_layers
        layers = tuple(layer for layer in layers if layer <= depth) or (depth,)
        return cls(name, tokenizer, model.to(device).eval(), layers)

    @property
    def capacity(self) -> int:
        """The number of pieces that a window holds between [CLS] and [SEP]. RoBERTa reserves two more positions."""
        return min(WINDOW_PIECES, getattr(self.model.config, "max_position_embeddings", WINDOW_PIECES + 2) - 2) - 2

    def split(self, text: Text) -> Pieces:
        """Split a text into pieces. A word with none becomes [UNK], and a word is cut off at a quarter of a window."""
        words: list[list[int]] = []
        for start in range(0, len(text.vocabulary), 10_000):
            batch = [[word] for word in text.vocabulary[start : start + 10_000]]
            split = self.tokenizer(batch, is_split_into_words=True, add_special_tokens=False, verbose=False)
            words += [ids[: self.capacity // 4] or [self.tokenizer.unk_token_id] for ids in split["input_ids"]]
        sizes = np.array([len(ids) for ids in words], np.int32)
        ids = np.fromiter(chain.from_iterable(words), np.int64)
        # SentencePiece reads a user's </s> or <pad> as the model's special token, whatever it is told.
        special = [self.tokenizer.cls_token_id, self.tokenizer.sep_token_id, self.tokenizer.pad_token_id]
        ids[np.isin(ids, special)] = self.tokenizer.unk_token_id
        return Pieces(text, ids, offsets_of(sizes), offsets_of(sizes[text.tokens]))

    def windows(self, pieces: Pieces) -> Ints:
        """Return windows, [windows, 4], whose own ranges cover each token once. A sentence that fits is one window."""
        starts, ends = pieces.text.offsets[:-1], pieces.text.offsets[1:]
        sizes = pieces.offsets[ends] - pieces.offsets[starts]
        whole = np.stack([starts, starts, ends, ends], axis=1)[(sizes > 0) & (sizes <= self.capacity)]
        long = np.flatnonzero(sizes > self.capacity)
        parts = [window for s in long for window in _overlapping(pieces.offsets, starts[s], ends[s], self.capacity)]
        return np.concatenate([whole, np.array(parts, np.int64).reshape(-1, 4)])

    def states(self, pieces: Pieces, windows: Ints) -> Iterator[WordStates]:
        """Yield the states of the words in each window's own range, in batches of windows of similar length."""
        return (self._encode(pieces, batch) for batch in self.batches(pieces, windows))

    def batches(self, pieces: Pieces, windows: Ints) -> Iterator[Ints]:
        """Yield batches of windows of similar length, with a progress bar."""
        sizes = pieces.offsets[windows[:, END]] - pieces.offsets[windows[:, START]] + 2
        longest_first = np.argsort(-sizes, kind="stable")
        batches, done = [], 0
        while done < len(windows):
            batches.append(longest_first[done : done + BATCH_PIECES // sizes[longest_first[done]]])
            done += len(batches[-1])
        for batch in progress(batches, "Encoding", "batches"):
            yield windows[batch]

    def attention(self, pieces: Pieces, windows: Ints) -> Floats:
        """Return the mean attention of all heads of the layers, as [windows, pieces, pieces]. Piece 0 is [CLS]."""
        heads = self._output(pieces, windows, output_attentions=True).attentions
        mean: Floats = np.mean([heads[layer - 1].mean(dim=1).cpu().numpy() for layer in self.layers], axis=0)
        return mean

    def probe(self) -> Floats:
        """Return the mean state of a fixed sentence, by which a changed encoder is detected."""
        pieces = self.split(_PROBE)
        mean: Floats = self._encode(pieces, self.windows(pieces)).states.mean(axis=0)
        return mean

    def unchanged(self, earlier: Floats) -> "Encoder":
        """Return this encoder, or raise `InputError` if its `probe` is not the one from training."""
        probe = self.probe()
        if probe.shape != earlier.shape or not np.allclose(probe, earlier, atol=0.01):
            raise InputError(f"the encoder {self.name} has changed since training. Restore it, or train again")
        return self

    def _output(self, pieces: Pieces, windows: Ints, **wanted: bool) -> Any:
        """Run the model on a batch of windows."""
        import torch  # late, since labelling without an encoder does without it

        from induce.precision import full_precision

        # Put each window's pieces between [CLS] and [SEP], and pad.
        tokenizer, device = self.tokenizer, self.model.device
        rows = [pieces.between(start, end) for start, end in windows[:, [START, END]].tolist()]
        lengths = np.array([len(row) + 2 for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]  # [windows, pieces]
        ids = np.full(mask.shape, tokenizer.pad_token_id)
        ids[mask] = np.concatenate([np.r_[tokenizer.cls_token_id, row, tokenizer.sep_token_id] for row in rows])

        with torch.inference_mode(), full_precision():
            inputs = {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask).long()}
            return self.model(**{key: value.to(device) for key, value in inputs.items()}, **wanted)

    def _encode(self, pieces: Pieces, windows: Ints) -> WordStates:
        layers = self._output(pieces, windows, output_hidden_states=True).hidden_states
        hidden = np.mean([layers[layer].cpu().numpy() for layer in self.layers], axis=0)  # [windows, pieces, width]

        # Average the pieces of each word in the windows' own ranges.
        window, positions = ranges(windows[:, OWN_START], windows[:, OWN_END] - windows[:, OWN_START])
        places = pieces.offsets[positions] - pieces.offsets[windows[window, START]]
        sizes = pieces.offsets[positions + 1] - pieces.offsets[positions]
        word, column = ranges(places + 1, sizes)
        sums = np.add.reduceat(hidden[window[word], column], offsets_of(sizes)[:-1])  # [words, width]
        return WordStates(positions, places, sums / sizes[:, None].astype(np.float32))


def _overlapping(offsets: Ints, first: int, last: int, capacity: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield windows over the sentence [first, last). Up to a quarter of each, on either side, is only context."""
    margin = capacity // 4
    own_start = first
    while own_start < last:
        start = max(first, int(offsets.searchsorted(offsets[own_start] - margin)))
        end = min(last, int(offsets.searchsorted(offsets[start] + capacity, side="right")) - 1)
        own_end = last if end == last else int(offsets.searchsorted(offsets[end] - margin, side="right")) - 1
        yield start, own_start, own_end, end
        own_start = own_end
