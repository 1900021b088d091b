"""The `induce.compare` command, which tabulates, tests and plots the scores of several runs."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from induce.cli.streams import check_output, write_output
from induce.errors import InputError
from induce.formats.plain import read_plain_lines
from induce.formats.storage.atomic import replacing
from induce.formats.tables import csv_lines
from induce.formats.text import require_same_length
from induce.metrics.translation import Scorer
from induce.report.comparison import Comparison, grouped
from induce.report.comparison_tables import as_rows, csv_columns, notes, paper_table
from induce.report.results import Result, Translated, run_folders, set_and_score
from induce.report.row_names import readable_names
from induce.run.config.checks import as_paths
from induce.run.config.scoring import CompareConfig
from induce.run.files import HYPOTHESES, METRICS

if TYPE_CHECKING:
    from induce.report.plots import Intervals, Plot

log = logging.getLogger(__name__)


def compare(config: CompareConfig) -> None:
    """Write the comparison of the configured runs and hypothesis files, as a table or an HTML page."""
    files = as_paths("hypotheses", config.hypotheses)
    check_output(config.output, *files)
    results = _read([*as_paths("runs", config.runs), *([config.baseline] if config.baseline else [])])
    if any(set_and_score(name)[0] == "test" for name in config.metrics):
        results += _hypothesis_files(results, files)
    elif files:
        raise InputError("hypotheses are translations of the test set, so metrics needs a score such as test/bleu")
    asked = set(config.metrics) - set(CompareConfig().metrics)
    if unknown := asked.difference(*(result.metrics for result in results)):
        log.warning("No run has %s in its %s", ", ".join(sorted(unknown)), METRICS)
    groups = grouped(results)
    names = config.names or readable_names(groups)
    if len(names) != len(groups):
        raise InputError(f"names has {len(names)} names, and the rows are: {'; '.join(readable_names(groups))}")
    metrics = [name for name in dict.fromkeys(config.metrics) if any(name in result.metrics for result in results)]
    comparison = Comparison(groups, names, metrics, _baseline(groups, config.baseline, metrics))
    log.info("%s", " ".join(comparison.verdict()))
    if config.plots or config.format == "html":
        # A plain table should not wait for Matplotlib.
        from induce.report.comparison_page import comparison_page
        from induce.report.comparison_plots import plots_of

        plots = plots_of(comparison)
        if config.plots:
            _save(plots, Path(config.plots).expanduser())
        if config.format == "html":
            write_output(
                config.output, [comparison_page(comparison, plots, Path(config.output or "x").expanduser().parent)]
            )
            return
    if config.format == "csv":
        for note in notes(comparison, marks=False):  # a CSV file has no place for them
            log.info("%s", note)
        write_output(config.output, csv_lines(as_rows(csv_columns(comparison, config.names))))
    else:
        table = paper_table(comparison)
        write_output(config.output, table.latex() if config.format == "latex" else table.markdown())


def _save(plots: "dict[str, Plot | Intervals]", path: Path) -> None:
    if not plots:
        log.warning("Nothing to plot: no run has any of the metrics")
    for name, plot in plots.items():
        path.mkdir(parents=True, exist_ok=True)
        for kind in ("pdf", "png"):
            with replacing(path / f"{name}.{kind}") as file:
                file.write(plot.render(kind))
        log.info("Wrote %s.pdf and .png", path / name)


def _read(names: list[str]) -> list[Result]:
    paths: dict[Path, Path] = {}
    for name in names:
        if not Path(name).expanduser().is_dir():
            raise InputError(f"{name} is not a folder. Name a run folder, or one that holds some")
        paths |= {path.resolve(): path for path in run_folders(Path(name).expanduser())}
    results = []
    for path in paths.values():
        try:
            results.append(Result.read(path))
        except InputError as error:
            log.warning("Left out: %s", error)
    if not results:
        raise InputError(f"there is no finished run in {', '.join(names)}")
    return results


def _hypothesis_files(results: list[Result], files: list[str]) -> list[Result]:
    """Check that the runs have one test set, and return a result for each file of hypotheses, scored on it."""
    tested = [result for result in results if "test" in result.translated]
    if other := next((each for each in tested if each.held_out("test") != tested[0].held_out("test")), None):
        raise InputError(
            f"{tested[0].path} and {other.path} have different test sets. Compare each set's runs separately. "
            "To give several seeds the same test set where it is split off, train with one data.split_seed"
        )
    if files and not tested:
        raise InputError("hypotheses need a run that has translated the same test set. Add one to runs")
    return [_scored(Path(name).expanduser(), tested[0]) for name in files]


def _scored(path: Path, like: Result) -> Result:
    """Score a file of hypotheses on the test set of the run `like`."""
    lines, test = list(read_plain_lines(path)), like.translated["test"]
    require_same_length(path, lines, like.path / HYPOTHESES, test.hypotheses)
    metrics = Scorer(test.held_out.references, like.tokenizer).scores(lines).named("test/")
    return Result(path, {"file": str(path)}, None, metrics, {"test": Translated(test.held_out, lines)}, like.tokenizer)


def _baseline(groups: list[list[Result]], name: str | None, metrics: list[str]) -> int | None:
    """Return the row of the run `name`. By default it is the first `hiero` row, or else the first, that can be tested.

    A row can be tested if it has translations of the first set, of test, dev and repeats, that any row has a score of.
    """
    if name:
        for row, group in enumerate(groups):
            if Path(name).expanduser().resolve() in [run.path.resolve() for run in group if run.tokenizer]:
                return row
        raise InputError(f"baseline={name} is not a run that has translated its dev or test set")
    for part in ("test", "dev", "repeats"):
        shown = [metric for metric in metrics if set_and_score(metric)[0] == part]
        if tested := [row for row, own in enumerate(groups) if any(run.lines(each) for run in own for each in shown)]:
            return next((row for row in tested if groups[row][0].settings.get("model.name") == "hiero"), tested[0])
    return None
