"""A run in TensorBoard."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from induce.report.clusters import Cluster


class Board:
    """Everything is flushed as it is written, so that curves grow while a run goes on."""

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
        # TensorBoard renders Markdown. In an indented block nothing is markup.
        self._writer().add_text(tag, "\n".join(f"    {line}" for line in lines), 0)
        self._writer().flush()

    def clusters(self, clusters: list[Cluster]) -> None:
        lines = []
        for cluster in clusters:
            lines.append(f"{cluster.label}  {cluster.mass:.1%}")
            lines += ["    " + " ||| ".join(examples) for examples in (cluster.phrases, cluster.contexts)]
        self.text("clusters", lines)

    def results(self, metrics: Mapping[str, Any]) -> None:
        """Show the metrics that do not end a curve already."""
        for tag, value in metrics.items():
            if isinstance(value, str):
                self.text(tag, [value])
            elif tag not in self._curves:
                self.scalars({tag: value}, 0)

    def hyperparameters(self, settings: Mapping[str, Any], tags: list[str]) -> None:
        """Declare the run's settings, and the metrics to show beside them."""
        plain = {key: value if isinstance(value, int | float) else str(value) for key, value in settings.items()}
        for summary in hparams(plain, dict.fromkeys(tags, 0)):
            self._writer()._get_file_writer().add_summary(summary)
        self._writer().flush()

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()
