"""An encoder's attention as span evidence."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from induce.api import Run
from induce.cluster.pcfg.attention import LAYERS, WEIGHT, AttentionScores, cuts
from induce.cluster.stored import load_labeller
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays
from induce.graph.encoder.attention import word_attention
from induce.graph.encoder.states import Encoder
from tests.graph.test_encoder import PIECES, random_text, save_bert

pytestmark = pytest.mark.slow


@pytest.fixture
def bert(tmp_path):
    model = save_bert(tmp_path / "bert", layers=8)
    for layer in model.encoder.layer:  # or attention would be almost uniform
        layer.attention.self.query.weight.data *= 100
    model.save_pretrained(tmp_path / "bert")
    model.set_attn_implementation("eager")
    return model


def test_a_words_attention_is_that_of_its_pieces_and_a_long_sentence_is_read_in_windows(bert, tmp_path):
    text = Text.of([["the", "ab", "sat", "￭."], ["the", "cat", "ran"] * 20])
    found = dict(word_attention(Encoder.load(str(tmp_path / "bert"), "cpu", LAYERS), text))
    ids = [PIECES.index(piece) for piece in ("[CLS]", "the", "a", "##b", "sat", ".", "[SEP]")]
    with torch.no_grad():
        heads = torch.cat(bert(torch.tensor([ids]), output_attentions=True).attentions[6:]).mean(dim=(0, 1)).numpy()
    member = np.eye(4)[[0, 1, 1, 2, 3]].T
    np.testing.assert_allclose(found[0], member @ heads[1:-1, 1:-1] @ member.T / [[1], [2], [1], [1]], atol=1e-6)
    assert found[1].shape == (60, 60) and found[1].diagonal(1).all() and not found[1][0, -1]


def test_a_cut_is_the_sum_of_the_links_that_leave_a_span():
    attention = np.random.default_rng(0).random((5, 5))
    links = (attention + attention.T) ** 2 * (1 - np.eye(5))
    links /= links.sum(axis=1, keepdims=True)
    inside = [np.isin(range(5), range(start, end)) for start in range(5) for end in range(start + 1, 6)]
    np.testing.assert_allclose(cuts(attention), [(links + links.T)[own][:, ~own].sum() for own in inside], atol=1e-12)


def test_spans_of_words_are_scored_against_those_of_their_length(bert, tmp_path):
    text = Text.of([["."], ["the", ".", "cat", "sat", "."]])
    spans, scorer = all_spans(text, 9), AttentionScores.of(str(tmp_path / "bert"), "cpu")
    scores = dict(zip(zip(spans.start - 1, spans.end - 1, strict=True), scorer.scores(text, "cpu"), strict=True))
    attention = dict(word_attention(Encoder.load(scorer.name, "cpu", LAYERS), text))[1]
    _, the_cat, _, _, cat_sat, _ = np.log(cuts(attention[np.ix_([0, 2, 3], [0, 2, 3])]).clip(min=1e-9))
    assert scores[0, 3] == pytest.approx(-scores[2, 4]) == pytest.approx(WEIGHT * (cat_sat - the_cat) / 2)
    assert scores[0, 2] == scores[1, 4] == scores[2, 5] == scores[-1, 0] == 0


def test_a_run_parses_with_its_encoder_which_changes_trees_and_no_probability(bert, tmp_path, train_here):
    text = random_text(40, 9)
    (tmp_path / "text").write_text("".join(f"{' '.join(words)}\n" for words in text))
    data = ["data=text", f"data.train={tmp_path / 'text'}", "data.tokenized=true", f"graph.encoder={tmp_path / 'bert'}"]
    keys = ["model=pcfg", "model.clusters=4", "model.iterations=2", "model.restart_steps=2", "model.steps=2"]
    train_here(tmp_path / "run", *data, *keys)
    parser = load_labeller(read_arrays(tmp_path / "run/model.npz"))
    for method in ("mbr", "viterbi"):
        steered, plain = parser.parse(text, method), replace(parser, attention=None).parse(text, method)
        assert [each.log_probability for each in steered] == [each.log_probability for each in plain]
        assert [each.tree for each in steered] != [each.tree for each in plain]
    save_bert(tmp_path / "bert", seed=1, layers=8)
    with pytest.raises(InputError, match="has changed since training"):
        Run(tmp_path / "run").parse(["the cat sat"])
