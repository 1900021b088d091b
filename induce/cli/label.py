"""One job of `induce.label`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from induce.cli.streams import check_output, input_groups, write_output
from induce.formats.tables import tsv_line
from induce.run.config.commands import LabelConfig
from induce.run.config.plugins import load_plugins
from induce.run.folder import RunFolder
from induce.systems.labeller import LabelledSpan, RunLabeller


def label(config: LabelConfig) -> None:
    """Write the labelled spans of each line of plain text, or of each sentence of a treebank."""
    check_output(config.output, config.input)
    load_plugins(config.plugins)
    groups = input_groups(config.input, reads_trees=True)
    labeller = RunLabeller.open(RunFolder(Path(config.run or "").expanduser()))
    found = (spans for lines in groups for spans in labeller.label(lines, config.max_length))
    write_output(config.output, _table(found) if config.format == "table" else _spans(found))


def _spans(found: Iterable[list[LabelledSpan]]) -> Iterator[str]:
    for spans in found:
        yield " ".join(f"{span.start}-{span.end}:{span.label}" for span in spans)


def _table(found: Iterable[list[LabelledSpan]]) -> Iterator[str]:
    yield "line\tstart\tend\tlabel\tprobability\tphrase"
    for number, spans in enumerate(found, 1):
        for span in spans:
            yield tsv_line([number, span.start, span.end, span.label, f"{span.probability:.4f}", span.phrase])
