"""What the server says of how a translation was made."""

import json
import re

import pytest

from induce.cli.server.differences import differences
from induce.cli.server.phrase_pairs import phrase_pairs
from induce.cli.server.queues import Queue
from induce.cli.server.service import Service
from induce.cli.server.translating import Question, answers
from induce.run.config.commands import ServeConfig
from tests.localise.server.clients import completed


@pytest.mark.parametrize(
    ("tree", "links", "pairs"),
    [
        ("(X:0-3 ne (X:1-2 va) pas)", [(), (), ()], [({0, 2}, {0, 2}), ({1}, {1})]),
        ("(X:2-3 ne va) (X:0-2 pas)", [(), (), ()], [({0, 1}, {2}), ({2}, {0, 1})]),
        ("(X:0-3 ne va pas)", [(), (1,), (2,)], [({0}, set()), ({1}, {0, 1}), ({2}, {2})]),
    ],
    ids=["a rule with a nonterminal", "reordered phrases", "one node with a word alignment"],
)
def test_phrase_pairs_follow_the_derivation_or_else_the_alignment(tree, links, pairs):
    found = phrase_pairs(["does", "go", "not"], ["ne", "va", "pas"], tuple(links), tree)
    assert [(pair.source, pair.target) for pair in found] == pairs


@pytest.mark.parametrize(
    ("entry", "text", "marked"),
    [
        ("Open the  file %s.", "open a file %d.", (["the  ", "%s"], ["a ", "%d"])),
        ("打开文件", "关闭文件", (["打开"], ["关闭"])),
    ],
)
def test_the_words_that_differ_are_marked_and_no_character_is_lost(entry, text, marked):
    sides = differences(entry, text).values()
    assert tuple([each["text"] for each in side if not each["same"]] for side in sides) == marked
    assert ["".join(each["text"] for each in side) for side in sides] == [entry, text]


@pytest.mark.slow
@pytest.mark.parametrize("system", ["system=scfg", "system=phrase", "system=statistical_ebmt"])
def test_each_source_word_is_in_one_phrase_as_the_user_wrote_it(trained, tmp_path, system):
    (tmp_path / "terms.tsv").write_text("en\tfr\npie chart\tdiagramme en secteurs\n")
    service = Service(ServeConfig(str(trained(system)), glossary=str(tmp_path / "terms.tsv")))
    sentences = "open the pie chart in `a b` here. Print the <b>zyx</b> (red) file!"
    texts = [sentences, "{n, plural, other {Save # files}}", "%s"]
    found = completed(answers(Queue(lambda step: step(service)), Question(0, 0, True, False), texts))
    assert [len(answer["segments"]) for answer in found] == [2, 1, 0]
    assert {"word": "zyx", "reason": "unknown"} in found[0]["flags"]
    for segment in (segment for answer in found for segment in answer["segments"]):
        for side in ("source", "target"):
            shown, whole = " ".join(phrase[side] for phrase in segment["phrases"]), re.sub("</?b>", "", segment[side])
            assert sorted(re.findall(r"[^\s…]", shown.lower())) == sorted(re.findall(r"\S", whole.lower()))
    assert not re.search(r"\{_|[￭⇣]|-LRB-", json.dumps([answer["segments"] for answer in found], ensure_ascii=False))
