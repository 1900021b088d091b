"""The decoder's side of `DecoderFeature`: calling several features as one, and checking what they return."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from induce.arrays import Floats, Ints, Mask
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.decode.features.built_in import RESERVED_NAMES
from induce.decode.features.interface import Applications, DecoderFeature, Rules
from induce.errors import InputError

_LARGEST = 1e15  # as for weights, so that their products stay finite in the float32 that search ranks by
_NAME = re.compile(r"[^\s=#|][^\s=|]*")  # what weights files and k-best lists can hold


@dataclass(frozen=True, eq=False)
class PreparedInput:
    """A sentence, with what each feature's `prepare` returned for it."""

    words: Sequence[str]
    data: list[NDArray[Any] | None]


class Sites(NamedTuple):
    """The rules and spans of some rule applications: the part of `Applications` that all features share."""

    rule: Ints  # [applications]
    sentence: Ints  # [applications]
    span: Ints  # [2, applications]: start and end
    gaps: Ints  # [2, 2, applications]: start and end, for each nonterminal in source order


class _BoundFeature(NamedTuple):
    feature: DecoderFeature
    names: list[str]
    rule_data: Any
    sentence_data: NDArray[Any] | None = None


class FeatureSet:
    """The features of one decoder, prepared for its rules.

    Args:
        built_in: The system's own features.
        added: The source-context features and the user's, whose columns follow the built-in ones.
        rules: The decoder's rules.
        other_names: The decoder's other features, such as those of its grammar.
    """

    def __init__(
        self,
        built_in: Sequence[DecoderFeature],
        added: Sequence[DecoderFeature],
        rules: Rules,
        other_names: Iterable[str],
    ) -> None:
        built_in_names = [name for feature in built_in for name in feature.starting_weights]
        check_names(added, [*other_names, *built_in_names])
        self._features = [
            _BoundFeature(feature, list(feature.starting_weights), feature.prepare_rules(rules))
            for feature in (*built_in, *added)
        ]
        self.names = [name for bound in self._features for name in bound.names]
        self._is_glue = rules.is_glue
        # For each feature, the weights of which any turns it on. The built-in ones go on and off together.
        self._switches = [built_in_names] * len(built_in) + [list(feature.starting_weights) for feature in added]

    def prepare(self, words: Sequence[str]) -> PreparedInput:
        """Call each feature's `prepare` on a sentence, and check the results."""
        data = []
        for bound in self._features:
            given = bound.feature.prepare(words)
            data.append(None if given is None else _numbers(given, bound.feature, "prepare"))
        return PreparedInput(words, data)

    def scorer(self, inputs: Sequence[PreparedInput]) -> "FeatureScorer":
        """Return a scorer with all the features, for some sentences that are searched together."""
        features = [
            bound._replace(sentence_data=_stacked([each.data[number] for each in inputs], bound.feature))
            for number, bound in enumerate(self._features)
        ]
        return FeatureScorer(features, Text.of(each.words for each in inputs), self._is_glue)

    def weighted(self, weights: Mapping[str, float]) -> list[bool]:
        """Return whether each feature has a non-zero weight. Search leaves the other features out."""
        return [any(weights.get(name) for name in names) for names in self._switches]


class FeatureScorer:
    """A scorer of rule applications in some sentences. Its states have a row for each stateful feature."""

    def __init__(self, features: list[_BoundFeature], sentences: Text, is_glue: Mask) -> None:
        self._features, self._sentences, self._is_glue = features, sentences, is_glue
        self.names = [name for bound in features for name in bound.names]
        self.state_count = sum(bound.feature.is_stateful for bound in features)

    def only(self, wanted: Sequence[bool]) -> "FeatureScorer":
        """Return a scorer with only the `wanted` features."""
        features = [bound for bound, keep in zip(self._features, wanted, strict=True) if keep]
        return FeatureScorer(features, self._sentences, self._is_glue)

    def stateless(self) -> "FeatureScorer":
        """Return a scorer with only the features that have no state."""
        return self.only([not bound.feature.is_stateful for bound in self._features])

    def stateful(self) -> "FeatureScorer":
        """Return a scorer with only the features that have a state."""
        return self.only([bound.feature.is_stateful for bound in self._features])

    def sentence_data(self, feature: DecoderFeature) -> Any:
        """Return one feature's `Applications.sentence_data`."""
        return next(bound.sentence_data for bound in self._features if bound.feature is feature)

    def scores(self, sites: Sites, child_states: Ints) -> Floats:
        """Return scores as [names, applications], given child states as [stateful features, 2, applications]."""
        return self._scores(self._applications(sites, child_states), len(sites.rule))

    def states(self, sites: Sites, child_states: Ints) -> Ints:
        """Return the states of the results, as [stateful features, applications]."""
        return self._states(self._applications(sites, child_states), len(sites.rule))

    def scores_and_states(self, sites: Sites, child_states: Ints) -> tuple[Floats, Ints]:
        calls = self._applications(sites, child_states)
        return self._scores(calls, len(sites.rule)), self._states(calls, len(sites.rule))

    def _applications(self, sites: Sites, child_states: Ints) -> list[Applications]:
        """Return the `Applications` for each feature. The arrays are read-only, since the search shares them."""
        rule, sentence, span, gaps = map(_read_only, sites)
        shared = rule, _read_only(self._is_glue.take(rule)), sentence, Spans(span[0], span[1]), Spans(gaps[0], gaps[1])
        rows, calls = iter(_read_only(child_states)), []
        for feature, _, rule_data, sentence_data in self._features:
            states = next(rows) if feature.is_stateful else np.zeros((2, len(rule)), np.int64)
            calls.append(Applications(*shared, states, self._sentences, sentence_data, rule_data))
        return calls

    def _scores(self, calls: list[Applications], size: int) -> Floats:
        scores, row = np.empty((len(self.names), size)), 0
        for (feature, names, _, _), applications in zip(self._features, calls, strict=True):
            values = _numbers(feature.score(applications), feature, "score")
            if values.shape != (len(names), size) and (len(names), values.shape) != (1, (size,)):
                raise _mistake(
                    feature,
                    f"returned the shape {values.shape} from score. It must be {(len(names), size)}: "
                    "a row for each name in starting_weights, and a column for each application",
                )
            scores[row : row + len(names)] = values
            row += len(names)
        if not -_LARGEST <= scores.min(initial=0) <= scores.max(initial=0) <= _LARGEST:  # NaN fails this too
            row, column = np.argwhere(~(abs(scores) <= _LARGEST))[0]
            feature = next(bound.feature for bound in self._features if self.names[row] in bound.names)
            raise _mistake(
                feature,
                f"scored {self.names[row]} as {scores[row, column]}. Scores must be finite, and of size {_LARGEST:g} "
                "at most. Smooth a probability before taking its logarithm",
            )
        return scores

    def _states(self, calls: list[Applications], size: int) -> Ints:
        states = np.empty((self.state_count, size), np.int64)
        stateful = (pair for pair in zip(self._features, calls, strict=True) if pair[0].feature.is_stateful)
        for row, ((feature, *_), applications) in enumerate(stateful):
            values = _numbers(feature.state(applications), feature, "state")
            if values.shape != (size,) or values.dtype.kind == "f":
                raise _mistake(
                    feature,
                    f"returned {values.dtype} of the shape {values.shape} from state. "
                    f"It must be integers of the shape {(size,)}: one for each application",
                )
            states[row] = values
        return states


def check_names(features: Sequence[DecoderFeature], other_names: Iterable[str] = ()) -> None:
    """Refuse starting weights that a weights file cannot hold, and names that another feature has."""
    owners = dict.fromkeys([*RESERVED_NAMES, *other_names], "the system")
    for feature in features:
        weights: object = feature.starting_weights
        if not isinstance(weights, Mapping) or not weights:
            raise _mistake(feature, "needs starting_weights that name its scores, such as {'MyScore': 0.5}")
        for name, weight in weights.items():
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise _mistake(feature, f"names a score {name!r}. Use one word, with no =, | or leading #")
            if not isinstance(weight, Real) or not abs(float(weight)) <= _LARGEST:
                raise _mistake(feature, f"starts {name} at {weight!r}. Give it a finite number")
            if name in owners:
                raise _mistake(feature, f"names a score {name}, as {owners[name]} already does. Rename it")
            owners[name] = feature.kind


def _mistake(feature: DecoderFeature, problem: str) -> InputError:
    return InputError(f"the {feature.role} {feature.kind} {problem}")


def _numbers(given: object, feature: DecoderFeature, method: str) -> NDArray[Any]:
    """Return what a feature's method gave as one numeric array, or raise `InputError`."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise _mistake(feature, f"returned rows of different lengths from {method}. Make them one array") from None
    if array.dtype.kind not in "biuf":
        what = "None" if given is None else f"values of type {array.dtype}"
        raise _mistake(feature, f"returned {what} from {method}. It must be an array of real numbers")
    return array


def _stacked(given: list[NDArray[Any] | None], feature: DecoderFeature) -> NDArray[Any] | None:
    """Stack the sentences' arrays as [sentences, ...], padding each axis with zeros to the longest."""
    arrays = [array for array in given if array is not None]
    if not arrays:
        return None
    if len(arrays) < len(given) or len({array.ndim for array in arrays}) > 1:
        raise _mistake(feature, "must return an array with the same number of axes from prepare for every sentence")
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    stacked = np.zeros((len(arrays), *shape), np.result_type(*{array.dtype for array in arrays}))
    for number, array in enumerate(arrays):
        stacked[number, ...][tuple(slice(size) for size in array.shape)] = array
    return _read_only(stacked)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.setflags(write=False)
    return view
