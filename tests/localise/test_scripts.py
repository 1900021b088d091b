"""The safeguards do no harm in other scripts. Each corpus is the sample, respelled; its control has none."""

import json
from string import ascii_lowercase

import pytest

from induce.api import Run
from induce.corpus.sample import sample_corpus
from induce.decode.search import OutputRequest
from induce.localise.opening import open_translator
from induce.metrics.translation import Scorer
from induce.run.folder import RunFolder

pytestmark = pytest.mark.slow


def letters(first):
    return str.maketrans(ascii_lowercase, "".join(map(chr, range(first, first + 26))))


def digits(zero):
    return str.maketrans("0123456789", "".join(map(chr, range(zero, zero + 10))))


SCRIPTS = {
    "all capitals": lambda line: line.translate(letters(0x13A0)),  # Cherokee
    "Latin capitals": str.upper,
    "no case, other digits": lambda line: line.translate(letters(0x915) | digits(0x966)),  # Devanagari
    "no spaces": lambda line: line.translate(letters(0xE01)).replace(" ", ""),  # Thai
    "right to left": lambda line: line.translate(letters(0x5D0) | digits(0x660)),
    "marks as letters": lambda line: line.translate(str.maketrans("kowe", "$~>3")),  # as in Buckwalter's or in chat
}


def english(line):
    return line.replace(" .", ".").capitalize()


@pytest.mark.parametrize(
    ("script", "reverse"),
    [*((name, False) for name in SCRIPTS), ("all capitals", True), ("no case, other digits", True)],
)
def test_safeguards_cost_nothing_and_the_dev_score_is_that_of_users(tmp_path, train_here, script, reverse):
    for part, rows in sample_corpus().items():
        rows = rows[: {"train": 200, "dev": 40, "test": 1}[part]]
        numbers = [f" {17 + 9 * row}" * (row % 3 == 0) for row in range(len(rows))]
        sides = {
            "xx": [
                SCRIPTS[script](row.source.removesuffix(" .") + own + ".")
                for row, own in zip(rows, numbers, strict=True)
            ],
            "en": [english(row.target.removesuffix(" .") + own + ".") for row, own in zip(rows, numbers, strict=True)],
        }
        for language, lines in sides.items():
            (tmp_path / f"{part}.{language}").write_text("\n".join(lines) + "\n", "utf-8")
    keys = ["data=files", f"data.dir={tmp_path}", "data.source=xx", "data.target=en", f"data.reverse={reverse}"]
    keys += ["model=hiero", "rescoring.models=[]", "tune.rounds=0", "workers=1"]
    metrics = train_here(tmp_path / "run", *keys, "data.stems=[]")

    codes = ("en", "xx") if reverse else ("xx", "en")
    sources, references = ((tmp_path / f"dev.{code}").read_text("utf-8").splitlines() for code in codes)
    tokenizer = json.loads((tmp_path / "run/codec.json").read_bytes())["bleu_tokenizer"]
    scorer = Scorer([[line] for line in references], tokenizer)
    guarded = scorer.scores(Run(tmp_path / "run").translate(sources))
    control = open_translator(RunFolder(tmp_path / "run"), safeguards=False).translate(sources, OutputRequest())
    assert guarded.chrf >= scorer.scores([each.best for each in control]).chrf - 1
    assert guarded.bleu == metrics["dev/bleu"]
    if "digits" in script:  # a number that training lacks takes the target's digits
        source, target = (SCRIPTS[script]("90210"), "90210")[:: -1 if reverse else 1]
        assert target in Run(tmp_path / "run").translate([f"{sources[1][:-1]} {source}."])[0]
