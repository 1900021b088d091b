"""One job of `induce.compare`."""

import base64
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from induce.cli.streams import check_output, write_output
from induce.config.checks import as_paths
from induce.config.commands import CompareConfig
from induce.errors import InputError
from induce.formats.atomic import replacing
from induce.formats.plain import read_plain_lines
from induce.formats.tables import TABLE_FORMATS
from induce.formats.text import require_same_length
from induce.metrics.translation import Scorer, tokenizer_in
from induce.report.comparison import P_HEADINGS, grouped, p_values, table
from induce.report.results import Result, run_folders
from induce.store import folder

if TYPE_CHECKING:
    from induce.report.plots import Plot

log = logging.getLogger(__name__)


def compare(config: CompareConfig) -> None:
    files = as_paths("hypotheses", config.hypotheses)
    check_output(config.output, *files)
    results = _read([*as_paths("runs", config.runs), *([config.baseline] if config.baseline else [])])
    tested, chances = [result for result in results if result.test], dict[str, dict[Result, float]]()
    if other := next((result for result in tested if result.test != tested[0].test), None):
        raise InputError(
            f"{tested[0].path} and {other.path} have different test sets. Compare each set's runs apart. "
            "To give several seeds the same test set where it is split off, train with one data.split_seed"
        )
    if files and not tested:
        raise InputError("hypotheses need a run that has translated the same test set. Add one to runs")
    if tested and tested[0].test:
        scorer = Scorer(tested[0].test.references, tokenizer_in(tested[0].metrics["test/signature"]))
        results += [_scored(Path(name).expanduser(), tested[0], scorer) for name in files]
    asked = set(config.metrics) - set(CompareConfig().metrics)
    if unknown := asked.difference(*(result.metrics for result in results)):
        log.warning("No run has %s in its %s", ", ".join(sorted(unknown)), folder.METRICS)
    groups = grouped(results)
    if baseline := _baseline(groups, config.baseline):
        log.info("p is from a paired bootstrap, against the row of %s", baseline[0].path)
        shown = [name for name in P_HEADINGS if name == "bleu" or f"test/{name}" in config.metrics]
        chances = {P_HEADINGS[name]: p_values(groups, baseline, scorer.metric(name)) for name in shown}
    lines = list(TABLE_FORMATS[config.format](table(groups, config.metrics, chances)))
    if config.plots or config.format == "html":
        from induce.report.trends import trends  # a plain table should not wait for Matplotlib

        plots = trends(groups)
        if config.plots:
            _save(plots, Path(config.plots).expanduser())
        if config.format == "html":
            images = {name: base64.b64encode(plot.render("svg")).decode() for name, plot in plots.items()}
            lines += [f'<p><img alt="{name}" src="data:image/svg+xml;base64,{images[name]}">' for name in images]
    write_output(config.output, lines)


def _save(plots: "dict[str, Plot]", path: Path) -> None:
    if not plots:
        log.warning("Nothing to plot: that needs test scores, and either trees or several values of data.limit")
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
    lines = list(read_plain_lines(path))
    require_same_length(path, lines, like.path / folder.HYPOTHESES, like.hypotheses or [])
    metrics = scorer.scores(lines).named("test/")
    return Result(path, {"file": str(path)}, None, metrics, like.test, lines)


def _baseline(groups: list[list[Result]], name: str | None) -> list[Result] | None:
    tested = [group for group in groups if all(run.test for run in group)]
    if not name:
        return next((group for group in tested if group[0].settings.get("model.name") == "hiero"), None)
    for group in tested:
        if Path(name).expanduser().resolve() in [run.path.resolve() for run in group]:
            return group
    raise InputError(f"baseline={name} is not a run that has translated its test set")
