"""A run's training curves, read back from its TensorBoard files."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

_RESTARTS = 10  # the most that are drawn
_TITLES = {  # by tag: the titles of the figure and of its y axis
    "cluster/log_likelihood": ("Fit to the training data", "log-likelihood, nats"),
    "cluster/objective": ("Training objective", "objective, nats"),
    "cluster/posterior_entropy": ("Entropy of the posteriors", "entropy, nats"),
    "cluster/duality_gap": ("Duality gap of the E-step", "duality gap"),
    "cluster/conditional_entropy": ("Labels against constituents", "H(S|Z), bits"),
    "cluster/phrase_entropy": ("Labels against phrases' categories", "phrase entropy, bits"),
    "cluster/many_to_one": ("Accuracy of the labels as categories", "many-to-one, %"),
    "cluster/v_measure": ("Agreement of labels and categories", "V-measure, %"),
    "cluster/sample_bracket_f1": ("Trees against a sample of the parses", "bracket F1"),
    "gold/sample_bracket_f1": ("Trees against a sample of the treebank", "bracket F1"),
    "cluster/held_out_by_clusters": ("Choosing the number of labels", "held-out likelihood, nats"),
    "transformer/loss": ("Training the Transformer", "cross-entropy, nats"),
    "transformer/dev_bleu": ("The Transformer on dev", "dev BLEU"),
    "transformer/dev_chrf": ("The Transformer on dev", "dev chrF"),
    "transformer/dev_chrf++": ("The Transformer on dev", "dev chrF++"),
    "tune/bleu": ("Tuning the decoder", "dev BLEU"),
    "tune/chrf": ("Tuning the decoder", "dev chrF"),
    "tune/chrf++": ("Tuning the decoder", "dev chrF++"),
}
_STEPS = {"tune/": "tuning round", "transformer/": "checkpoint", "cluster/held_out_by_clusters": "labels"}  # by tag


@dataclass(frozen=True)
class Curve:
    """The values of one TensorBoard scalar by step, with the geometry to draw them in SVG."""

    tag: str
    lines: list[dict[int, float]]  # values by step: the run's own, and then each restart's

    @cached_property
    def steps(self) -> tuple[int, int]:
        """The curve's first and last step."""
        return min(self.lines[0]), max(self.lines[0])

    @property
    def last(self) -> float:
        """The value at the curve's last step."""
        return self.lines[0][self.steps[1]]

    @property
    def titles(self) -> tuple[str, str, str]:
        """The titles of the figure, of its y axis and of its x axis."""
        steps = next((title for start, title in _STEPS.items() if self.tag.startswith(start)), "iteration")
        return *_TITLES.get(self.tag, (self.tag, "")), steps

    @cached_property
    def y_ticks(self) -> list[float]:
        """Round values for the y axis, which span all the curve's values."""
        values = [value for line in self.lines for value in line.values()]
        step = _round_step(max(values) - min(values) or 1)
        low = math.floor(min(values) / step)
        return [round(tick * step, 10) for tick in range(low, max(math.ceil(max(values) / step), low + 1) + 1)]

    @property
    def x_ticks(self) -> list[int]:
        first, last = self.steps
        step = max(1, round(_round_step(last - first)))
        return list(range(math.ceil(first / step) * step, last + 1, step))

    def repeats(self, other: "Curve") -> bool:
        """Return whether this is an objective, and `other` a log-likelihood that runs nearly parallel to it."""
        own, others = self.lines[0], other.lines[0]
        if (self.tag, other.tag) != ("cluster/objective", "cluster/log_likelihood") or own.keys() != others.keys():
            return False
        differences = [own[step] - others[step] for step in own]
        return max(differences) - min(differences) <= 0.1 * (max(own.values()) - min(own.values()))

    def x(self, step: int, width: float) -> float:
        return round((step - self.steps[0]) * width / (self.steps[1] - self.steps[0]), 1)

    def y(self, value: float, height: float) -> float:
        """Return a value's SVG coordinate, measured downwards in a box of the given height."""
        return round((self.y_ticks[-1] - value) * height / (self.y_ticks[-1] - self.y_ticks[0]), 1)

    def points(self, width: float, height: float) -> list[str]:
        """Return each line as the `points` of an SVG polyline, scaled to a box of the given size."""
        return [
            " ".join(f"{self.x(step, width)},{self.y(line[step], height)}" for step in sorted(line))
            for line in self.lines
        ]


def _round_step(span: float) -> float:
    """Return the least of 1, 2 or 5 times a power of ten that covers the span in at most five steps."""
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= span / 5)


def distinct_curves(curves: list[Curve]) -> list[Curve]:
    """Drop the objective if it repeats the log-likelihood, which is kept since it is among the headline scores."""
    return [curve for curve in curves if not any(map(curve.repeats, curves))]


def read_curves(folder: Path) -> list[Curve]:
    """Read the scalars that have several steps. Where a resumed run has a step twice, the later value holds."""
    lines: dict[str, list[dict[int, float]]] = {}
    restarts = [folder / f"restart_{number}" for number in range(_RESTARTS)]
    for part in filter(Path.is_dir, [folder, *restarts]):
        events = EventAccumulator(str(part), {"scalars": 500}, purge_orphaned_data=False).Reload()
        for tag in events.Tags()["scalars"]:
            lines.setdefault(tag, []).append(
                {event.step: event.value for event in events.Scalars(tag) if math.isfinite(event.value)}
            )
    return [Curve(tag, each) for tag, each in lines.items() if len(each[0]) > 1]
