"""The headline scores of a run's report, each with an explanation and with values to compare it with."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from induce.report.comparison import HEADINGS
from induce.report.curves import Curve

_ENTROPY = "The entropy of a constituent's category in {}, given its label, in bits."
_PHRASE_ENTROPY = "The entropy of a multiword phrase's SAMT category in {}, given its label, in bits."
_BRACKETS = "Unlabelled brackets shared with {}, from 0 to 100: the mean over sentences, without punctuation."
_LIKELIHOOD = "Nats for each occurrence, or each word for best_labels. It is comparable only for one model and graph."
# For each score: what it is, and whether higher is better.
_MEANINGS: dict[str, tuple[str, bool | None]] = {
    "gold/bracket_f1": (_BRACKETS.format("the treebank"), True),
    "cluster/bracket_f1": (_BRACKETS.format("the parses"), True),
    "cluster/perplexity": ("For each token of the dev text if there is one, or else of the training text.", False),
    "cluster/conditional_entropy": (_ENTROPY.format("the parses"), False),
    "cluster/phrase_entropy": (_PHRASE_ENTROPY.format("the parses"), False),
    "cluster/log_likelihood": (_LIKELIHOOD, True),
    "cluster/clusters": ("The number of labels, chosen by held-out likelihood.", None),
    "gold/conditional_entropy": (_ENTROPY.format("the treebank"), False),
    "gold/phrase_entropy": (_PHRASE_ENTROPY.format("the treebank"), False),
    "gold/many_to_one": ("Accuracy in percent, with each label mapped to its commonest category.", True),
    "dev/bleu": ("BLEU on the lines that the weights were tuned on, so it is optimistic.", True),
    "test/bleu": ("Word n-grams shared with the references of the test set, from 0 to 100.", True),
    "test/chrf": ("Character n-grams shared with the references, from 0 to 100. A right stem gets credit.", True),
    "test/ser": ("Percent of test lines that equal no reference.", False),
}
# For each score: the name of the count that it was measured on, and what is counted.
_SIZES = {
    "gold/bracket_f1": ("gold/scored_sentences", "sentences of the treebank"),
    "cluster/bracket_f1": ("cluster/scored_sentences", "training sentences"),
    "cluster/conditional_entropy": ("cluster/scored_occurrences", "constituents"),
    "gold/conditional_entropy": ("gold/scored_occurrences", "constituents"),
    "gold/many_to_one": ("gold/scored_occurrences", "constituents"),
    "dev/bleu": ("dev", "dev sentences"),
    **dict.fromkeys(("test/bleu", "test/chrf", "test/ser"), ("test", "test sentences")),
}
_OTHER_TREES = {
    "right_branching_f1": "for right-branching trees",
    "left_branching_f1": "for left-branching trees",
    "upper_bound_f1": "for the best binary trees",
}
_CONVERGED = 1e-4  # the share of the objective by which a converged fit may still change


class ScoreCard(NamedTuple):
    """One headline score, as the report shows it."""

    title: str
    value: float
    meaning: str
    higher_is_better: bool | None
    others: dict[str, float]  # values to compare with, by a description such as "before tuning"
    size: str  # what it was measured on, such as "500 test sentences", or "" if that is not known


def cards(
    metrics: Mapping[str, Any],
    curves: list[Curve],
    random_labels: Mapping[str, float],
    copying: Mapping[str, Any],
    held_out: Mapping[str, int],
) -> list[ScoreCard]:
    """Return a card for each headline score in `metrics`.

    `random_labels` has the scores of random labels, and `copying` those of the source as its own translation.
    `held_out` has the number of sentences in "dev" and "test".
    """
    counts = {**metrics, **held_out}
    sizes = {tag: f"{counts[name]:,.0f} {what}" for tag, (name, what) in _SIZES.items() if name in counts}
    first = {curve.tag: curve.lines[0][curve.steps[0]] for curve in curves}
    decoded = {f"{part}/bleu": metrics.get(f"{part}/first_pass_bleu") for part in ("dev", "test")}
    beside = {
        "with random labels": random_labels,
        **{
            trees: {f"{group}/bracket_f1": metrics.get(f"{group}/{name}") for group in ("gold", "cluster")}
            for name, trees in _OTHER_TREES.items()
        },
        "after the first iteration": {tag: first[tag] for tag in first.keys() & {"cluster/log_likelihood"}},
        "before tuning": {"dev/bleu": first["tune/bleu"]} if "tune/bleu" in first else {},
        "before reranking": {tag: bleu for tag, bleu in decoded.items() if bleu != metrics.get(tag)},
        "for a copy of the source": copying,
    }
    return [
        ScoreCard(
            HEADINGS[tag],
            metrics[tag],
            *meaning,
            {name: own[tag] for name, own in beside.items() if own.get(tag) is not None},
            sizes.get(tag, ""),
        )
        for tag, meaning in _MEANINGS.items()
        if tag in metrics
    ]


def convergence(curves: list[Curve]) -> str:
    """Return a sentence that says whether the fit converged, or "" if there is no curve of its objective."""
    if not (curve := next((each for each in curves if each.tag == "cluster/objective"), None)):
        return ""
    before, last = (curve.lines[0][step] for step in sorted(curve.lines[0])[-2:])
    change = abs(last - before) / max(abs(last), 1e-9)
    if change < _CONVERGED:
        return f"The fit has converged: its last iteration changed the objective by less than {_CONVERGED:.2%}."
    remedy = "Raise model.iterations."
    return f"The fit has not converged: its last iteration still changed the objective by {change:.2%}. {remedy}"
