"""Text in, translation out: the memory first, and then each clause through the search, within its markup."""

import logging
import unicodedata
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice

from induce.corpus.text.tokenizers import Tokenizers
from induce.corpus.translation_memory import ExactMatch
from induce.decode.extra_phrases import Offering, words_of_terms
from induce.decode.search import OutputRequest
from induce.formats.catalogues.filling import Message
from induce.localise.checks import is_sound
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.features import CHOSEN_AMONG
from induce.localise.glossary import Glossary
from induce.localise.joining import joined, stored
from induce.localise.memory import NEAR, Memory
from induce.localise.segments import Clause, Plan, Planner
from induce.localise.tags import strays, token_bounds
from induce.systems.search import Segment, Translations

log = logging.getLogger(__name__)

Search = Callable[[Sequence[Segment], OutputRequest, int], Generator[Translations, None, None]]  # the int is `workers`

_STRAY_COST = 8.0  # about a factor of 100 in the language model's probability
_REPAIRED = 0.5  # times its similarity above NEAR, is the share of the doubt that a near match takes away


@dataclass(eq=False)
class _Task:
    """A message on its way. Each clause of its plan has a segment to search for, or else its translation."""

    message: Message
    plan: Plan
    segments: dict[Clause, Segment] = field(default_factory=dict)
    found: dict[Clause, Translations] = field(default_factory=dict)
    similarities: dict[Clause, float] = field(default_factory=dict)  # of the memory's closest entry


@dataclass(frozen=True, eq=False)
class Composer:
    """A whole system, as users meet it.

    Attributes:
        search: Translates segments.
        guards: Whether `search` keeps units, so that lines are planned around their markup.
        fallback: Without that, a composer that guards, for the lines whose translation is not sound.
        is_stored: Whether the system itself has a stored translation of some tokens, which a plan would hide from it.
        always_searches: Whether to pass over such stored translations.
    """

    search: Search
    statistics: CorpusStatistics
    guards: bool = False
    fallback: "Callable[[], Composer] | None" = None
    memory: Memory | None = None
    glossary: Glossary | None = None
    is_stored: Callable[[Sequence[str]], bool] | None = None
    always_searches: bool = False

    @property
    def tokenizers(self) -> Tokenizers:
        return self.statistics.tokenizers

    def translate(
        self, groups: Iterable[Sequence[str | Message]], wanted: OutputRequest, workers: int = 1
    ) -> Generator[Translations, None, None]:
        """Each group is translated before the next is asked for.

        A string is a line. A message keeps its layout, and is translated sentence by sentence.
        """
        number = 0
        for group in groups:
            with closing(self._translated(group, wanted, workers)) as results:
                for found in results:
                    number += 1
                    if not found.lines:
                        log.warning("Line %d has no derivation; decoder.pass_through=true gives one", number)
                    yield found

    def _translated(
        self, group: Sequence[str | Message], wanted: OutputRequest, workers: int
    ) -> Generator[Translations, None, None]:
        tasks = list(map(self._task, group))
        segments = [segment for task in tasks for segment in task.segments.values()]
        has_tags = any(clause.wraps for task in tasks for clause in task.segments)
        deeper = replace(wanted, count=max(wanted.count, CHOSEN_AMONG), links=True) if has_tags else wanted
        with closing(self.search(segments, deeper, workers)) as results:
            for given, task in zip(group, tasks, strict=True):
                for clause, found in zip(task.segments, islice(results, len(task.segments)), strict=True):
                    task.found[clause] = self._finished(task, clause, self._fitting_tags(clause, found, wanted.count))
                whole = joined(task.plan, task.found, wanted.count)
                is_checked = task.segments and (self.tokenizers.source or isinstance(given, Message))
                if (
                    self.fallback
                    and is_checked
                    and not is_sound(task.message.text, whole.best, self._planner, lambda: self.statistics.conversions)
                ):
                    [whole] = self.fallback()._translated([given], wanted, 1)
                yield whole
            next(results, None)  # so that it ends by itself, and keeps its workers

    def _planner(self) -> Planner:
        return Planner(self.tokenizers, self.statistics.recaser)

    def _task(self, given: str | Message) -> _Task:
        is_message = isinstance(given, Message)
        message = (
            given._replace(text=unicodedata.normalize("NFC", given.text))
            if isinstance(given, Message)
            else Message(given)
        )
        text = message.text
        if exact := self._exact(message):
            clause, ends = Clause(text), (text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :])
            target = exact.target if "\n" in text.strip() else " ".join(exact.target.splitlines())
            found = stored(self.tokenizers, text, exact._replace(target=target))
            return _Task(message, Plan([ends[0], clause, ends[1]] if is_message else [clause]), found={clause: found})
        if self.guards and not (self.is_stored and self.is_stored(self.tokenizers.source_tokens(text))):
            plan = self._planner().plan(text, is_message)
        else:
            plan = Plan.of_lines(text) if is_message else Plan([Clause(text)])
        task = _Task(message, plan)
        for clause in plan.clauses():
            if clause.is_plain and clause.text != text and (exact := self._exact(Message(clause.text))):
                task.found[clause] = stored(self.tokenizers, clause.text, exact)
                continue
            tokens = self.tokenizers.source_tokens(clause.text)
            tokens = self.glossary.applied(tokens) if self.glossary else tokens
            if self.memory:
                offers, task.similarities[clause] = self.memory.recalled(tokens)
                tokens = Offering(tokens, offers) if offers else tokens
            task.segments[clause] = Segment(clause.text, Offering(tokens, {}) if self.always_searches else tokens)
        return task

    def _exact(self, message: Message) -> ExactMatch | None:
        """Unless it lacks a term of the glossary."""
        exact = self.memory.exact(*message) if self.memory else None
        if (
            exact
            and self.glossary
            and not self.glossary.is_kept(self.tokenizers.source_tokens(message.text), exact.target)
        ):
            return None
        return exact

    def _fitting_tags(self, clause: Clause, found: Translations, count: int) -> Translations:
        """The first `count`, where those come later that scatter the words of a pair of tags."""
        bounds, nbest = self._bounds(found.source) if clause.wraps else [], found.nbest
        if clause.wraps and nbest.translations and found.source and not any(nbest.sources[0]):  # a stored sentence
            links = self.statistics.aligner.links(found.source, nbest.translations[0])
            nbest = replace(nbest, sources=[tuple(map(tuple, links)), *nbest.sources[1:]])
        scores = nbest.scores - [_STRAY_COST * strays(links, bounds, clause.wraps) for links in nbest.sources]
        rows = (-scores).argsort(kind="stable")[:count].tolist()
        return replace(
            found, lines=[found.lines[row] for row in rows], nbest=replace(nbest, scores=scores).select(rows)
        )

    def _finished(self, task: _Task, clause: Clause, found: Translations) -> Translations:
        similarity = task.similarities.get(clause, 0.0)
        if similarity >= NEAR:
            gained = (1 - found.confidence) * _REPAIRED * (similarity - NEAR)
            found = replace(found, match="near", confidence=found.confidence + gained)
        if not (self.guards and found.lines) or not any(map(str.isalnum, clause.text)):
            return found
        planner, nbest = self._planner(), found.nbest
        bounds = self._bounds(found.source) if clause.wraps else []
        rows = zip(found.lines, nbest.translations, nbest.sources, strict=True)
        lines = [planner.finished(clause, line, tokens, links, bounds) for line, tokens, links in rows]
        return replace(found, lines=lines, first_pass=found.first_pass if clause.is_plain else lines[0])

    def _bounds(self, tokens: Sequence[str]) -> list[int]:
        """A term is as wide as its words."""
        ends = [0]
        for words in words_of_terms(tokens):
            ends.append(ends[-1] + token_bounds(words, bool(self.tokenizers.source))[-1])
        return ends
