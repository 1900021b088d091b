"""A synthetic corpus with exact word alignments and trees, sampled from a small synchronous grammar.

The target is a fragment of English. The source is an invented language (code `xx`) that puts verbs last,
adjectives after nouns and relation words after their phrases, marks objects with an unaligned particle, and
has no indefinite article. English `deal`, `watch` and `book` are both nouns and verbs; source `miru` is
`watch` or `see`, and `tal` is the noun `light` or the adjective `bright`.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from induce.formats.alignments.pharaoh import format_alignment

SIZES = {"train": 1500, "dev": 60, "test": 60}

# A tag's words, each as English:source. Earlier words are drawn more often.
_WORDS = {
    "DT": "the:ka this:sho that:ane every:mol",
    "PRP": "we:nim they:osh you:tev",
    "NN": "cat:nyu dog:wof deal:pakt book:lib watch:tik child:pim teacher:sen farmer:agro light:tal "
    "house:dom river:flu garden:hort letter:epi market:merk bird:avi song:kan boat:nav friend:ami",
    "JJ": "small:mik old:vet bright:tal red:rub quiet:sil good:bon strange:xen",
    "VB": "see:miru like:suki deal:kubar book:yoyak watch:miru find:mitsu help:tasu follow:otte sell:uru",
    "MD": "will:ra can:eru must:nak",
    "IN": "in:de near:soba with:tomo behind:ura",
    "RB": "today:kyo often:yok again:mata",
    ".": ".:.",
}
# For each category: weight, English children, and the source order, as indices of those children or as particles.
_RULES: dict[str, list[tuple[int, str, tuple[int | str, ...]]]] = {
    "S": [(1, "NP VP .", (0, 1, 2))],
    "NP": [
        (8, "DT NN", (1, 0)),
        (4, "DT JJ NN", (2, 1, 0)),
        (3, "a NN", (1,)),
        (4, "PRP", (0,)),
        (1, "DT NN PP", (2, 1, 0)),
    ],
    "VP": [(3, "MD VP+", (1, 0)), (1, "MD not VP+", (2, 0, 1))],
    "VP+": [(5, "VB NP", (1, "o", 0)), (2, "VB NP PP", (2, 1, "o", 0)), (2, "VB NP RB", (2, 1, "o", 0))],
    "PP": [(1, "IN NP", (1, 0))],
}
_FIXED_WORDS = {"a": ("DT", "a", ""), "not": ("RB", "not", "nai")}


@dataclass(frozen=True)
class SamplePair:
    """A sentence pair of the sample corpus with its Pharaoh alignment and target tree, each as a line of text."""

    source: str
    target: str
    links: str
    tree: str


@cache
def sample_corpus() -> Mapping[str, Sequence[SamplePair]]:
    """Return the train, dev and test pairs, which are the same on every call. No source sentence occurs twice."""
    generator = random.Random(0)
    pairs: dict[str, SamplePair] = {}
    while len(pairs) < sum(SIZES.values()):
        target: list[str] = []
        tree, source = _expand("S", target, generator)
        links = [(index, linked) for index, (_, linked) in enumerate(source) if linked is not None]
        text = " ".join(word for word, _ in source)
        pairs[text] = SamplePair(text, " ".join(target), format_alignment(links), f"(ROOT {tree})")
    drawn = list(pairs.values())
    generator.shuffle(drawn)
    return {part: tuple(drawn.pop() for _ in range(size)) for part, size in SIZES.items()}


def _expand(symbol: str, target: list[str], generator: random.Random) -> tuple[str, list[tuple[str, int | None]]]:
    """Sample a derivation of a symbol, and append its English words to `target`.

    Return its tree, and its source words, each with the target position that it is aligned to or None.
    """
    if symbol in _RULES:
        rules = _RULES[symbol]
        [(_, children, order)] = generator.choices(rules, [weight for weight, _, _ in rules])
        trees, parts = zip(*[_expand(child, target, generator) for child in children.split()], strict=True)
        source = [word for item in order for word in (parts[item] if isinstance(item, int) else [(item, None)])]
        return f"({symbol.rstrip('+')} {' '.join(trees)})", source
    if symbol in _FIXED_WORDS:
        symbol, english, foreign = _FIXED_WORDS[symbol]
    else:
        entries = _WORDS[symbol].split()
        [entry] = generator.choices(entries, [1 / (rank + 3) for rank in range(len(entries))])
        english, foreign = entry.split(":")
    target.append(english)
    return f"({symbol} {english})", [(foreign, len(target) - 1)] if foreign else []
