"""What the network reads: the ids that are reserved, and a batch of training pairs."""

from typing import NamedTuple

from induce.arrays import Ints

PADDING, END, UNKNOWN, COPY = range(4)


class Batch(NamedTuple):
    """Rows of several pairs each. Every sentence is followed by END, and a row ends in padding."""

    source: Ints  # [rows, source positions]
    target: Ints  # [rows, target positions]
    aligned: Ints  # [2, rows, target positions]: the source positions [start, end) of the aligned word, if there is one
