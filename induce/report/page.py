"""report.html: whatever a run folder holds, as one page that needs no network."""

from typing import Any

from induce.collector import collector_paused
from induce.formats.cdec.derivations import parse_nodes
from induce.formats.text import read_lines, write_lines
from induce.metrics.translation import Scorer, line_scores, tokenizer_in
from induce.report.changes import Changes, control_beside
from induce.report.clusters import Cluster, read_clusters
from induce.report.curves import distinct_curves, read_curves
from induce.report.derivation_labels import ENTRY_MEANINGS, labels_in, rule_meanings
from induce.report.display_text import NodeNames, direction_of, plain
from induce.report.headline_scores import cards, convergence
from induce.report.phrase_index import PhraseIndex
from induce.report.rendering import render
from induce.report.results import training_size
from induce.run import files
from induce.run.config.stored import flatten
from induce.run.folder import RunFolder, board_folder
from induce.systems.by_name import system_of
from induce.systems.explaining import fragments_of
from induce.systems.interface import System
from induce.systems.phrasal import PhrasalSystem
from induce.systems.scfg import Scfg

SHOWN_LINES, _LABELS = 1000, 500  # at most


@collector_paused()  # the phrase index has a million small lists
def write_report(run: RunFolder) -> None:
    system, metrics = system_of(run), run.metrics()
    config = system.config
    failure = " ".join(read_lines(run / files.FAILURE)) if (run / files.FAILURE).exists() else None
    source, target = config.data.source or "", config.data.target or ""
    if config.data.reverse:
        source, target = target, source
    views = run.read_json(files.VIEWS) if run.is_done("labels", files.VIEWS) else {}
    curves, name = read_curves(board_folder(run.path, run.name)), run.name or run.path.resolve().name
    clusters = list(read_clusters(run / files.CLUSTERS)) if run.is_done("labels", files.CLUSTERS) else []
    test = _test(system, clusters) if run.is_done("test", files.HYPOTHESES, files.TEST_SET) else None
    controlled = control_beside(run) if test and system.induces_labels and config.model.name != "hiero" else None
    grammar = _grammar(run) if run.is_done("labels", files.TREES) else None
    sizes = {"test": test["count"]} if test else {}
    if run.is_done("rescoring", files.DEV_SET):
        sizes["dev"] = len(run.read_json(files.DEV_SET)["sources"])
    page = render(
        "report.html",
        name=name,
        config=config,
        languages={"source": source, "target": target, "both": ""},
        failure=failure,
        cards=cards(metrics, curves, views.get("chance", {}), test["copying"] if test else {}, sizes),
        sizes=sizes,
        training_size=training_size(run.path, metrics),
        convergence="" if grammar else convergence(curves),  # a PCFG takes a set number of noisy steps
        reranks=system.reranks,
        metrics=metrics,
        times={tag.removeprefix("time/"): seconds for tag, seconds in metrics.items() if tag.startswith("time/")},
        curves=distinct_curves(curves),
        grammar=grammar,
        recalls=_recalls(metrics),
        labels=_labels(clusters, views) if clusters else None,
        rules=_rules(system),
        synthetic=_synthetic(run) if run.is_done("transformer", files.SYNTHETIC) else None,
        test=test,
        changes=controlled and Changes.between(*controlled),
        compared=controlled and (controlled[0].name or controlled[0].path.name, "This run"),
        is_control=True,
        settings={key: value for key, value in flatten(run.record()["config"]).items() if system.reads(key)},
        plain=plain,
    )
    write_lines(run / files.REPORT, [page])


def _grammar(run: RunFolder) -> dict[str, Any]:
    """Return the stored view of a PCFG, with its writing direction and a few yields of each symbol."""
    view: dict[str, Any] = run.read_json(files.TREES)
    yields = {symbol["label"]: ", ".join(symbol["yields"]) for symbol in view["nonterminals"] + view["preterminals"]}
    return view | {"yields": yields, "direction": direction_of(yields.values())}


def _recalls(metrics: dict[str, Any]) -> dict[str, dict[str, float]]:
    """Return the bracket recall of each gold category, for each source of trees that was scored."""
    found = {
        source: {tag.removeprefix(prefix): recall for tag, recall in metrics.items() if tag.startswith(prefix)}
        for source, prefix in (("the treebank", "gold/recall/"), ("the parses", "cluster/recall/"))
    }
    return {source: own for source, own in found.items() if own}


def _labels(clusters: list[Cluster], views: dict[str, Any]) -> dict[str, Any]:
    every = sorted(clusters, key=lambda cluster: -cluster.mass)
    readable = NodeNames.of(phrase for cluster in every[:_LABELS] for phrase in cluster.phrases)
    rows = [
        (cluster.label, cluster.mass, list(map(readable, cluster.phrases)), list(map(readable, cluster.contexts)))
        for cluster in every[:_LABELS]
    ]
    if graph := views.get("graph"):
        graph |= {side: list(map(readable, graph[side])) for side in ("phrases", "contexts")}
    index = PhraseIndex(**views["index"]).renamed(readable) if views else PhraseIndex([], [])
    shown = {"graph": graph, "heat": views.get("heat_map"), "index": vars(index)}
    return {"rows": rows, "count": len(every), "direction": readable.direction, **shown}


def _rules(system: System) -> dict[str, Any] | None:
    """Return the summary of a run's grammar with the writing direction of each side, or None if it has no rules."""
    if not (isinstance(system, Scfg) and system.run.is_done("grammar", files.CORPUS, files.LABELS)):
        return None
    summary = system.grammar_summary()
    shown = [rule for category in summary.categories for own in category.rules for rule in own]
    directions = {
        side: direction_of(word for rule in shown for _, words in getattr(rule, side).parts for word in words)
        for side in ("source", "target")
    }
    return {"summary": summary, "directions": directions} if shown else None


def _synthetic(run: RunFolder) -> dict[str, Any] | None:
    """Return the sample of synthetic pairs with the writing direction of each side, or None if it is empty."""
    pairs = run.read_json(files.SYNTHETIC)["pairs"]
    directions = {
        side: direction_of(word for pair in pairs for part in pair[side] for word in part)
        for side in ("source", "target")
    }
    return {"pairs": pairs, "directions": directions} if pairs else None


def _test(system: System, clusters: list[Cluster]) -> dict[str, Any]:
    run = system.run
    held_out, hypotheses = run.read_json(files.TEST_SET), list(read_lines(run / files.HYPOTHESES))[:SHOWN_LINES]
    sources, references = held_out["sources"], held_out["references"]
    rows = list(zip(sources, hypotheses, references, line_scores(hypotheses, references[:SHOWN_LINES]), strict=False))
    directions = {"source": direction_of(row[0] for row in rows), "target": direction_of(row[2][0] for row in rows)}
    copying = Scorer(references, tokenizer_in(run.metrics()["test/signature"])).scores(sources).named("test/")
    shown = {"rows": rows, "count": len(sources), "directions": directions, "copying": copying}
    return shown | _derivations(system, clusters)


def _derivations(system: System, clusters: list[Cluster]) -> dict[str, Any]:
    """Return each explained line's tree or fragments, and the meanings of its labels that are no categories."""
    run = system.run
    stored = run.read_json(files.DERIVATIONS)["derivations"] if (run / files.DERIVATIONS).exists() else []
    found = {each["line"]: each for each in stored}
    nodes = {line: parse_nodes(each["tree"]) for line, each in found.items()}
    trees, fragments, meanings = {}, {}, ENTRY_MEANINGS
    if not isinstance(system, PhrasalSystem):
        trees = {line: (each["tokens"], nodes[line]) for line, each in found.items()}
        meanings = rule_meanings([cluster.label for cluster in clusters], system.config.grammar.labels == "soft")
    elif run.is_done("grammar", files.CORPUS):
        fragments = {line: fragments_of(each["tree"], each["tokens"], system) for line, each in found.items()}
    keys = {
        line: {label: meanings[label] for label in labels_in(own) if label in meanings} for line, own in nodes.items()
    }
    return {"trees": trees, "fragments": fragments, "keys": keys}
