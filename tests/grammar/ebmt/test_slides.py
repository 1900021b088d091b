"""The worked examples of Way, Gough and Groves's talk."""

import csv
import gzip
import json

import pytest

from induce.api import Run
from induce.corpus.text.markers import MarkedText, Markers
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE, tokenize
from induce.run.config.shipped import CONF

pytestmark = pytest.mark.slow

ENGLISH = "you click apply to view the effect of the selection"
FRENCH = "vous cliquez sur appliquer pour visualiser l'effet de la sélection"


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
def test_slide_5_statistical_ebmt_mends_the_boundary_friction_of_ebmt(
    train_here, tmp_path, next_to, school, links, stop
):
    """Both systems have their starting weights, since two examples give nothing to tune on.

    This does not test the language model: with a weight of 0 for it, the other features still choose "à".
    """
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
    for system, preposition in (("ebmt", "de"), ("statistical_ebmt", "à")):
        (tmp_path / system).mkdir()
        run = train(train_here, tmp_path / system, pairs, held_out, f"+experiment={system}", "tune.rounds=0")
        assert Run(run).translate(held_out[:1]) == [f"Jean est allé {preposition} la boulangerie{stop}"]


def test_a_language_model_of_more_text_improves_agreement_across_fragments(train_here, tmp_path):
    """No example has these nouns with these adjectives, so only the French text can show which form agrees."""
    nouns = {"page": "la page", "line": "la ligne", "table": "la table", "file": "le fichier", "text": "le texte"}
    adjectives = {"green": {"la": "verte", "le": "vert"}, "long": {"la": "longue", "le": "long"}}

    def pair(noun, adjective):
        french = f"{nouns[noun]} est {adjectives[adjective][nouns[noun][:2]]}"
        return f"the {noun} is {adjective}", french, "0-0 1-1 2-2 3-3"

    examples = [pair(noun, "green" if noun in ("page", "file") else "long") for noun in nouns]
    unseen = [pair("page", "long"), pair("file", "long"), pair("line", "green"), pair("text", "green")]
    frames = "on voit que {} ici", "il dit que {} maintenant", "si {} , tout va bien"
    text = (frame.format(pair(noun, each)[1]) for frame in frames for noun in nouns for each in adjectives)
    (tmp_path / "french.txt").write_text("\n".join(text), encoding="utf-8")

    def right(name, *keys):
        (tmp_path / name).mkdir()
        run = train(train_here, tmp_path / name, examples, pair("table", "green")[:2], "tune.rounds=0", *keys)
        translations = Run(run).translate([source for source, _, _ in unseen])
        return sum(found == french for found, (_, french, _) in zip(translations, unseen, strict=True))

    with_text = right("text", "+experiment=statistical_ebmt", f"lm.text={tmp_path / 'french.txt'}")
    assert with_text > right("no_text", "+experiment=statistical_ebmt") > right("ebmt", "+experiment=ebmt")
