"""A user's glossary, memory and corrections lose nothing in silence."""

import pytest

from induce.corpus.text.tokenizers import Tokenizers
from induce.errors import InputError
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.corrections import CorrectionsFile
from induce.formats.bilingual.reader import read_bilingual
from induce.formats.catalogues.filling import Message
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.user_files import UserFiles, open_glossary, open_memory

PAIRS = [("en", "fr"), ("English", "French"), ("source", "target"), ("A\nb", 'C\r\n\t"d"'), ('"A\tb', "c:\\n")]


def memory_of(path):
    return open_memory(None, CorpusStatistics(None, Tokenizers()), UserFiles(memory=[str(path)]))


@pytest.mark.parametrize("first", PAIRS, ids=str)
@pytest.mark.parametrize(
    "before", ["", "Tea\tThé\n", '"Tea"\t"Thé"', "fr\ten\nThé\tTea\n", "src_lang\ttgt_lang\tsource\ttarget\n"]
)
def test_corrections_are_read_again_as_they_were_given(tmp_path, before, first):
    (path := tmp_path / "m.tsv").write_text(before, "utf-8")
    for pair in (first, *PAIRS):
        CorrectionsFile(path, [("en", "fr")]).add(("en", "fr"), *pair)
    read, wanted = read_bilingual(path, Columns("en", "fr")), [*[("Tea", "Thé")] * ("Tea" in before), first, *PAIRS]
    assert [source.split() for source in read.sources] == [source.split() for source, _ in wanted]
    assert [read.layouts.get(row, target) for row, target in enumerate(read.targets)] == [pair[1] for pair in wanted]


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


@pytest.mark.parametrize(("header", "chosen"), [("", [3, 2]), ("key\tafter\tbefore\n", ["before", "after"])])
def test_a_correction_goes_into_the_columns_that_the_user_has_named(tmp_path, header, chosen):
    (path := tmp_path / "m.tsv").write_text(f"{header}7\tThé\tTea\n", "utf-8")
    CorrectionsFile(path, [("en", "fr")], chosen).add(("en", "fr"), "Milk", "Lait")
    read = read_bilingual(path, Columns("en", "fr", chosen))
    assert (read.sources, read.targets) == (["Tea", "Milk"], ["Thé", "Lait"])
