"""Parsing users' lines with a PCFG: `induce.parse`, the API, and the bracket scores of training."""

import json
import math

import numpy as np
import pytest
from nltk import Tree

from induce.api import InputError, PhraseClusterer, PhraseGraph, Run
from induce.cli.evaluate import evaluate
from induce.cli.parse import parse
from induce.cluster.gold import induced_trees
from induce.cluster.pcfg.lexicon import Lexicon, normalised
from induce.cluster.pcfg.parser import LONGEST, Parser
from induce.corpus.text.casing import Casing
from induce.corpus.text.splitting import Splitter
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.treebank import read_trees
from induce.formats.treebanks.trees import format_tree
from induce.report.curves import read_curves
from induce.run.config.commands import ParseConfig
from induce.run.config.scoring import EvaluateConfig
from induce.systems.parser import RunParser

LINES = [
    "The cat sleeps .",
    "cat",
    "",
    "Zebras QUAFF 3.14 naïve 猫",
    "( a ) :) f(x) [ } -LRB-",
    "! ... ?",
    " \tthe\u00a0cat\u3000sleeps\u2028\x1f \u200b ",
    "\u00a0",
    "* *T*-1 0 \\ a\\ \\( ;; # ￭ ␣ ⇣",
]


def random_grammar(sentences):
    lexicon, random = Lexicon.fit(normalised(Text.of(map(str.split, sentences))), 1, (0,)), np.random.default_rng(0)
    left, right = random.dirichlet([0.2] * 3 + [1] * 5, (2, 3))
    emissions = random.dirichlet(np.ones(len(lexicon.names)), 5)
    return Parser(lexicon, random.dirichlet(np.ones(8)), left, right, emissions)


@pytest.fixture(scope="module")
def grammar():
    return random_grammar(["the cat sleeps .", "the dog sees a cat ."])


def leaves_of(written):
    """Read a tree with NLTK, and check that each leaf has a preterminal of its own."""
    tree = Tree.fromstring(written)
    assert all(len(node) == 1 for node in tree.subtrees() if any(isinstance(child, str) for child in node))
    return tree.leaves()


def escaped(words):
    return [word.replace("(", "-LRB-").replace(")", "-RRB-") for word in words]


@pytest.mark.parametrize("method", ["mbr", "viterbi", "sample"])
def test_every_line_gets_a_tree_with_exactly_its_tokens_however_lines_arrive(grammar, method):
    together = list(RunParser(grammar).parse([LINES], method))
    assert [leaves_of(format_tree(each.tree)) for each in together] == [escaped(line.split()) for line in LINES]
    alone = list(RunParser(grammar).parse([[line] for line in LINES], method))
    assert [each.tree for each in alone] == [each.tree for each in together]
    assert [each.log_probability for each in alone] == pytest.approx([each.log_probability for each in together])
    assert together[2].log_probability == 0 and all(-200 < each.log_probability < 0 for each in together[3:])


def test_a_line_that_is_repeated_gets_other_sampled_trees(grammar):
    assert len({format_tree(each.tree) for each in RunParser(grammar).parse([LINES[:1]] * 5, "sample")}) > 1


@pytest.mark.parametrize(
    ("tokenizer", "line", "leaves"),
    [
        (
            WordTokenizer("en", casing=Casing(frozenset({"the"}))),
            'The cat (a pet) sleeps. the <a href="x">dog\'s ￭␣⇣',
            'The cat ( a pet ) sleeps . the <a href="x"> dog\'s ￭ ␣ ⇣',
        ),
        (
            WordTokenizer("de", casing=Casing(frozenset({"haus"})), splitter=Splitter({"haus": 9, "katze": 9})),
            "Hauskatze, hauskatze. haus Katze",
            "Hauskatze , hauskatze . haus Katze",
        ),
        (WordTokenizer("ja", unspaced=True), "猫が 寝る PC。", "猫 が 寝 る PC 。"),
    ],
)
@pytest.mark.parametrize("side", ["source", "target"])
def test_raw_text_gets_its_whole_words_in_their_case_without_marks(grammar, tokenizer, side, line, leaves):
    parser = RunParser(grammar, getattr(Tokenizers(**{side: tokenizer}), f"{side}_tokens"), tokenizer)
    first, *others = (leaves_of(format_tree(each.tree)) for each in parser.parse([[line, *LINES]]))
    assert first == escaped(leaves.split())
    assert list(map("".join, others)) == ["".join(escaped(each.split())) for each in LINES]


def test_200_words_do_not_underflow_and_a_longer_line_is_parsed_in_pieces(grammar):
    words = ["the", "unseen", "unseen", "cat"] * (LONGEST // 4)
    one, three = RunParser(grammar).parse([[" ".join(words), " ".join(words * 3)]])
    assert math.isfinite(one.log_probability) and one.log_probability < math.log(1e-308)
    assert three.log_probability == pytest.approx(3 * one.log_probability)
    pieces = Tree.fromstring(format_tree(three.tree))[0]
    assert [piece.leaves() for piece in pieces] == [words] * 3


def test_a_grammar_that_has_seen_no_punctuation_is_scored_without_it():
    grammar, words = random_grammar(["the cat sleeps"]), ["the", "cat", "sees", "a", "dog"]
    text = Text.of([words, ["``", *words[:2], ",", *words[2:], "."], ["!"]])
    plain, marked, alone = induced_trees(grammar, text, {}, None)
    assert [marked.tags[at] for at in (1, 2, 4, 5, 6)] == plain.tags and alone.leaves == ["!"]


@pytest.mark.slow
class TestTrainedRun:
    def test_the_command_and_the_api_give_the_same_trees_and_scores(self, pcfg_run, command):
        written = command("parse", f"run={pcfg_run}", "scores=true", stdin="\ufeff" + "\r\n".join(LINES) + "\r\n")
        found = Run(pcfg_run).parse_with_scores(LINES)
        assert written == "".join(f"{tree}\t{score:.4f}\n" for tree, score in found)
        assert Run(pcfg_run).parse(LINES) == [tree for tree, _ in found] and found[2] == ("(ROOT)", 0)

    def test_samples_follow_the_seed_and_have_their_sentences_scores(self, pcfg_run, tmp_path):
        parse(ParseConfig(run=str(pcfg_run), output=str(tmp_path / "trees"), sample=5, scores=True, seed=3))
        trees, scores = zip(*(line.split("\t") for line in (tmp_path / "trees").read_text().splitlines()), strict=True)
        run = Run(pcfg_run)
        assert list(trees) == run.sample(5, seed=3) != run.sample(5, seed=4)
        again = run.parse_with_scores(" ".join(leaves_of(tree)) for tree in trees)
        assert list(map(float, scores)) == pytest.approx([score for _, score in again], abs=1e-3)

    def test_evaluate_gives_the_commands_trees_the_scores_of_training(self, pcfg_run, tmp_path, capsys):
        run, trees = Run(pcfg_run), str(tmp_path / "trees")
        for group, gold in (("gold", run.config["data"]["gold"]), ("cluster", run.config["data"]["train"])):
            parse(ParseConfig(run=str(pcfg_run), input=gold, output=trees, scores=True))
            evaluate(EvaluateConfig(trees=trees, gold=gold))
            scores = json.loads(capsys.readouterr().out)
            assert scores == {name: run.metrics[f"{group}/{name}"] for name in scores} and "recall/VP" in scores

    def test_perplexity_is_that_of_the_dev_text(self, pcfg_run):
        run = Run(pcfg_run)
        lines = [" ".join(tree.leaves) for tree in read_trees(pcfg_run.parent / "gold.trees")]
        total = sum(score for _, score in run.parse_with_scores(lines))
        assert run.metrics["cluster/perplexity"] == pytest.approx(math.exp(-total / len(" ".join(lines).split())))

    def test_the_restarts_and_the_last_grammar_have_curves(self, pcfg_run):
        curves = {curve.tag: curve for curve in read_curves(pcfg_run / "tensorboard")}
        for tag in ("gold/sample_bracket_f1", "cluster/sample_bracket_f1"):
            assert list(map(len, curves[tag].lines)) == [4, 2, 2]
        assert curves["gold/sample_bracket_f1"].lines[0][4] == pytest.approx(Run(pcfg_run).metrics["gold/bracket_f1"])

    def test_parameters_are_distributions_with_named_rows(self, pcfg_run):
        tables = Run(pcfg_run).parameters()
        assert tables["left"].shape == (8, len(tables["symbols"])) and tables["symbols"][9] == "X9"
        assert tables["emissions"].shape == (16, len(tables["terminals"]))
        assert all(np.allclose(tables[name].sum(axis=-1), 1) for name in ("root", "left", "right", "emissions"))
        assert tables["terminals"][tables["word_terminals"][list(tables["words"]).index("the")]] == "the"

    def test_a_clusterer_parses_and_is_scored_on_brackets(self, pcfg_run, tmp_path, capsys):
        gold, trees = pcfg_run.parent / "gold.trees", tmp_path / "trees"
        model = PhraseClusterer("pcfg", n_clusters=4, max_iter=2, model_params={"steps": 2, "restart_steps": 2})
        model.fit(PhraseGraph.from_treebank(gold))
        trees.write_text("\n".join(model.parse(" ".join(tree.leaves) for tree in read_trees(gold))))
        evaluate(EvaluateConfig(trees=str(trees), gold=str(gold)))
        assert json.loads(capsys.readouterr().out).items() < model.evaluate(gold).items()


def test_a_model_that_is_no_pcfg_is_refused(request):
    with pytest.raises(InputError, match=r"is no PCFG, so it cannot parse\. Train with \+experiment=trees"):
        Run(request.config.rootpath / "tests/released/format_1/raw").parse(["the cat"])
    with pytest.raises(InputError, match="model='em' is no PCFG"):
        PhraseClusterer(n_clusters=2, max_iter=1).fit(PhraseGraph.from_text(["a b"])).parse(["a b"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"sample": 3, "input": "a.txt"}, "reads none"), ({"sample": 0}, "1 or more"), ({"method": "cky"}, "viterbi")],
)
def test_keys_that_cannot_be_met_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        ParseConfig(run="run", **keys).check()
