"""Which training pairs made a translation."""

from dataclasses import dataclass

from induce.formats.cdec.derivations import Node, parse_nodes
from induce.systems.phrasal import PhrasalSystem


@dataclass(frozen=True)
class Fragment:
    """One piece of a translation, with a training pair that has it."""

    memory: str
    source: str  # tokens
    target: str
    example: int | None = None  # the number of a training pair, from 1
    example_source: str | None = None
    example_target: str | None = None


def fragments_of(tree: str, tokens: list[str], system: PhrasalSystem) -> list[Fragment]:
    """Return the fragments of a derivation, in the order of the translation."""
    fragments = []
    for node in parse_nodes(tree):
        assert isinstance(node, Node)
        source, target = " ".join(tokens[node.start : node.end]), " ".join(map(str, node.parts))
        if node.example is None:
            fragments.append(Fragment(node.label, source, target))
            continue
        sides = zip((system.tokenizers.source, system.tokenizers.target), system.example(node.example), strict=True)
        lines = [tokenizer.line(words) if tokenizer else " ".join(words) for tokenizer, words in sides]
        fragments.append(Fragment(node.label, source, target, node.example + 1, *lines))
    return fragments
