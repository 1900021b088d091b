import random

import numpy as np
import pytest
import sacrebleu

from induce.errors import InputError
from induce.metrics.translation import Scorer


def test_word_scores_by_hand():
    scores = Scorer([["the cat sat down"], ["a dog"]], "none").scores(["the sat cat down now", "a dog"])
    assert (scores.precision, scores.recall, scores.wer, scores.ser) == pytest.approx((600 / 7, 100, 50, 50))
    assert "tok:none" in scores.signature


def test_word_scores_use_the_closest_reference():
    scores = Scorer([["x y z", "a b c"]], "none").scores(["a b"])
    assert (scores.precision, scores.recall, scores.wer) == pytest.approx((100, 200 / 3, 100 / 3))


@pytest.mark.parametrize("tokenizer", ["none", "13a", "zh", "char"])
def test_bleu_and_its_counts_are_sacrebleus(tokenizer):
    generator = random.Random(1)

    def lines():
        return [" ".join(generator.choices(["a", "b,", "猫狗"], k=generator.randint(1, 9))) for _ in range(60)]

    hypotheses, references = lines(), [lines(), lines()]
    expected = sacrebleu.corpus_bleu(hypotheses, references, tokenize=tokenizer)
    scorer = Scorer(list(zip(*references, strict=True)), tokenizer)
    assert scorer.scores(hypotheses).bleu == expected.score
    assert scorer.scores(hypotheses).chrf == sacrebleu.corpus_chrf(hypotheses, references).score
    counts = sum(scorer.metric("bleu").statistics(number, [line])[0] for number, line in enumerate(hypotheses))
    assert counts.tolist() == [*expected.counts, *expected.totals, expected.ref_len]
    assert scorer.metric("bleu").smoothed(counts) == pytest.approx(expected.score, abs=0.2)


@pytest.mark.parametrize("tokenizer", ["none", "13a", "intl"])
def test_each_row_of_a_list_has_sacrebleus_counts(tokenizer):
    generator = random.Random(2)
    pieces = ["a", "b", "7", ".", ",", "-", "&amp;", "<skipped>", "\t", "\xa0", *" " * 6]

    def lines(count):
        return ["".join(generator.choices(pieces, k=generator.randint(0, 25))) for _ in range(count)]

    for _ in range(30):
        references, hypotheses = [f"a{line}" for line in lines(generator.randint(1, 3))], lines(20)
        hypotheses += references
        expected = [sacrebleu.sentence_bleu(line, references, tokenize=tokenizer) for line in hypotheses]
        found = Scorer([references], tokenizer).metric("bleu").statistics(0, hypotheses)
        assert found.tolist() == [[*score.counts, *score.totals, score.ref_len] for score in expected]
    assert Scorer([[""]], tokenizer).metric("bleu").statistics(0, []).shape == (0, 9)


def test_a_blank_second_reference_is_no_reference():
    reference, hypothesis = "one two three four five six seven eight nine ten", ["one two three four"]
    alone, with_blank = (Scorer([row], "13a").scores(hypothesis) for row in ([reference], [reference, " "]))
    assert with_blank == alone
    assert alone.bleu == pytest.approx(100 * np.exp(1 - 10 / 4))


@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_short_segments_still_give_tuning_a_slope(name):
    metric = Scorer([["a b"]], "none").metric(name)
    right, half, wrong = metric.smoothed(metric.statistics(0, ["a b", "a c", "c d"]))
    assert right > half > wrong > 0


def test_an_unknown_tokenizer_is_refused():
    with pytest.raises(InputError, match="Choose from"):
        Scorer([["a"]], "flores200")


@pytest.mark.parametrize(("name", "word_order"), [("chrf", 0), ("chrf++", 2)])
def test_chrf_from_summed_statistics_is_sacrebleus(name, word_order):
    generator = random.Random(3)

    def lines(count):
        return ["a" + "".join(generator.choices("abä猫.(  ", k=generator.randint(0, 14))) for _ in range(count)]

    for size in (1, 1, 1, 2, 5, 40):
        hypotheses, references = [line[1:] for line in lines(size)], [lines(size), lines(size)]
        expected = sacrebleu.corpus_chrf(hypotheses, references, word_order=word_order).score
        scorer = Scorer(list(zip(*references, strict=True)), "13a")
        statistics = sum(scorer.metric(name).statistics(number, [line]) for number, line in enumerate(hypotheses))
        assert scorer.metric(name).exact(statistics)[0] == pytest.approx(expected)
        assert scorer.scores(hypotheses).named("test/")[f"test/{name}"] == expected
