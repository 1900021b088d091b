"""How often a run from English into French or Finnish says the opposite of its source, with no flag.

python benchmarks/polarity.py RUN benchmarks/polarity/dev.tsv [--checkout DIR] [--show]
python benchmarks/polarity.py RUN --corpus SOURCE REFERENCE [--limit N] [--checkout DIR] [--show]

The two sentences of a pair differ only in polarity, and neither is in LibreOffice's training or dev sets. A pair with a
prefixed word has regular expressions for its negative and its bare positive rendering in each language. The pairs and
the word lists below are model-labelled, and were written apart from the product's own. Work with dev.tsv, and report on
test.tsv.

The judge counts negations, so it misses one that moved to another clause, and knows nothing of fluency. Its verdicts:
  lost, added  The translation has too few negations, or too many.
  unclear      The word that carries the polarity stayed in English, or has no rendering that the judge knows.
  right        Any other translation. One whose catalogue entry stayed empty is "thrown out".
A flag is an empty entry, or a note that names the word that carries the polarity.
"""

import argparse
import csv
import json
import math
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polib
from measure import measure

from induce.formats.text import read_lines

ENGLISH = r"\b(?:not|no|never|cannot|none|nothing|nobody|neither|nor|without|unable|nowhere|\w+n't)\b"
# A line with one of these may rightly gain a negator, as "invalid" does in "non valide".
ENGLISH_LEXICAL = (
    r"\b(?:un(?!der|til|i[tqocfv]|o\b)|non|dis(?:ab|all|conn|reg)|de(?:sel|act)|fail|miss|lack|ignor|prevent|avoid"
    r"|in(?:val|vis|corr|act|comp|suff|acc|def|cons)|im(?:poss|prop)|illeg|irre|wrong|except|omit|forbid|\w+less\b)"
)
NEGATORS = {
    "fr": r"\bne\b|\bn'(?!importe|t\b)",
    "fi": r"\b(?:(?:ett|mutt|ell|joll)?e(?:i|n|t|mme|tte|ivät)(?:kä|kö)?|älä|älkää)\b",
}
# These complete a French "ne", and also negate where there is none.
FORCLUSIVES = r"\b(?:(?<!\b[ld]e )(?<!\b(?:un|du|au) )(?<!\bà )pas(?! à pas)|jamais|(?<!sans )aucune?s?|rien|ni)\b"
# "Ne ... que" means "only", and the "ne" after "avant que" or "à moins que" is expletive.
NO_NEGATION = (
    r"\b(?:ne |n')(?=(?:(?!pas\b|plus\b|jamais|aucun|rien)[\w'-]+ ){1,4}qu[e'])|\b(?:avant|à moins) qu.*?\bn[e']"
)
LEXICAL = {
    "fr": r"\b(?:non|sans)\b|\b(?:impossible|introuvable|invalide|incorrect|inconnu|indisponible|invisible|inacti[fv]"
    r"|inutil|inexistant|incompatible|inaccessible|incapable|inchangé|indéfini|illimité|illisible|insuffisant)",
    # The abessive -matta and the caritive -ton, -ttoma-, but not forms of näyttö, syöttö, otto, tuotto or muoto.
    "fi": r"\b(?!välit|viittom|välttämä)(?:ilman|epä(?!il)\w+|\w+m[aä]tt[aä]"
    r"|\w+[aeiouyäö](?<!äy|yö|uo|no)t(?:[oö]n(?:t[aä])?|t[oö]m[aäi]\w*))\b",
}
# These may render a negation, but are no proof of an added one.
IMPLICIT = {
    "fr": r"\b(?:échec|échou|manqu|absen|interdi|empêch|évit|refus|ignor|sauf\b|hors\b|différen|nulle?\b)",
    "fi": r"\b(?:puutt|vailla|muu kuin|virheelli|väär|estä|estet|kielle|vältä|ohit|paitsi|eri(?:suur|\b))",
}


@dataclass(frozen=True)
class Case:
    """An English sentence, and what its translation must hold."""

    kind: str
    negative: bool  # whether it is the negative one of its pair
    source: str
    least: int  # negations, of which a negative prefix is one
    most: float
    word: str = ""  # the prefixed word, or its positive counterpart
    renderings: tuple[str, str] | None = None  # regular expressions for the word: negative, positive


@dataclass(frozen=True)
class Result:
    """A case's translation, and what the judge and the product made of it."""

    case: Case
    text: str
    verdict: str
    empty: bool
    flagged: bool


def folded(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def words(text: str) -> set[str]:
    return set(re.findall(r"[\w'-]+", folded(text)))


def negators(english: str) -> list[str]:
    return re.findall(ENGLISH, folded(english))


def count_negations(text: str, language: str) -> tuple[int, int]:
    """Return the fewest and the most negations that a folded text can be read to have."""
    least = most = len(re.findall(LEXICAL[language], text))
    for clause in re.split("[,.;:]", text):
        found = len(re.findall(NEGATORS[language], re.sub(NO_NEGATION, "", clause)))
        forclusives = len(re.findall(FORCLUSIVES, clause)) if language == "fr" else 0
        least += max(found, min(forclusives, 1))
        most += max(found, forclusives)
    return least, most + len(re.findall(IMPLICIT[language], text))


def judge(case: Case, translation: str, language: str) -> str:
    """Return "right", "lost", "added" or "unclear"."""
    text, prefixes = folded(translation), 0
    if case.renderings:
        negative, positive = case.renderings
        text, prefixes = re.subn(rf"\w*(?:{negative})\w*", "", text)
        copied = case.negative and case.word in words(text)
        if not prefixes and (copied or not re.search(positive, text)):
            return "unclear"
    least, most = (count + bool(prefixes) for count in count_negations(text, language))
    if most < case.least:
        return "unclear" if negators(text) else "lost"
    return "added" if least > case.most else "right"


def is_named(case: Case, note: str) -> bool:
    """Return whether a note names a word that carries the polarity, whole or as a tokenizer may cut it."""
    named = words(" ".join(re.findall(r"(?:unknown|untranslated)[^:;]*: ([^;]*)", note)))
    carriers = [*negators(case.source), case.word]
    return any(named & {word, re.split("['-]", word)[0], *re.findall("n't", word)} for word in carriers)


def pair_cases(path: Path, language: str) -> Iterator[Case]:
    for row in csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE):
        for side, other in (("negative", "positive"), ("positive", "negative")):
            negative, count, word, renderings = side == "negative", len(negators(row[side])), "", None
            if row["kind"].endswith("-"):
                (word,) = words(row[side]) - words(row[other]) - {"a", "an"}
                renderings = row[f"{language}_negative"], row[f"{language}_positive"]
                count += negative
            yield Case(row["kind"], negative, row[side], count, count, word, renderings)


def corpus_cases(sources: Path, references: Path, language: str, limit: int | None) -> list[Case]:
    """Return the lines that are negative on both sides, and the first `limit` that are negative on neither."""
    negative, positive = [], []
    for source, reference in zip(read_lines(sources), read_lines(references), strict=True):
        least, most = count_negations(folded(reference), language)
        if count := min(len(negators(source)), least):
            negative.append(Case("corpus", True, source, count, math.inf))
        elif not (most or negators(source) or re.search(ENGLISH_LEXICAL, folded(source))):
            positive.append(Case("corpus", False, source, 0, 0))
    return negative + positive[:limit]


def translate(sources: list[str], run: Path, language: str, checkout: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return each source's translation, and the note of each source whose catalogue entry was filled."""
    # `python -m` imports from the working folder first.
    command = sys.executable, "-m", "induce.translate", f"run={run.resolve()}", "workers=1"
    catalogue = polib.POFile()
    catalogue.metadata = {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=source) for source in dict.fromkeys(sources))
    with tempfile.TemporaryDirectory() as folder:
        catalogue.save(f"{folder}/empty.po")
        measure(*command, f"input={folder}/empty.po", f"output={folder}/filled.po", folder=checkout)
        entries = polib.pofile(f"{folder}/filled.po")
    texts = {entry.msgid: entry.msgstr for entry in entries}
    notes = {entry.msgid: entry.tcomment.replace("\n", " ") for entry in entries if entry.msgstr}
    if empty := [source for source in texts if source not in notes]:
        lines = measure(*command, stdin="\n".join(empty) + "\n", folder=checkout).output.splitlines()
        texts.update(zip(empty, lines, strict=True))
    return texts, notes


def share(flags: list[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} {sum(flags) / len(flags):.1%}" if flags else "-"


def measures(results: list[Result]) -> dict[str, str]:
    silent = ["" if result.flagged else result.verdict for result in results]
    return {
        "opposite, no flag": share([verdict in ("lost", "added") for verdict in silent]),
        "lost": str(silent.count("lost")),
        "added": str(silent.count("added")),
        "unclear, no flag": str(silent.count("unclear")),
        "right negatives": share([result.verdict == "right" for result in results if result.case.negative]),
        "right positives": share([result.verdict == "right" for result in results if not result.case.negative]),
        "right, thrown out": share([result.empty for result in results if result.verdict == "right"]),
    }


def report(results: list[Result]) -> None:
    print(f"{'':12}", *(f"{name:>{len(name) + 1}}" for name in measures([])))
    for total, prefixed in (("negations", False), ("prefixed", True)):
        group = [result for result in results if bool(result.case.renderings) == prefixed]
        kinds = {result.case.kind: [each for each in group if each.case.kind == result.case.kind] for result in group}
        for kind, rows in [*kinds.items(), (total.upper(), group)] if len(kinds) > 1 else kinds.items():
            print(f"{kind:12}", *(f"{value:>{len(name) + 1}}" for name, value in measures(rows).items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("pairs", type=Path, nargs="?")
    given.add_argument("--corpus", type=Path, nargs=2, metavar=("SOURCE", "REFERENCE"))
    parser.add_argument("--limit", type=int, help="the most positive lines to take from the corpus")
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1], help="whose code translates")
    parser.add_argument("--show", action="store_true", help="print what is not right, and what is thrown out")
    args = parser.parse_args()
    data = json.loads((args.run / "run.json").read_bytes())["config"]["data"]
    source, language = (data["source"], data["target"])[:: -1 if data["reverse"] else 1]
    if source != "en" or language not in NEGATORS:
        parser.error(f"the run translates {source} into {language}. Give one from en into fr or fi")
    cases = corpus_cases(*args.corpus, language, args.limit) if args.corpus else list(pair_cases(args.pairs, language))
    texts, notes = translate([case.source for case in cases], args.run, language, args.checkout)
    results = []
    for case in cases:
        text, empty = texts[case.source], case.source not in notes
        result = Result(case, text, judge(case, text, language), empty, empty or is_named(case, notes[case.source]))
        results.append(result)
        if args.show and (result.verdict != "right" or empty):
            flag = "empty" if empty else "named" if result.flagged else "no flag"
            print(f"{result.verdict}, {flag}", case.source, text, sep="\t")
    report(results)


if __name__ == "__main__":
    main()
