"""From the `markers` keys to the marker lists of a run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from induce.corpus.files import direction
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.markers import MarkedText, Markers
from induce.formats.languages import base_language
from induce.formats.markers import write_marker_lists
from induce.run import files
from induce.run.config.shipped import CONF
from induce.run.config.train import TrainConfig
from induce.run.folder import RunFolder

log = logging.getLogger(__name__)

_FILES = {"source": files.SOURCE_MARKERS, "target": files.TARGET_MARKERS}


@dataclass(frozen=True)
class MarkerInputs:
    """The marker lists that the settings name."""

    listed: dict[str, Markers | None]  # for each side that the system marks; None where they are to be induced

    @classmethod
    def read(cls, config: TrainConfig, sides: Sequence[str]) -> "MarkerInputs":
        languages = dict(zip(_FILES, direction(config.data), strict=True))
        return cls({side: _read(getattr(config.markers, side), languages[side]) for side in sides})

    def settle(self, run: RunFolder, corpus: ParallelCorpus, seed: int) -> dict[str, MarkedText]:
        """Induce the missing lists, keep all in the run folder, and mark each side's text."""
        from induce.corpus.closed_classes import (  # translating does without Numba
            induce_markers,
            name_tags_by_alignment,
        )

        settled = {side: markers for side, markers in self.listed.items() if markers}
        for side in [side for side in self.listed if side not in settled]:
            induced = induce_markers(getattr(corpus, side), seed)
            log.info("No marker list for the %s: induced %d markers from word classes", side, len(induced.tags))
            other = next(iter(settled.values()), None)
            settled[side] = name_tags_by_alignment(induced, side, other, corpus) if other else induced
        marked = {side: MarkedText(getattr(corpus, side), markers) for side, markers in settled.items()}
        for side, markers in settled.items():
            write_marker_lists(run / _FILES[side], markers.tags, markers.closing)
            if not marked[side].is_marker.any():
                log.warning("No %s word is a marker, so chunks end only at punctuation. See markers.%s", side, side)
        return marked


def _read(choice: str, language: str) -> Markers | None:
    shipped = CONF / "markers" / f"{base_language(language)}.yml"  # not .yaml, which Hydra would offer as a group
    if choice == "auto":
        return Markers.read(shipped) if shipped.exists() else None
    return None if choice == "induced" else Markers.read(Path(choice).expanduser())
