"""From the `data` keys to a checked, tokenised and aligned corpus."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from induce.arrays import Arrays
from induce.collector import collector_paused
from induce.corpus import tanaka
from induce.corpus.align import ALIGNERS, align, check_aligner
from induce.corpus.dataset import Dataset, HeldOut, Lines, TrainingFiles
from induce.corpus.files import CorpusFiles, direction
from induce.corpus.monolingual import TextCorpus
from induce.corpus.sample import sample_corpus
from induce.corpus.sanity_checks import warn_of_mistakes
from induce.corpus.split import draw_repeats, split_off
from induce.corpus.text.text import Text
from induce.corpus.training import skipped_pairs, tokenize_pairs, training_corpus, with_terms
from induce.errors import InputError
from induce.formats.alignments.pharaoh import Link, check_alignment, parse_alignment
from induce.formats.storage.packed import PackedLines
from induce.formats.text import read_lines
from induce.run.cache import Cache, digest
from induce.run.config.checks import require_choice, require_range
from induce.run.config.data import DataConfig
from induce.run.files import ALIGNED_PIECES

log = logging.getLogger(__name__)

_STEMS, _SMALL_CORPUS = (4, 6), 1_000_000  # characters; and words of both sides
_PARTS = ("dev", "test")
_HASHED_TOGETHER = 10_000  # lines


@dataclass(frozen=True)
class Inputs:
    """A parallel corpus as its files have it."""

    corpora: list[TrainingFiles]
    held_out: dict[str, HeldOut]
    withheld: frozenset[int]  # the training pairs that went to dev or test, counted through all corpora
    tokenized: bool
    checksums: dict[str, str]  # of the text of each input, by its role
    text_bytes: int  # about how many the training pairs have that are to be used
    dictionaries: Sequence[TrainingFiles] = ()
    keeps_accelerators: bool = True


def read_inputs(config: DataConfig, seed: int, need_held_out: bool) -> Inputs:
    """Read and check the files. A dev or test set that is needed and missing is split off."""
    check_aligner(config.aligner)
    for key, value in (("limit", config.limit), ("max_length", config.max_length)):
        if value is not None and value < 1:
            raise InputError(f"data.{key}={value} leaves nothing to train on. Make it 1 or more")
    require_range("data.held_out_limit", config.held_out_limit, 1)
    require_range("data.split_seed", config.split_seed, 0)
    require_range("data.repeats", config.repeats, 0, 1)
    require_choice("data.split_words", config.split_words, (None, "auto", "source", "target", "both", "none"))
    lengths = [] if config.stems in (None, "auto") else config.stems
    if not (isinstance(lengths, list) and all(isinstance(length, int) and length > 0 for length in lengths)):
        raise InputError("data.stems takes auto, or a list of lengths such as [4,6]")
    seed = seed if config.split_seed is None else config.split_seed
    if config.name == "sample":
        corpora, parts = _sample(with_links=config.alignment != "auto")
    else:
        if config.name == "tanaka" and config.dir:
            tanaka.download_missing(Path(config.dir).expanduser(), config.url or tanaka.ORIGIN)
        files = CorpusFiles(config)
        corpora = files.training()
        parts = {name: part for name in _PARTS if (part := files.held_out(name))}
    dictionaries = CorpusFiles(config).dictionaries() if config.dictionary else []
    if config.reverse:
        dictionaries = [files.reversed() for files in dictionaries]
        corpora, parts = [files.reversed() for files in corpora], {name: parts[name].reversed() for name in parts}
    if config.name != "sample":
        warn_of_mistakes(corpora, parts, direction(config), config.limit)
    texts = _texts(corpora, parts)
    for number, each in enumerate(dictionaries):
        texts |= {
            f"train.dictionary.{number}.source": each.source.lines,
            f"train.dictionary.{number}.target": each.target.lines,
        }
    withheld: frozenset[int] = frozenset()
    if need_held_out and (missing := [name for name in _PARTS if name not in parts]):
        drawn, withheld = split_off(texts["train.source"], texts["train.target"], missing, seed, config.max_length)
        parts |= drawn
        # What was learned before the split has seen dev and test, and must not pass for the same inputs.
        texts["train.withheld"] = list(map(str, sorted(withheld)))
        sizes = " and ".join(f"{len(part.sources):,} {name}" for name, part in drawn.items())
        log.info("Split off %s sentences by seed %d; training keeps none of their sources", sizes, seed)
    if size := config.held_out_limit:
        parts = {name: HeldOut(part.sources[:size], part.references[:size]) for name, part in parts.items()}
    if config.repeats and "test" in parts:
        pairs = enumerate(zip(texts["train.source"], texts["train.target"], strict=True))
        used = list(islice((pair for number, pair in pairs if number not in withheld), config.limit))
        parts["repeats"] = draw_repeats(parts["test"], config.repeats, used, seed)
    tokenized = config.tokenized
    if tokenized is None:
        tokenized = any(corpus.tokenized for corpus in corpora)
    if tokenized and config.split_words in ("source", "target", "both"):
        raise InputError(
            f"data.split_words={config.split_words} needs raw text, and this corpus is tokenised. Unset it"
        )
    sides = texts["train.source"], texts["train.target"]
    used_pairs = min(len(sides[0]), config.limit or math.inf)
    return Inputs(
        corpora,
        parts,
        withheld,
        tokenized,
        checksums_of(texts),
        int(used_pairs * sum(map(_mean_bytes, sides))),
        dictionaries,
    )


def _mean_bytes(lines: Sequence[str]) -> float:
    sample = lines[:: len(lines) // 1000 + 1]
    return len("".join(sample).encode()) / len(sample)


def checksums_of(texts: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {role: _checksum(lines) for role, lines in texts.items()}


def text_checksums(corpus: TextCorpus) -> dict[str, str]:
    """Return the checksums of a corpus of one language, by their roles."""
    return checksums_of({"train.target": corpus.train.lines} | ({"dev.source": corpus.dev.lines} if corpus.dev else {}))


def _checksum(lines: Sequence[str]) -> str:
    """Return the SHA-256 of some lines, with a line break between each two."""
    hashed, pending = hashlib.sha256(), iter(lines)
    for start in range(0, len(lines), _HASHED_TOGETHER):
        hashed.update(("\n" * bool(start) + "\n".join(islice(pending, _HASHED_TOGETHER))).encode())
    return hashed.hexdigest()


def prepare_dataset(
    inputs: Inputs, config: DataConfig, seed: int, workers: int, saved_links: Path | None = None
) -> Dataset:
    """Tokenise and align. If `saved_links` exists, it holds what an earlier call aligned.

    Until it does, the pieces of a large corpus are kept beside it as they are aligned.
    """
    pieces = Cache(saved_links.with_name(ALIGNED_PIECES) if saved_links else None, math.inf)

    def kept(texts: Arrays, build: Callable[[], Arrays]) -> Arrays:
        return pieces.arrays("links", [digest(texts), config.aligner, config.stems, seed], build)

    def aligner(sources: Text, targets: Text) -> Iterator[list[Link]]:
        if saved_links and saved_links.exists():
            return _saved_links(saved_links, sources, targets)
        log.info("Aligning words with %s", config.aligner)
        stems = _stems(config, len(sources.tokens) + len(targets.tokens))
        return align(sources, targets, config.aligner, seed, workers, kept, stems)

    with collector_paused():
        raw_languages = None if inputs.tokenized else direction(config)
        pairs = tokenize_pairs(
            inputs.corpora, raw_languages, config.limit, inputs.withheld, config.split_words, inputs.keeps_accelerators
        )
        pairs = with_terms(pairs, inputs.dictionaries)
        train, syntax, links = training_corpus(pairs, config.max_length, aligner, ALIGNERS[config.aligner])
    skipped = skipped_pairs(pairs, train)
    return Dataset(
        train,
        syntax,
        inputs.held_out.get("dev"),
        inputs.held_out.get("test"),
        pairs.tokenizers,
        links,
        skipped,
        pairs.term_count,
    )


def _stems(config: DataConfig, words: int) -> Sequence[int]:
    """Return the lengths of the stems to align. Each takes as long as the words, and a large corpus gains the least."""
    return (_STEMS if words <= _SMALL_CORPUS else ()) if config.stems == "auto" else config.stems or ()


def cached_dataset(
    inputs: Inputs, config: DataConfig, seed: int, workers: int, saved_links: Path, cache: Cache
) -> Dataset:
    """Return what `prepare_dataset` gives, from the stage cache if it is there."""
    if saved_links.exists():  # they are this run's own, and may not be what the aligner would give
        return prepare_dataset(inputs, config, seed, workers, saved_links)
    aligning = not all(files.links for files in (*inputs.corpora, *inputs.dictionaries))
    key = [
        {role: checksum for role, checksum in inputs.checksums.items() if role.startswith("train.")},
        [
            (len(files.source.lines), bool(files.links), files.links_swapped, bool(files.trees))
            for files in inputs.corpora
        ],
        [config.source, config.target, config.reverse, inputs.tokenized, config.limit, config.max_length],
        [config.split_words, inputs.keeps_accelerators],
        aligning and [config.aligner, config.stems, seed],
    ]
    build = partial(prepare_dataset, inputs, config, seed, workers, saved_links)
    arrays = cache.arrays("data", key, lambda: build().training_arrays())
    return Dataset.from_arrays(arrays, inputs.held_out.get("dev"), inputs.held_out.get("test"))


def _saved_links(path: Path, sources: Text, targets: Text) -> Iterator[list[Link]]:
    lines = PackedLines.of(read_lines(path))
    try:
        for line, source, target in zip(lines, sources.lengths.tolist(), targets.lengths.tolist(), strict=True):
            check_alignment(links := parse_alignment(line), source, target)
            yield links
    except ValueError:
        raise InputError(f"{path} does not hold the links of this corpus. Delete it to align again") from None


def _texts(corpora: list[TrainingFiles], parts: dict[str, HeldOut]) -> dict[str, Sequence[str]]:
    by_role: dict[str, list[Sequence[str]]] = {}
    for files in corpora:
        links = "swapped_links" if files.links_swapped else "links"
        roles = {"source": files.source, "target": files.target, links: files.links, "trees": files.trees}
        for role, file in roles.items():
            if file:
                by_role.setdefault(f"train.{role}", []).append(file.lines)
    texts = {role: PackedLines.of(chain(*own)) if len(own) > 1 else own[0] for role, own in by_role.items()}
    for name, part in parts.items():
        texts[f"{name}.source"] = part.sources
        texts[f"{name}.references"] = [line for row in part.references for line in row]
    return texts


def _sample(with_links: bool) -> tuple[list[TrainingFiles], dict[str, HeldOut]]:
    parts = dict(sample_corpus())
    train = parts.pop("train")
    source, target, links, trees = (
        Lines(Path("sample"), [getattr(pair, role) for pair in train]) for role in ("source", "target", "links", "tree")
    )
    return [TrainingFiles(source, target, links if with_links else None, False, trees, True)], {
        name: HeldOut([pair.source for pair in pairs], [[pair.target] for pair in pairs])
        for name, pairs in parts.items()
    }
