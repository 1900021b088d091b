"""What a report shows of a PCFG: example trees, a summary of each symbol, and sampled sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from induce.arrays import Floats
from induce.cluster.pcfg.parser import Parser
from induce.corpus.occurrences import label_name
from induce.formats.treebanks.trees import Tree, is_punctuation_tag
from induce.metrics.brackets import Brackets

_CHILDREN, _PHRASES, _WORDS = 3, 6, 10  # shown for one symbol
_LONGEST_PHRASE = 8  # tokens
_LEAST_PROBABILITY = 0.05  # of a child that is shown after the likeliest


@dataclass(frozen=True)
class Node:
    """A node of a tree that is drawn. A preterminal has a word, and any other node has children."""

    label: str
    word: str = ""
    children: list["Node"] = field(default_factory=list)
    is_shared: bool | None = None  # whether the other tree has its bracket; None if it is not scored


@dataclass(frozen=True)
class Example:
    """A sentence's induced tree, and its gold tree if it has one. Each is the list of its topmost nodes."""

    induced: list[Node]
    gold: list[Node] | None = None
    f1: float | None = None

    @classmethod
    def of(cls, induced: Tree, gold: Tree | None) -> "Example":
        if not gold:
            return cls(_nodes(induced, {}))
        brackets = Brackets.of(gold, induced)
        shared = {span: span in brackets.gold for span in brackets.proposed}
        shared |= {span: span in brackets.proposed for span in brackets.gold}
        places = [0]  # the number of scored words before each leaf
        for tag in gold.tags:
            places.append(places[-1] + (not is_punctuation_tag(tag)))
        spans = induced.categories | gold.categories
        verdicts = {(start, end): shared.get((places[start], places[end])) for start, end in spans}
        return cls(_nodes(induced, verdicts), _nodes(gold, verdicts), brackets.f1)


@dataclass(frozen=True)
class Symbol:
    """A nonterminal or a preterminal, as it is used in some parsed sentences."""

    label: str
    share: float  # of the phrases, or for a preterminal of the tokens
    yields: list[str]  # its commonest phrases or words
    left: list[tuple[str, float]]  # its likeliest children, with their probabilities
    right: list[tuple[str, float]]


@dataclass(frozen=True)
class GrammarView:
    """The content of trees.json."""

    examples: list[Example]
    nonterminals: list[Symbol]  # those that the parsed sentences use, the commonest first
    preterminals: list[Symbol]
    sizes: tuple[int, int]  # the numbers of all nonterminals and preterminals
    parsed: int  # sentences
    samples: list[str]

    @classmethod
    def of(cls, parser: Parser, parsed: list[Tree], examples: list[Example], samples: Iterable[Tree]) -> "GrammarView":
        """Summarise a grammar by its trees of some training sentences."""
        uses, yields = Counter[str](), defaultdict[str, Counter[str]](Counter)
        for tree in parsed:
            for (start, end), label in tree.categories.items():
                uses[label] += 1
                if end - start <= _LONGEST_PHRASE:
                    yields[label][" ".join(tree.leaves[start:end])] += 1

        def described(numbers: range, most: int) -> list[Symbol]:
            total, symbols = sum(uses[label_name(number)] for number in numbers), []
            for number in numbers:
                if uses[label := label_name(number)]:
                    commonest = [text for text, _ in yields[label].most_common(most)]
                    left, right = (
                        _likeliest(side[number : number + 1].ravel()) for side in (parser.left, parser.right)
                    )
                    symbols.append(Symbol(label, uses[label] / total, commonest, left, right))
            return sorted(symbols, key=lambda symbol: -symbol.share)

        size, every = len(parser.left), len(parser.root)
        nonterminals, preterminals = described(range(size), _PHRASES), described(range(size, every), _WORDS)
        sentences = [" ".join(tree.leaves) for tree in samples]
        return cls(examples, nonterminals, preterminals, (size, every - size), len(parsed), sentences)


def _likeliest(probabilities: Floats) -> list[tuple[str, float]]:
    """Return the likeliest symbols of a distribution over children. That of a preterminal is empty."""
    ranked = [(label_name(child), float(probabilities[child])) for child in (-probabilities).argsort()[:_CHILDREN]]
    return ranked[:1] + [pair for pair in ranked[1:] if pair[1] >= _LEAST_PROBABILITY]


def _nodes(tree: Tree, verdicts: dict[tuple[int, int], bool | None]) -> list[Node]:
    """Nest a tree's constituents from the narrowest up, and return the nodes that have no parent."""
    tops = {start: Node(tag, word) for start, (tag, word) in enumerate(zip(tree.tags, tree.leaves, strict=True))}
    for start, end in sorted(tree.categories, key=lambda span: span[1] - span[0]):
        if end - start > 1:
            children = [tops.pop(at) for at in range(start, end) if at in tops]
            tops[start] = Node(tree.categories[start, end], "", children, verdicts.get((start, end)))
    return [tops[start] for start in sorted(tops)]
