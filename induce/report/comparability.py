"""Which way each metric is better, and what runs must share for it to rank them."""

import json
from collections.abc import Callable
from fnmatch import fnmatchcase

from induce.report.results import Result, set_and_score

_LOWER = ("*/conditional_entropy", "*/phrase_entropy", "cluster/perplexity", "*/wer", "*/ser")
_TIMES = ("time/*", "cluster/seconds_per_iteration")
_HIGHER = ("*/many_to_one", "*/v_measure", "*bracket_f1", "cluster/*_likelihood", "cluster/objective")

_SPAN_SCORES = ("conditional_entropy", "phrase_entropy", "many_to_one", "v_measure")
_BRACKET_SCORES = ("bracket_f1", "corpus_bracket_f1")
_FIT_SCORES = ("log_likelihood", "objective")
_BETTER_WITH_MORE_LABELS = ("conditional_entropy", "phrase_entropy", "many_to_one", *_FIT_SCORES)

# Patterns of config keys, and of the roles in a run's checksums.
_CORPUS = ("train.source", "train.target", "data.reverse", "graph.file")
_SENTENCES = (*_CORPUS, "train.withheld", "data.limit", "data.max_length")
_TOKENS = (*_SENTENCES, "data.tokenized", "data.split_words", "graph.side")
_DEV_SET = ("dev.*", "train.withheld", "data.held_out_limit")
_VOCABULARY = ("model.*vocabulary*", "model.*min_count")

Property = Callable[[Result], object]


def is_time(metric: str) -> bool:
    return _matches(metric, _TIMES)


def direction(metric: str) -> int:
    """Return 1 if higher is better and -1 if lower is. A size, a baseline's score or an unknown metric gives 0."""
    if _matches(metric, _LOWER + _TIMES):
        return -1
    return int(_matches(metric, _HIGHER) or any(set_and_score(metric)))


def obstacle(metric: str, groups: list[list[Result]]) -> str:
    """Return a clause that says why the groups' scores in a metric cannot be compared, or "" if they can."""
    scored = [own for group in groups if (own := [run for run in group if metric in run.metrics])]
    for reason, value_of in _must_agree(metric, [run for group in scored for run in group]).items():
        values = {frozenset(json.dumps(value_of(run), sort_keys=True) for run in group) for group in scored}
        if len(values) > 1:
            return reason
    return ""


def _must_agree(metric: str, runs: list[Result]) -> dict[str, Property]:
    """Return the properties that runs must share, each under the clause to print if they do not."""
    if (part := set_and_score(metric)[0]) and runs:
        return _for_translations(metric, part, runs)
    group, _, score = metric.partition("/")
    needed: dict[str, Property] = {}
    if group == "gold":
        needed["the runs were scored on different treebanks"] = _values("data.gold")
        if score in _SPAN_SCORES:
            needed["the runs were scored on spans of different lengths"] = _values("graph.max_phrase_length")
    elif group == "cluster" and score in _SPAN_SCORES + _BRACKET_SCORES:
        needed["the runs were scored on different treebanks"] = _training_trees
        if score in _SPAN_SCORES:
            needed["the runs were scored on different phrases"] = _phrases
    elif metric == "cluster/perplexity":
        needed["the runs were scored on different text"] = _values(*_TOKENS, *_DEV_SET, "graph.text")
        needed["the runs have different vocabularies"] = _values(*_VOCABULARY)
    elif metric == "cluster/held_out_likelihood":
        needed["the runs were scored on different text"] = _values(*_TOKENS, *_DEV_SET)
        needed["the runs were scored on different phrases"] = _phrases
        needed["the runs predict different contexts"] = _values("graph.window")
    elif group == "cluster" and score in _FIT_SCORES:
        needed["the runs were fitted to different graphs"] = _values(*_TOKENS, "graph.*")
        needed["the runs were fitted to different phrases"] = _phrases
        needed["each model defines it in its own way"] = _values("model.name")
    if score in _BETTER_WITH_MORE_LABELS:
        needed["the runs have different numbers of labels, and more labels score better"] = Result.label_count
    if metric == "cluster/objective":
        needed["it includes priors and penalties, in which the runs differ"] = _model_keys
    return needed


def _for_translations(metric: str, part: str, runs: list[Result]) -> dict[str, Property]:
    def stored_set(run: Result) -> object:
        return vars(run.translated[part].held_out)

    is_stored = all(part in run.translated for run in runs)
    keys = (*_DEV_SET, "tune.sentences") if part == "dev" else ("test.*", *_SENTENCES, "data.repeats")
    needed: dict[str, Property] = {f"the runs have different {part} sets": stored_set if is_stored else _values(*keys)}
    if "chrf" not in metric:
        needed["the runs were scored with different tokenizers"] = lambda run: run.tokenizer
    return needed


def _values(*patterns: str) -> Property:
    """Return a function that gives some of a run's settings and checksums. A file's checksum replaces its path."""
    return lambda run: {key: value for key, value in (run.settings | run.checksums).items() if _matches(key, patterns)}


def _training_trees(run: Result) -> object:
    """Return what identifies the training trees. Those of `data=text` have no checksum, so their paths stand in."""
    trees = ("train.trees",) if "train.trees" in run.checksums else ("data.dir", "data.train", "data.trees")
    return _values(*_SENTENCES, *trees)(run)


def _phrases(run: Result) -> object:
    """Return what decides which spans of the training text are phrases: their length, and the word alignment."""
    is_given = _values("train.*links")(run) and run.settings.get("data.alignment") != "auto"
    alignment = ("train.*links",) if is_given else ("data.aligner", "data.stems", "train.dictionary.*")
    return _values("graph.max_phrase_length", *alignment)(run)


def _model_keys(run: Result) -> object:
    effort = ("model.iterations", "model.restarts", "model.held_out")
    return {key: value for key, value in run.settings.items() if key.startswith("model.") and key not in effort}


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
