"""The inside-outside algorithm of chart.py for a GPU, in torch operations that also run on a CPU.

The outside pass is written out, so a split keeps one number where autograd would keep vectors. The vectors take
O(sentences * length^2 * N) memory. A width takes a fixed number of launches, whatever the batch and the grammar. The
host works out every shape from the lengths, and never waits for the device. Nothing is added atomically, so the
results are repeatable.

Each span's vectors are scaled so that its largest inside probability is 1, and `scale` has the log of that factor.
The sentences are sorted from the longest, so those that have spans of a width are a slice of the chart.
"""

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints, offsets_of
from induce.cluster.gpus import on_device
from induce.cluster.pcfg.batch import Batch, Gradients, Posteriors, padded_spans, padded_tokens, word_spans


def gradients(batch: Batch) -> Gradients[Tensor]:
    """Return the log-likelihoods of a batch with their gradients. No emission may be below `LEAST_EMISSION`."""
    return _Chart(batch).gradients()


def posteriors(batch: Batch) -> Posteriors[Tensor]:
    """Return the log-likelihoods and the marginals of a batch. No emission may be below `LEAST_EMISSION`."""
    chart = _Chart(batch)
    found = chart.gradients()
    marginals = found.scores.index_fill(0, on_device(word_spans(batch.lengths), batch.root.device), 1)
    labelled = chart.cells[chart.layout.row_of_span]
    return Posteriors(found.log_likelihoods, marginals, labelled, batch.emissions * found.emissions)


class _Layout:
    """The places of a batch's tokens and spans in its padded chart.

    A table of rows holds the spans by width, then sentence, then start. Padding reads the batch's last token or span,
    and gets no gradient.
    """

    def __init__(self, lengths: Ints, device: torch.device) -> None:
        lengths = lengths.astype(np.int64)
        order, self.longest = np.argsort(-lengths, kind="stable"), int(lengths.max())
        self.sentences = [int((lengths >= width).sum()) for width in range(self.longest + 1)]  # that reach each width

        tokens, spans = padded_tokens(lengths)[order].ravel(), padded_spans(lengths)[order]
        blocks = [spans[self.cells_of(width)].ravel() for width in range(1, self.longest + 1)]
        self.first = offsets_of(np.array([0, *map(len, blocks)])).tolist()  # the first row of each width
        span_of_row = np.concatenate(blocks)
        row_of_span, rank = _inverse(span_of_row), _inverse(order)
        whole_rows = row_of_span[spans[rank, 0, lengths - 1]]
        whole_cells = rank * self.longest**2 + lengths - 1

        # One copy takes all the indices to the device.
        indices = [tokens, _inverse(tokens), span_of_row, row_of_span, whole_rows, whole_cells]
        moved = on_device(np.concatenate(indices), device).split([len(index) for index in indices])  # type: ignore[no-untyped-call]
        self.token_of_row, self.row_of_token, self.span_of_row, self.row_of_span = moved[:4]
        self.whole_rows, self.whole_cells = moved[4:]  # of each whole sentence, in a table of rows and in a flat chart

    def cells_of(self, width: int) -> tuple[slice, slice, int]:
        """Return the index of one width's spans in a chart of [sentences, starts, widths, ...]."""
        return slice(self.sentences[width]), slice(self.longest - width + 1), width - 1

    def rows_of(self, width: int) -> slice:
        """Return the index of one width's spans in a table of rows."""
        return slice(self.first[width], self.first[width + 1])

    def splits(self, chart: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """Return views of the left and right children of one width's spans, as [sentences, starts, splits, columns].

        `chart` is a contiguous [sentences, starts, widths, columns]. Left children read the first half of the columns,
        and right children the second half. If there is one column, both read it.
        """
        sentence, start, wider, _ = chart.stride()
        half = chart.shape[3] // 2
        shape = self.sentences[width], self.longest - width + 1, width - 1, half or 1
        # From one split to the next, the right child starts a word later and is a word narrower.
        right = chart.as_strided(shape, (sentence, start, start - wider, 1), start + (width - 2) * wider + half)
        return chart.as_strided(shape, chart.stride()), right


def _inverse(index: Ints) -> Ints:
    """Return the place of each of 0, 1, 2 and so on in an index that holds each once, among padding of -1."""
    places = np.flatnonzero(index >= 0)
    inverse = np.empty_like(places)
    inverse[index[places]] = places
    return inverse


class _Chart:
    """The work space of one batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.size = batch, len(batch.root)
        self.layout = layout = _Layout(batch.lengths, batch.root.device)
        shape = len(batch.lengths), layout.longest, layout.longest
        # Each nonterminal's probability of the span as its left child, and then as its right child.
        self.children = batch.root.new_empty(*shape, 2 * self.size)
        self.scale = batch.root.new_empty(*shape, 1, dtype=torch.float64)
        # Inside probabilities, which in the end become the marginals of labelled spans. Words have none.
        self.cells = batch.root.new_zeros(len(layout.span_of_row), self.size)
        self.scores = batch.scores[layout.span_of_row, None].double()
        # For each width so far, the relative scale of each split, and what each span's sums were divided by.
        self.factors: list[tuple[Tensor, Tensor]] = []

    def gradients(self) -> Gradients[Tensor]:
        """Run the inside pass and then the outside pass."""
        batch, layout, size = self.batch, self.layout, self.size
        widths, words = range(2, layout.longest + 1), (len(batch.lengths), layout.longest, -1)

        # The inside pass, from the words up.
        peaks = batch.emissions.amax(1, keepdim=True)
        scaled = batch.emissions / peaks
        self.children[:, :, 0] = (scaled @ batch.rules[size:])[layout.token_of_row].view(words)
        self.scale[:, :, 0] = peaks.double().log()[layout.token_of_row].view(words)
        for width in widths:
            self._inside_of_width(width)
        whole = self.cells[layout.whole_rows]
        probabilities = (whole * batch.root).sum(1, keepdim=True)
        log_likelihoods = (probabilities.log() + self.scale.view(-1, 1)[layout.whole_cells]).to(whole.dtype)

        # The outside pass, from the roots down.
        outside, d_children = torch.zeros_like(self.cells), torch.zeros_like(self.children)
        d_rules = batch.rules.new_zeros(batch.rules.shape)
        outside[layout.whole_rows] = batch.root / probabilities
        for width in reversed(widths):
            self._outside_of_width(width, outside[layout.rows_of(width)], d_children, d_rules[:size])
        self.cells.mul_(outside)
        d_leaves = d_children[:, :, 0].flatten(0, 1)[layout.row_of_token]
        torch.mm(scaled.T, d_leaves, out=d_rules[size:])
        return Gradients(
            log_likelihoods[:, 0],
            d_leaves @ batch.rules[size:].T / peaks,
            d_rules,
            (whole / probabilities).sum(0),
            self.cells.sum(1)[layout.row_of_span],
        )

    def _inside_of_width(self, width: int) -> None:
        """Fill in `cells`, `children` and `scale` for the spans of one width."""
        layout = self.layout
        rows, cells = layout.rows_of(width), layout.cells_of(width)
        left, right = layout.splits(self.children, width)
        scales = torch.add(*layout.splits(self.scale, width))
        most = scales.amax(2, keepdim=True)
        weights = torch.sub(scales, most, out=left.new_empty(scales.shape)).exp_()
        sums = (weights * left).mul_(right).sum(2).flatten(0, 1)  # [rows, N]

        peaks = sums.amax(1, keepdim=True)
        inside = torch.div(sums, peaks, out=self.cells[rows])
        by_start = *left.shape[:2], -1
        self.children[cells] = (inside @ self.batch.rules[: self.size]).view(by_start)
        torch.add(most[:, :, 0], (peaks.log() + self.scores[rows]).view(by_start), out=self.scale[cells])
        self.factors.append((weights, peaks))

    def _outside_of_width(self, width: int, outside: Tensor, d_children: Tensor, d_rules: Tensor) -> None:
        """Complete the outside probabilities of one width's spans, and pass them down to their children."""
        layout = self.layout
        as_children = d_children[layout.cells_of(width)].flatten(0, 1)
        outside.addmm_(as_children, self.batch.rules[: self.size].T)
        d_rules.addmm_(self.cells[layout.rows_of(width)].T, as_children)

        left, right = layout.splits(self.children, width)
        d_left, d_right = layout.splits(d_children, width)
        weights, peaks = self.factors.pop()
        parents = weights * (outside / peaks).view(*left.shape[:2], 1, -1)
        d_left.addcmul_(parents, right)
        d_right.addcmul_(parents, left)
