"""The `induce.compare` command, which tabulates, tests and plots the scores of several runs."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from induce.cli.streams import check_output, write_output
from induce.errors import InputError
from induce.formats.plain import read_plain_lines
from induce.formats.storage.atomic import replacing
from induce.formats.tables import TABLE_FORMATS
from induce.formats.text import require_same_length
from induce.metrics.significance import Bootstrap
from induce.metrics.translation import Scorer, tokenizer_in
from induce.report.comparison import P_HEADINGS, Comparison, grouped
from induce.report.results import Result, run_folders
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
    tested, bootstraps = [result for result in results if result.test], dict[str, Bootstrap]()
    if other := next((result for result in tested if result.test != tested[0].test), None):
        raise InputError(
            f"{tested[0].path} and {other.path} have different test sets. Compare each set's runs separately. "
            "To give several seeds the same test set where it is split off, train with one data.split_seed"
        )
    if files and not tested:
        raise InputError("hypotheses need a run that has translated the same test set. Add one to runs")
    if tested and tested[0].test:
        scorer = Scorer(tested[0].test.references, tokenizer_in(tested[0].metrics["test/signature"]))
        results += [_scored(Path(name).expanduser(), tested[0], scorer) for name in files]
        shown = [name for name in P_HEADINGS if name == "bleu" or f"test/{name}" in config.metrics]
        bootstraps = {name: Bootstrap(scorer.metric(name)) for name in shown}
    asked = set(config.metrics) - set(CompareConfig().metrics)
    if unknown := asked.difference(*(result.metrics for result in results)):
        log.warning("No run has %s in its %s", ", ".join(sorted(unknown)), METRICS)
    groups = grouped(results)
    metrics = [name for name in config.metrics if any(name in result.metrics for result in results)]
    comparison = Comparison(groups, metrics, _baseline(groups, config.baseline), bootstraps)
    if comparison.baseline is not None:
        log.info("p is from a paired bootstrap, against the row of %s", groups[comparison.baseline][0].path)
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
    write_output(config.output, TABLE_FORMATS[config.format](comparison.table()))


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


def _scored(path: Path, like: Result, scorer: Scorer) -> Result:
    """Score a file of hypotheses on the test set of the run `like`."""
    lines = list(read_plain_lines(path))
    require_same_length(path, lines, like.path / HYPOTHESES, like.hypotheses or [])
    metrics = scorer.scores(lines).named("test/")
    return Result(path, {"file": str(path)}, None, metrics, like.test, lines)


def _baseline(groups: list[list[Result]], name: str | None) -> int | None:
    """Return the row of the run `name`, or by default the first `hiero` row, or else the first with a test score."""
    tested = [row for row, group in enumerate(groups) if all(run.test for run in group)]
    if not name:
        hiero = [row for row in tested if groups[row][0].settings.get("model.name") == "hiero"]
        return next(iter(hiero or tested), None)
    for row in tested:
        if Path(name).expanduser().resolve() in [run.path.resolve() for run in groups[row]]:
            return row
    raise InputError(f"baseline={name} is not a run that has translated its test set")
