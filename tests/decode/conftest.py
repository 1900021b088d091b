import pytest

from induce.grammar.text_format import read_grammar


@pytest.fixture
def grammar_of(tmp_path):
    def read(lines):
        (tmp_path / "grammar").write_text("\n".join(lines), encoding="utf-8")
        return read_grammar(tmp_path / "grammar")

    return read
