"""The limits of the index of phrases that a report can search."""

import json

import pytest

from induce.report import phrase_index
from induce.report.phrase_index import LabelledContext, PhraseIndex


def test_a_full_index_drops_contexts_before_it_drops_phrases(monkeypatch):
    monkeypatch.setattr(phrase_index, "_PHRASE_BYTES", 500)
    monkeypatch.setattr(phrase_index, "_CONTEXT_BYTES", 100)
    rows = (
        LabelledContext(f"é{phrase}", label, count + 0.25, context, count)
        for phrase in range(1000)
        for label, count in (("X1", 2e6), ("X2", 1.5))
        for context in ("shared", f"own {phrase}")
    )
    index = PhraseIndex.of(rows)
    assert index.entries[1] == ["é1", ["X1", 2e6, 0, 2_000_000, 2, 2_000_000], ["X2", 1.75, 0, 1.5, 2, 1.5]]
    assert index.entries[-1][1:] == [["X1", 2e6], ["X2", 1.75]] and index.contexts[:3] == ["shared", "own 0", "own 1"]
    stored = json.dumps([index.entries, index.contexts], ensure_ascii=False, separators=(",", ":"))
    assert len(stored.encode()) == pytest.approx(600, abs=50)
