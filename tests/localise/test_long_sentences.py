"""A message's endless sentences are cut into segments, and nothing of the text is lost."""

import pytest

from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.decode.search import MAX_PIECE
from induce.formats.catalogues.filling import Message
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.segmenter import Segmenter

ENGLISH, CHINESE = WordTokenizer("en"), WordTokenizer("zh", unspaced=True)


def split(text, source=ENGLISH, target=ENGLISH, safeguards=True):
    tokenizers = Tokenizers("13a", source, target)
    return Segmenter(tokenizers, CorpusStatistics(None, tokenizers) if safeguards else None).split(Message(text))


@pytest.mark.parametrize("safeguards", [True, False])
@pytest.mark.parametrize("frame", ["{}", "a\n{}\nb", "{{n, plural, other {{{}}}}}"])
@pytest.mark.parametrize("words", ["open the file ", "open %(name)s now ", "pay 1,500.5 now ", "run `a b` now "])
def test_an_endless_sentence_is_cut_at_spaces(words, frame, safeguards):
    layout = split(text := frame.format((words * 150).strip()), safeguards=safeguards)
    assert max(len(segment.tokens) for segment in layout.segments()) <= MAX_PIECE
    assert layout.source() == text


def test_a_cut_follows_a_comma_if_there_is_one_and_a_long_sentence_stays_whole():
    clause = "open the file " * 20 + "now"
    assert [each.text for each in split(", ".join([clause] * 4)).segments()] == [f"{clause},"] * 3 + [clause]
    assert len(list(split(", ".join([clause] * 3)).segments())) == 1


@pytest.mark.parametrize(("target", "space"), [(ENGLISH, " "), (CHINESE, "")])
@pytest.mark.parametrize("text", ["打开文件。保存文件。关闭文件。", "打开文件" * 70])
def test_segments_that_touch_gain_a_space_if_the_target_is_written_with_spaces(text, target, space):
    layout = split(text, CHINESE, target)
    assert layout.filled(dict.fromkeys(layout.segments(), "X")) == space.join("XXX")
