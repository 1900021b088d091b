"""The meanings of the labels in a derivation."""

from induce.grammar.phrase_table import KINDS
from induce.report.derivation_labels import ENTRY_MEANINGS, rule_meanings


def test_each_kind_of_entry_has_a_meaning():
    assert ENTRY_MEANINGS.keys() == {*KINDS, "transformer"}  # whose translations may be pooled with a table's


def test_x_has_each_meaning_that_the_runs_labels_give_it():
    many = [f"X{number}" for number in range(129)]
    assert "no syntactic category" in rule_meanings(["NP", "X"], is_soft=False)["X"]
    assert "all labels but the 127 most frequent" in rule_meanings(many, is_soft=True)["X"]
    assert "also" not in rule_meanings(many, is_soft=False)["X"] + rule_meanings(many[1:], is_soft=True)["X"]
