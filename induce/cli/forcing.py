"""One job of `induce.translate references=FILE`, which is forced decoding."""

import logging
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from induce.cli.derivations import derivation_fields
from induce.cli.streams import input_groups
from induce.corpus.text.accelerators import pair_without_accelerators
from induce.corpus.text.tokenizers import Tokenizers
from induce.decode.chart.decoder import Forced
from induce.decode.extra_phrases import MEMORY
from induce.errors import InputError
from induce.formats.cdec.nbest import format_nbest, join_fields
from induce.formats.cdec.weights import warn_of_unknown_names
from induce.formats.plain import read_plain_lines
from induce.formats.text import require_same_length
from induce.localise.features import SafeguardFeatures
from induce.run import files
from induce.run.folder import RunFolder
from induce.systems.forcing import TokenizedPair, force
from induce.systems.opening import Overrides, open_search, open_system
from induce.systems.scfg import Scfg

log = logging.getLogger(__name__)


def forced_lines(
    run: RunFolder | None, overrides: Overrides, input_name: str | None, references_name: str, workers: int
) -> Generator[str, None, None]:
    """Yield a line for each reference, with its best derivation or with the words that no rule gives."""
    path = Path(references_name).expanduser()
    references = list(read_plain_lines(path))
    system = open_system(run, overrides) if run else None
    if system and not (isinstance(system, Scfg) or overrides.grammar):
        raise InputError(
            f"references= is forced decoding, which needs a synchronous grammar, and {system.run.path} has "
            f"system={system.name}. Use a run of system=scfg, or grammar.file. induce.evaluate scores translations"
        )
    sources = [line for lines in input_groups(input_name) for line in lines]
    require_same_length(Path(input_name or "standard input"), sources, path, references)

    # Each pair is tokenised as the training pairs were.
    tokenizers = system.tokenizers if system else Tokenizers()
    lines: Iterable[tuple[str, str]] = zip(sources, references, strict=True)
    if run and tokenizers.source and run.record()["drops_accelerators"]:
        lines = (pair_without_accelerators(*pair) for pair in lines)
    pairs = [TokenizedPair(tokenizers.source_tokens(one), tokenizers.target_tokens(other)) for one, other in lines]

    # Nothing is pruned, unless the user asks for it.
    search = open_search(system, replace(overrides, limits={"pop_limit": 0, **(overrides.limits or {})}), None)
    weights_file = overrides.weights or (run / files.WEIGHTS if run and not overrides.has_files else None)
    outcomes = Counter[str]()
    with closing(force(search, pairs, workers)) as results:
        for number, (found, pair, reference) in enumerate(zip(results, pairs, references, strict=True)):
            if weights_file and not number:
                known = [*found.feature_names, MEMORY, *SafeguardFeatures.weights, *SafeguardFeatures.guard_weights]
                warn_of_unknown_names(weights_file, search.weights, known)
            outcomes.update(
                reachable=bool(found.best.translations), missing=bool(found.missing), skipped=found.is_skipped
            )
            yield _line(number, reference, pair.source, found)
    _log_share(len(pairs), **outcomes)


def _line(number: int, reference: str, source: list[str], found: Forced) -> str:
    """Return a reference's k-best line with its derivation, or else a line that says why it has none."""
    best = found.best
    if not best.translations:
        outcome = "SKIPPED" if found.is_skipped else "UNREACHABLE"
        return join_fields([str(number), reference, outcome, " ".join(found.missing)])
    features = zip(found.feature_names, best.features[0], strict=True)
    derivation = derivation_fields(source, best.trees[0], best.sources[0])
    return format_nbest(number, reference, features, best.scores[0], derivation)


def _log_share(total: int, reachable: int = 0, missing: int = 0, skipped: int = 0) -> None:
    """Log the share of the searched references that are reachable."""
    if skipped:
        log.warning("Lines that are SKIPPED, as too long or too repetitive to search: %s", f"{skipped:,}")
    if searched := total - skipped:
        log.info(
            "Reachable: %s of %s references (%.1f%%). References with a word that no rule gives: %s",
            f"{reachable:,}",
            f"{searched:,}",
            100 * reachable / searched,
            f"{missing:,}",
        )
