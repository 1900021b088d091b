"""What each headline score means, and what it can be compared with."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from induce.report.comparison import HEADINGS
from induce.report.curves import Curve

_ENTROPY = "Bits of doubt about a constituent's category in {}, given its label."
_PHRASE_ENTROPY = "The same for all phrases of several words in {}, against their SAMT categories."
# For each score: what it is, and whether higher is better.
_MEANINGS: dict[str, tuple[str, bool | None]] = {
    "cluster/conditional_entropy": (_ENTROPY.format("the parses"), False),
    "cluster/phrase_entropy": (_PHRASE_ENTROPY.format("the parses"), False),
    "cluster/log_likelihood": ("Nats for each occurrence. It compares only fits of one model to one graph.", True),
    "cluster/clusters": ("The number of labels that held-out sentences favoured.", None),
    "gold/conditional_entropy": (_ENTROPY.format("the treebank"), False),
    "gold/phrase_entropy": (_PHRASE_ENTROPY.format("the treebank"), False),
    "gold/many_to_one": ("Percent right, if each label stands for its commonest category.", True),
    "dev/bleu": ("BLEU on the lines that the weights were tuned on, so it flatters.", True),
    "test/bleu": ("Word n-grams shared with the references of the test set, from 0 to 100.", True),
    "test/chrf": ("Character n-grams shared with them, from 0 to 100. It credits a right stem.", True),
    "test/ser": ("Percent of test lines that equal no reference.", False),
}
_SETTLED = 1e-4  # the share of the objective by which a converged fit may still change


class Card(NamedTuple):
    title: str
    value: float
    meaning: str
    higher_is_better: bool | None
    others: dict[str, float]  # to compare with, by what each is


def cards(
    metrics: Mapping[str, Any], curves: list[Curve], chance: Mapping[str, float], copying: Mapping[str, Any]
) -> list[Card]:
    """`chance` has the scores of random labels, and `copying` those of the source as its own translation."""
    first = {curve.tag: curve.lines[0][curve.steps[0]] for curve in curves}
    beside = {
        "with random labels": chance,
        "after the first iteration": {tag: first[tag] for tag in first.keys() & {"cluster/log_likelihood"}},
        "before tuning": {"dev/bleu": first["tune/bleu"]} if "tune/bleu" in first else {},
        "before the second pass": {f"{part}/bleu": metrics.get(f"{part}/first_pass_bleu") for part in ("dev", "test")},
        "for a copy of the source": copying,
    }
    return [
        Card(
            HEADINGS[tag],
            metrics[tag],
            *meaning,
            {name: own[tag] for name, own in beside.items() if _tells(own.get(tag), metrics[tag], name)},
        )
        for tag, meaning in _MEANINGS.items()
        if tag in metrics
    ]


def _tells(other: float | None, value: float, name: str) -> bool:
    return other is not None and (other != value or "pass" not in name)


def convergence(curves: list[Curve]) -> str:
    """One sentence on the fit, if there is a curve of it."""
    if not (curve := next((each for each in curves if each.tag == "cluster/objective"), None)):
        return ""
    before, last = (curve.lines[0][step] for step in sorted(curve.lines[0])[-2:])
    change = abs(last - before) / max(abs(last), 1e-9)
    if change < _SETTLED:
        return f"The fit has converged: its last iteration changed the objective by less than {_SETTLED:.2%}."
    remedy = "model.iterations allows more."
    return f"The fit has not converged: its last iteration still changed the objective by {change:.2%}. {remedy}"
