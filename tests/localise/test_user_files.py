"""A user's glossary, memory and corrections lose nothing in silence."""

import pytest

from induce.corpus.text.tokenizers import Tokenizers
from induce.errors import InputError
from induce.formats.catalogues.filling import Message
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.user_files import UserFiles, open_glossary, open_memory


def memory_of(path):
    return open_memory(None, CorpusStatistics(None, Tokenizers()), UserFiles(memory=[str(path)]))


def test_an_empty_target_column_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("source,target,note\ntable,,a noun\nfile,,\n")
    with pytest.raises(InputError, match=r"glossary: the target column of .*a\.csv is empty"):
        open_glossary(None, Tokenizers(), UserFiles([str(tmp_path / "a.csv")]))
    with pytest.raises(InputError, match="memory: the target column"):
        memory_of(tmp_path / "a.csv")


def test_an_entry_with_a_broken_placeholder_is_named_and_not_used(tmp_path, caplog):
    (tmp_path / "m.tsv").write_text("source\ttarget\nHi %(name)s\tSalut %(nom)s\nBye %s\tAdieu␊%s\n", "utf-8")
    memory = memory_of(tmp_path / "m.tsv")
    assert (
        not memory.exact_match(Message("Hi %(name)s")) and memory.exact_match(Message("Bye %s")).target == "Adieu\n%s"
    )
    assert "m.tsv: the entry for 'Hi %(name)s' is not used, since its target lacks %(name)s" in caplog.text


def test_a_placeholder_cannot_forge_a_line_of_the_log(tmp_path, caplog):
    (tmp_path / "m.tsv").write_text("source\ttarget\nHi\tSalut {a\x1b[2K\u2028ERROR}\n", "utf-8")
    memory_of(tmp_path / "m.tsv")
    assert [each for each in caplog.messages if each.isprintable() and each.endswith(r"adds {a\x1b[2K\u2028ERROR}")]
