"""Logging a run to TensorBoard."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from induce.arrays import Floats
from induce.formats.tables import as_text
from induce.report.clusters import Cluster
from induce.report.heat_map import HeatMap


class Board:
    """A writer of a run's TensorBoard files. It flushes every write, so that curves grow while the run goes on."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writers: dict[str, SummaryWriter] = {}
        self._curves: set[str] = set()

    def _writer(self, part: str = "") -> SummaryWriter:
        if part not in self._writers:
            self._writers[part] = SummaryWriter(str(self._folder / part))
        return self._writers[part]

    def scalars(self, values: Mapping[str, float], step: int, part: str = "") -> None:
        """Add a point to each curve. A `part`, such as one restart, shows as a run of its own."""
        for tag, value in values.items():
            self._writer(part).add_scalar(tag, value, step)
        self._writer(part).flush()
        self._curves.update(values)

    def text(self, tag: str, lines: list[str]) -> None:
        """Show lines verbatim, in the Text tab."""
        # TensorBoard renders Markdown. In an indented block nothing is markup.
        self._writer().add_text(tag, "\n".join(f"    {line}" for line in "\n".join(lines).splitlines()), 0)
        self._writer().flush()

    def clusters(self, clusters: list[Cluster]) -> None:
        """Show each label's share, typical phrases and typical contexts."""
        lines = []
        for cluster in clusters:
            lines.append(f"{cluster.label}  {cluster.mass:.1%}")
            lines += ["    " + " ||| ".join(examples) for examples in (cluster.phrases, cluster.contexts)]
        self.text("clusters", lines)

    def heat_map(self, heat: HeatMap) -> None:
        """Show the heat map of labels against syntactic categories, in the Images tab."""
        from induce.report.plots import heat_map_image  # a run without trees should not wait for Matplotlib

        self._writer().add_image("labels against categories", heat_map_image(heat), 0, dataformats="HWC")
        self._writer().flush()

    def phrases(self, vectors: Floats, described: list[tuple[str, str]]) -> None:
        """Show phrase vectors in the embedding projector. `described` has each phrase's text and label."""
        shutil.rmtree(self._folder / "00000", ignore_errors=True)  # or torch warns of it on stdout
        metadata = [list(map(as_text, row)) for row in described]
        self._writer().add_embedding(vectors, metadata, tag="phrases", metadata_header=["phrase", "label"])

    def results(self, metrics: Mapping[str, Any]) -> None:
        """Log a run's final metrics, except those that already have a curve."""
        for tag, value in metrics.items():
            if isinstance(value, str):
                self.text(tag, [value])
            elif tag not in self._curves:
                self.scalars({tag: value}, 0)

    def hyperparameters(self, settings: Mapping[str, Any]) -> None:
        """Give the run a row in the HParams table.

        The columns are not declared, since TensorBoard would take those of one run for all. It then gathers them from
        every run. A key that is not set is left out, so that its column keeps one type.
        """
        given = {key: value for key, value in settings.items() if value is not None}
        plain = {key: value if isinstance(value, int | float) else str(value) for key, value in given.items()}
        _experiment, session_start, session_end = hparams(plain, {})
        events = self._writer().file_writer
        assert events is not None  # until the writer is closed
        events.add_summary(session_start)
        events.add_summary(session_end)
        events.flush()

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()
