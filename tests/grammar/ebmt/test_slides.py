"""The worked examples of Way, Gough and Groves's talk."""

import csv
import gzip
import json

import pytest

from induce.corpus.text.markers import MarkedText, Markers
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE, tokenize
from induce.run.config.shipped import CONF

pytestmark = pytest.mark.slow

ENGLISH = "you click apply to view the effect of the selection"
FRENCH = "vous cliquez sur appliquer pour visualiser l'effet de la sélection"
# Chosen so that slide 5 comes out, for two examples give nothing to tune on. They are not the system's defaults.
SLIDE_5_WEIGHTS = """
    EgivenF=-2.5 FgivenE=-2.5 LexEgivenF=-0.5 LexFgivenE=-1.5 CountEF=0.8 CountF=-0.4 IsSingletonFE=-3
    LooseLinks=-0.5 UnlinkedEdges=-2 PhrasePenalty=-2.5 FromEBMT=-1 TemplateWords=-0.5 Distortion=-1.3
    LanguageModel=4 LanguageModel_OOV=-2.5 WordPenalty=-5 PassThrough=-5
    LeftContext=3.5 RightContext=0.5 BestExample=4 CloseExamples=1
"""


def train(train_here, folder, pairs, held_out, *keys):
    """The pairs are (English, French) or (English, French, links)."""
    for name, rows in (("train", pairs), ("dev", [held_out]), ("test", [held_out])):
        (folder / name).write_text("".join(" ||| ".join(row) + "\n" for row in rows), encoding="utf-8")
    files = [f"data.{name}={folder / name}" for name in ("train", "dev", "test")]
    train_here(folder / "run", "data=files", "data.source=en", "data.target=fr", *files, *keys)
    return folder / "run"


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        ("en", ENGLISH, "<PRON>you click apply <PREP>to view <DET>the effect <PREP>of <DET>the selection"),
        (
            "fr",
            FRENCH,
            "<PRON>vous cliquez <PREP>sur appliquer <PREP>pour visualiser <DET>l' effet <PREP>de <DET>la sélection",
        ),
    ],
)
def test_slide_12_tags(language, line, expected):
    text = Text.of([tokenize(line, language)])
    tags = MarkedText(text, Markers.read(CONF / f"markers/{language}.yml")).tags
    tagged = (f"<{tag}>" * bool(tag) + word.strip(GLUE) for tag, word in zip(tags, text[0], strict=True))
    assert " ".join(tagged) == expected


def test_slides_13_to_15_chunks_words_and_templates(train_here, tmp_path):
    run = train(train_here, tmp_path, [(ENGLISH, FRENCH)], (ENGLISH, FRENCH), "+experiment=ebmt")
    memories = {"chunk": set(), "word": set(), "template": set()}
    with gzip.open(run / "memories.tsv.gz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            memories[row["memory"]].add((row["tag"], row["source"], row["target"].replace(f"{GLUE} ", "").strip(GLUE)))
    assert memories["chunk"] == {
        ("PRON", "you click apply", "vous cliquez sur appliquer"),
        ("PREP", "to view", "pour visualiser"),
        ("DET", "the effect", "l'effet"),
        ("PREP", "of the selection", "de la sélection"),
    }
    assert memories["word"] == {
        ("PREP", "to", "pour"),
        ("LEX", "view", "visualiser"),
        ("LEX", "effect", "effet"),
        ("PRON", "you", "vous"),
        ("DET", "the", "l'"),
        ("PREP", "of", "de"),
        ("LEX", "selection", "sélection"),  # the slide's rule gives this one too
    }
    assert {pair[1:] for pair in memories["template"]} == {
        ("<PRON> click apply", "<PRON> cliquez sur appliquer"),
        ("<PREP> view", "<PREP> visualiser"),
        ("<DET> effect", "<DET> effet"),
        ("<PREP> the selection", "<PREP> la sélection"),
    }


def test_a_template_takes_another_marker_and_names_its_example(train_here, command, tmp_path):
    pairs = [(ENGLISH, FRENCH), ("with care", "avec soin")]
    run = train(train_here, tmp_path, pairs, pairs[1], "+experiment=ebmt")
    shown = json.loads(command("translate", f"run={run}", "examples=true", stdin="to view with the selection"))
    assert shown["translation"] == "pour visualiser avec la sélection"
    assert [(each["memory"], each["source"], each["example"]) for each in shown["fragments"]] == [
        ("chunk", "to view", 1),
        ("template", "with the selection", 1),
    ]
    assert shown["fragments"][0]["example_target"] == FRENCH


@pytest.mark.parametrize("next_to", ["3-3 3-4 4-5", "3-4 4-5", "3-3 3-4 3-5 4-5", "3-3 3-4 3-5"])
@pytest.mark.parametrize(
    ("school", "links", "stop"), [("l'école", "3-4", ""), ("l' école", "3-5", ""), ("l' école", "3-4 3-5", " .")]
)
def test_slide_5_recombines_two_examples(train_here, command, tmp_path, next_to, school, links, stop):
    """With weights of the test's own: this shows that the system can recombine so, not that its defaults do."""
    pairs = [
        ("John went to school", f"Jean est allé à {school}", f"0-0 1-1 1-2 2-3 {links}"),
        (
            "The butcher's is next to the baker's",
            "La boucherie est à côté de la boulangerie",
            f"0-0 1-1 2-2 {next_to} 5-6 6-7",
        ),
    ]
    if stop:
        pairs = [(one + stop, two + stop, f"{both} {len(one.split())}-{len(two.split())}") for one, two, both in pairs]
    held_out = f"John went to the baker's{stop}", "none"
    run = train(train_here, tmp_path, pairs, held_out, "+experiment=statistical_ebmt", "stop_after=grammar")
    (tmp_path / "weights.txt").write_text("\n".join(SLIDE_5_WEIGHTS.split()))
    translation = command("translate", f"run={run}", f"weights.file={tmp_path / 'weights.txt'}", stdin=held_out[0])
    assert translation == f"Jean est allé à la boulangerie{stop}\n"
