"""The languages of a server's runs: their codes, the run for a request, and language identification."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from induce.cli.server.served import Served
from induce.corpus.text.tokens import GLUE, tokenize
from induce.errors import InputError
from induce.formats.languages import english_name, fitting_languages, usual_code

AUTO = "auto"

_IDENTIFIED_BY = 1000  # characters at the start of a request


class Languages:
    """Finds the run for a request, which may spell a language's code in any way."""

    def __init__(self, runs: Sequence[Served]) -> None:
        self._runs = runs
        self._codes = {own: own.replace("_", "-") for run in runs for own in run.languages}
        usual = {usual_code(own): code for own, code in self._codes.items()}
        self._aliases = {alias: code for alias, code in usual.items() if alias not in self._codes.values()}

    def code(self, run: int, side: int) -> str:
        """Return the code of a run's source (0) or target (1) language."""
        return self._codes[self._runs[run].languages[side]]

    def listing(self) -> list[dict[str, Any]]:
        """Return each language's code, name and targets, as LibreTranslate lists them.

        Weblate asks only for the codes that are listed, so `zh-CN` is listed again under its usual code, `zh-Hans`.
        """
        pairs = [(self.code(run, 0), self.code(run, 1)) for run in range(len(self._runs))]
        listed = {
            code: {"code": code, "name": english_name(code), "targets": [to for own, to in pairs if own == code]}
            for code in chain(*pairs)
        }
        aliases = [listed[code] | {"code": alias, "aliasOf": code} for alias, code in self._aliases.items()]
        return [*listed.values(), *aliases]

    def runs_for(self, source: str, target: str) -> list[int]:
        """Return the runs that suit two codes best. Any source suits `auto`."""
        runs = self._fitting(range(len(self._runs)), 1, target, source)
        return runs if source == AUTO else self._fitting(runs, 0, source, target)

    def _fitting(self, runs: Sequence[int], side: int, wanted: str, other: str) -> list[int]:
        listed = [run for run in runs if self.code(run, side) == self._aliases.get(wanted, wanted)]
        own = [self._runs[run].languages[side] for run in runs]
        return listed or [runs[place] for place in fitting_languages(wanted, other, own)]

    def run_for(self, source: str, target: str) -> int:
        """Return the run for two codes. With no text to go by, `auto` needs a target that only one run has."""
        runs = self.runs_for(source, target)
        if not runs or (source == AUTO and len(runs) > 1):
            raise self._unsupported(source, target)
        return runs[0]

    def _unsupported(self, source: str, target: str) -> InputError:
        known = ", ".join(f"{self.code(run, 0)} into {self.code(run, 1)}" for run in range(len(self._runs)))
        return InputError(f"{source[:20]} into {target[:20]} is not supported. This server translates {known}")

    def likeliest_run(self, confidences: dict[str, float], target: str) -> int:
        """Return the run into a target whose source has the highest of the confidences that `identify` gave."""
        if not (runs := self.runs_for(AUTO, target)):
            raise self._unsupported(AUTO, target)
        likeliest, sources = next(iter(confidences)), {self.code(run, 0): run for run in reversed(runs)}
        if likeliest not in sources and confidences[likeliest] > 50:
            problem = f"the text seems to be in {likeliest}, and no run translates that into {target[:20]}"
            raise InputError(f"{problem}. If it is not, name its language as source")
        first, *others = (code for code in confidences if code in sources)
        if others and confidences[others[0]] == confidences[first]:
            raise InputError(f"the text could be in {first} or {others[0]}. Name its language as source")
        return sources[first]

    def identify(self, texts: Sequence[str]) -> dict[str, float]:
        """Return a confidence from 0 to 100 for each language's code, highest first.

        Each word has one vote, which the languages whose corpus has it share. One more vote stands for the languages
        that no run has, so that a few words never give certainty.
        """
        tokens = (token.strip(GLUE) for token in tokenize(" ".join(texts)[:_IDENTIFIED_BY]))
        words, votes = [token for token in tokens if token[:1].isalpha()], dict.fromkeys(self._codes.values(), 0.0)
        for word in words:
            knowing = {
                self._codes[run.languages[side]] for run in self._runs for side in (0, 1) if run.knows(side, word)
            }
            for code in knowing:
                votes[code] += 1 / len(knowing)
        ranked = sorted(votes, key=lambda code: -votes[code])
        return {code: round(100 * votes[code] / (len(words) + 1), 1) for code in ranked}
