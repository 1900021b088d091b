"""What a translator needs of a run: whole placeholders, any case, corrections, terms and a true confidence.

python benchmarks/localising.py RUN SOURCES REFERENCES placeholders capitals confidence feedback
python benchmarks/localising.py RUN SOURCES REFERENCES terms --glossary FILE

The checks use their own patterns, none of which the product has.
"""

import argparse
import random
import re
import statistics
import time
from collections import Counter
from functools import cached_property
from pathlib import Path

from sacrebleu import corpus_bleu, sentence_chrf
from scipy.stats import spearmanr

from induce.api import Run
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.reader import read_bilingual
from induce.formats.text import read_lines
from induce.metrics.significance import difference
from induce.metrics.translation import Scorer

PLACEHOLDERS = re.compile(
    r"</?\w+[^<>]*>|%[A-Z]{3,}|%\d|%[sd]|\$\(\w+\)|\$[A-Za-z]\w*|\{\w*\}|\d+(?:[.,]\d+| \d{3}\b)*"
)
TAGS = ("<b>", "</b>"), ('<a href="%(url)s">', "</a>"), ("<i>", "</i>")


class Measures:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.run = args, Run(args.run)
        self.sources, self.references = (
            list(read_lines(path))[: args.lines] for path in (args.sources, args.references)
        )
        data = self.run.config["data"]
        self.languages = (data["source"], data["target"])[:: -1 if data["reverse"] else 1]

    @cached_property
    def plain(self) -> tuple[list[str], list[float], float]:
        """The translations, their confidences, and the CPU time."""
        began = time.process_time()
        lines, confidences = zip(*self.run.translate_with_confidence(self.sources), strict=True)
        return list(lines), list(confidences), time.process_time() - began

    def bleu(self, lines: list[str]) -> float:
        return corpus_bleu(lines, [self.references], lowercase=True).score

    def placeholders(self) -> str:
        generator = random.Random(1)
        tagged = [with_tags(line, generator) for line in self.sources]
        results = []
        for sources, lines in ((self.sources, self.plain[0]), (tagged, self.run.translate(tagged))):
            wrong = [
                pair
                for pair in zip(sources, lines, strict=True)
                if placeholders_of(pair[0]) != placeholders_of(pair[1]) or not nests(pair[1])
            ]
            results.append(f"{len(wrong)} of {sum(bool(placeholders_of(line)) for line in sources)}")
            print(*wrong[:5], sep="\n")
        return "{} lines with placeholders have a fault, and {} with seeded tags".format(*results)

    def capitals(self) -> str:
        title = [" ".join(word[:1].upper() + word[1:] for word in line.split(" ")) for line in self.sources]
        scores = map(self.bleu, (self.plain[0], *map(self.run.translate, (list(map(str.upper, self.sources)), title))))
        return "BLEU without case {:.2f}; in capitals {:.2f}; in Title Case {:.2f}".format(*scores)

    def confidence(self) -> str:
        lines, confidences, _ = self.plain
        scores = [
            sentence_chrf(line, [reference]).score / 100 for line, reference in zip(lines, self.references, strict=True)
        ]
        means = f"means {statistics.mean(confidences):.3f} and {statistics.mean(scores):.3f}"
        return f"Spearman's correlation with chrF {spearmanr(confidences, scores).statistic:.3f}; {means}"

    def feedback(self) -> str:
        run, lines, seconds = Run(self.args.run), [], []
        for source, reference in zip(self.sources, self.references, strict=True):
            lines += run.translate([source])
            began = time.process_time()
            run.correct(source, reference)
            assert run.translate([source]) == [reference]
            seconds.append(time.process_time() - began)
        scorer = Scorer([[line] for line in self.references], "13a")
        bleu = scorer.metric("bleu")
        p_value = difference(bleu.exact, bleu.by_sentence(self.plain[0])[None], bleu.by_sentence(lines)[None]).p
        slowest = 1000 * max(seconds[1:])
        before, after = (scorer.scores(each).bleu for each in (self.plain[0], lines))
        return f"BLEU {before:.2f} to {after:.2f}, p {p_value:.3f}; a correction takes up to {slowest:.0f} ms"

    def terms(self) -> str:
        """For a source language with no spaces. A term may gain a capital."""
        bitext, terms = read_bilingual(self.args.glossary, Columns(*self.languages, any_text=True)), {}
        for source, target in zip(bitext.sources, bitext.targets, strict=True):
            terms.setdefault(source, target)
        began = time.process_time()
        lines = Run(self.args.run, glossary=self.args.glossary).translate(self.sources)
        seconds = time.process_time() - began
        found = [
            (term, line)
            for source, line in zip(self.sources, lines, strict=True)
            for term in longest_matches(source, terms)
        ]
        missed = [(term, terms[term], line) for term, line in found if terms[term].lower() not in line.lower()]
        print(*missed[:8], sep="\n")
        scores = f"BLEU {self.bleu(self.plain[0]):.2f} to {self.bleu(lines):.2f}"
        kept = f"{len(found) - len(missed)} of {len(found)}"
        return f"{kept} terms, in {seconds / self.plain[2]:.2f} times the time; {scores}"


def placeholders_of(line: str) -> Counter:
    return Counter(re.sub("[., ]", "", each) if each[0].isdigit() else each for each in PLACEHOLDERS.findall(line))


def with_tags(line: str, generator: random.Random) -> str:
    """One pair, and half the time another inside it."""
    words = line.split(" ")
    first, last = 0, len(words) - 1
    for opening, closing in generator.sample(TAGS, generator.randint(1, 2)):
        first, last = sorted(generator.randint(first, last) for _ in range(2))
        words[first] = re.sub(r"^(<[abi]\b[^<>]*>)?", lambda found, tag=opening: found[0] + tag, words[first])
        words[last] = re.sub(r"(</[abi]>)?$", lambda found, tag=closing: tag + found[0], words[last], count=1)
    return " ".join(words)


def nests(line: str) -> bool:
    """Whether the seeded tags close in order, each around something."""
    while (inner := re.sub(r"<([abi])\b[^<>]*>((?:(?!</?[abi]\b).)+)</\1>", r"\2", line)) != line:
        line = inner
    return not re.search(r"</[abi]>", line)


def longest_matches(line: str, terms: dict[str, str]) -> list[str]:
    found, start = [], 0
    while start < len(line):
        term = next((line[start:end] for end in range(len(line), start, -1) if line[start:end] in terms), "")
        found += [term] if term else []
        start += len(term) or 1
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "sources", "references"):
        parser.add_argument(name, type=Path)
    parser.add_argument("measures", nargs="+", choices=["placeholders", "capitals", "confidence", "feedback", "terms"])
    parser.add_argument("--lines", type=int)
    parser.add_argument("--glossary", type=Path)
    args = parser.parse_args()
    measures = Measures(args)
    for name in args.measures:
        print(f"{name}: {getattr(measures, name)()}", flush=True)


if __name__ == "__main__":
    main()
