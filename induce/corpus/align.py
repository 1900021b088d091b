"""Word alignment with the library sil-thot. Each direction is aligned separately, and the two are symmetrised.

The models are eflomal (Östling and Tiedemann, 2016), fast_align (Dyer, Chahuneau and Smith, 2013), and the HMM
(Vogel, Ney and Tillmann, 1996), which starts from IBM model 1 (Brown and others, 1993).

The corpus may also be aligned with its words cut to stems, whose counts are less sparse. The alignments are then
combined by voting.

A large corpus is aligned in shards of about equal size, each with its own models. The shard size is a constant,
since it affects the alignment.
"""

import importlib.util
import math
import signal
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, pairwise, starmap
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from loky import ProcessPoolExecutor

from induce.arrays import Arrays, Ints, distinct, offsets_of
from induce.corpus.symmetrize import by_vote, grow_diag_final_and
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.errors import InputError
from induce.formats.alignments.pharaoh import Link
from induce.progress import progress

# The longest sentence that each model takes.
ALIGNERS = {"eflomal": 1024, "fast_align": 1024, "hmm": 200}
_PIECE_WORDS = 20_000_000  # of both sides together

# These take effect only in a new process. Threads would sum in a varying order; huge pages speed thot up.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}

# A cache: given a shard's texts and a function that aligns them, it returns a stored result or calls the function.
Kept = Callable[[Arrays, Callable[[], Arrays]], Arrays]


def check_aligner(aligner: str) -> None:
    if aligner not in ALIGNERS:
        raise InputError(f"there is no aligner {aligner!r}. Set data.aligner to one of {', '.join(ALIGNERS)}")


def align(
    sources: Text,
    targets: Text,
    aligner: str,
    seed: int,
    workers: int,
    kept: Kept = lambda _, build: build(),
    stems: Sequence[int] = (),
) -> Iterator[list[Link]]:
    """Yield the symmetrised word alignment of each pair. It is empty if a side is empty or too long for the model.

    For each length in `stems`, the corpus is also aligned with its words truncated to that many characters.
    """
    check_aligner(aligner)
    if not importlib.util.find_spec("thot"):
        raise InputError("aligning needs the package sil-thot. Install it, or give an alignment with data.alignment")
    words = sources.offsets + targets.offsets  # the number of words before each pair
    count = max(1, math.ceil(words[-1] / _PIECE_WORDS))
    cuts = [0, *words.searchsorted(words[-1] * np.arange(1, count) / count).tolist(), len(sources)]
    for shard in progress(list(starmap(slice, pairwise(cuts))), "Aligning", "shards"):
        source, target = sources.stretch(shard), targets.stretch(shard)
        build = partial(_align_piece, source, target, aligner, seed, workers, stems)
        found = kept(source.to_arrays("source") | target.to_arrays("target"), build) if count > 1 else build()
        for start, end in pairwise(found["offsets"].tolist()):
            yield list(zip(*found["links"][start:end].T.tolist(), strict=True))


def _align_piece(sources: Text, targets: Text, aligner: str, seed: int, workers: int, stems: Sequence[int]) -> Arrays:
    """Align one shard. Return the `links` of all its pairs as [links, 2], and the `offsets` of each pair's links."""
    lengths = np.stack([sources.lengths, targets.lengths])
    usable = (lengths.min(axis=0) > 0) & (lengths.max(axis=0) <= ALIGNERS[aligner])
    if not usable.any():
        return {"links": np.zeros((0, 2), np.int16), "offsets": np.zeros(len(usable) + 1, np.int64)}
    sources, targets = sources.only(usable), targets.only(usable)
    views = [(_numbered(sources, stem), _numbered(targets, stem)) for stem in (None, *stems)]
    jobs = [(*view[::step], aligner, seed + number) for number, view in enumerate(views) for step in (1, -1)]

    with ProcessPoolExecutor(min(workers, len(jobs)), env=_ENVIRONMENT) as pool:
        try:
            best = _results(pool, _align_direction, jobs)
            found = [
                replace(text, vocabulary=[], tokens=indices) for text, indices in zip(cycle((targets, sources)), best)
            ]
            halves = slice(0, len(usable) // 2), slice(len(usable) // 2, len(usable))
            parts = [[each.stretch(half) for each in found] for half in halves]
            links, sizes = zip(*_results(pool, _symmetrised, parts), strict=True)
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
    return {"links": np.concatenate(links), "offsets": offsets_of(np.concatenate(sizes))}


def _results(pool: ProcessPoolExecutor, work: Callable[..., Any], jobs: Iterable[Sequence[Any]]) -> list[Any]:
    """Return the result of each job. On Ctrl-C, `pool.map` would cancel jobs, and then loky could not shut down."""
    # The workers start here, and inherit that Ctrl-C is ignored. It is for the parent, which stops them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if current_thread() is main_thread() else None
    try:
        futures = [pool.submit(work, *job) for job in jobs]
    finally:
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
    return [future.result() for future in futures]


def _symmetrised(*found: Text) -> tuple[Ints, Ints]:
    """Symmetrise the directional alignments of some pairs. Return all alignment links, and each pair's number of them.

    The texts alternate between target and source side. Their tokens are the output of `_align_direction`.
    """
    positions, sizes = array("h"), array("q")
    for bounds in zip(*(pairwise(text.offsets) for text in found), strict=True):
        alignments = [
            [
                (own, other) if number % 2 else (other, own)
                for own, other in enumerate(text.tokens[start:end].tolist())
                if other >= 0
            ]
            for number, (text, (start, end)) in enumerate(zip(found, bounds, strict=True))
        ]
        links = by_vote(alignments) if len(found) > 2 else grow_diag_final_and(*alignments)
        positions.extend(chain.from_iterable(links))
        sizes.append(len(links))
    return np.asarray(positions, np.int16).reshape(-1, 2), np.asarray(sizes, np.int64)


def _numbered(text: Text, stem: int | None) -> Text:
    """Return the non-empty sentences with words spelled as numbers, since thot reserves some words, such as NULL.

    Words share a number if their first `stem` characters agree, ignoring case and GLUE marks.
    """
    numbers: dict[str, int] = {}
    names = [str(numbers.setdefault(word.strip(GLUE).casefold()[:stem], len(numbers))) for word in text.vocabulary]
    return Text(names, text.tokens, distinct(text.offsets))


def _align_direction(source: Text, target: Text, aligner: str, seed: int) -> Ints:
    """Train one direction. Return the position of each target token's source word in its sentence, or -1 for NULL."""
    from thot import alignment

    # Choose the model.
    model: Any
    if aligner == "eflomal":
        model = alignment.EflomalAlignmentModel()
        model.seed = seed % 2**31
        model.deterministic = True
        model.num_samplers = 1  # each further one takes as long again
    else:
        model = alignment.FastAlignModel() if aligner == "fast_align" else alignment.Ibm1AlignmentModel()

    # Train it.
    for sentences in zip(source, target, strict=True):
        model.add_sentence_pair(*sentences)
    if aligner == "hmm":
        _train(model, aligner)
        model = alignment.HmmAlignmentModel(model)
    model.emit_training_alignments = True
    _train(model, aligner)

    # Read off its alignment of the training pairs.
    indices = np.zeros(len(target.tokens), np.int32)
    for pair, start in enumerate(target.offsets[:-1].tolist()):
        found = model.get_training_alignment(pair)[1].to_list()  # counted from 1, with 0 for no word
        indices[start : start + len(found)] = found
    return indices - 1


def _train(model: Any, aligner: str) -> None:
    model.start_training()
    for _ in range(model.scheduled_iterations if aligner == "eflomal" else 4):
        model.train()
    model.end_training()
