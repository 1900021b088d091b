"""Symmetrisation: one word alignment from several, such as those of the two directions."""

from collections import Counter
from collections.abc import Iterable, Sequence

from induce.formats.alignments.pharaoh import Link

_NEIGHBOURS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_CANDIDATE = 0.3  # the share of the alignments that must contain a link for it to be a candidate


def grow_diag_final_and(forward: Iterable[Link], backward: Iterable[Link]) -> list[Link]:
    """Symmetrise two alignments by grow-diag-final-and (Koehn and others, 2005). Both hold (source, target) links."""
    first, second = set(forward), set(backward)
    return _grow(first & second, sorted(first ^ second), sorted(first - second) + sorted(second - first))


def by_vote(alignments: Sequence[Iterable[Link]]) -> list[Link]:
    """Combine any number of alignments: start from the majority's links, and grow-diag-final-and in order of votes."""
    votes = Counter(link for links in alignments for link in links)
    sure = {link for link, count in votes.items() if 2 * count > len(alignments)}
    likely = [link for link in votes.keys() - sure if votes[link] >= _CANDIDATE * len(alignments)]
    likely.sort(key=lambda link: (-votes[link], link))
    return _grow(sure, likely, likely)


def align_every_word(links: list[Link], sources: int, targets: int) -> list[Link]:
    """Align each unaligned word like its nearest aligned neighbour, so that the whole pair is a tight phrase pair."""
    links = links or [(0, 0)]
    added = {(i, min(links, key=lambda link: abs(link[0] - i))[1]) for i in set(range(sources)) - {i for i, _ in links}}
    added |= {
        (min(links, key=lambda link: abs(link[1] - j))[0], j) for j in set(range(targets)) - {j for _, j in links}
    }
    return sorted({*links, *added})


def _grow(links: set[Link], candidates: list[Link], last_candidates: list[Link]) -> list[Link]:
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.add((i, j))
        sources.add(i)
        targets.add(j)

    # grow-diag: add candidates that neighbour a link and reach an unaligned word, until none is left.
    size = -1
    while size < len(links):
        size = len(links)
        for i, j in candidates:
            if (i not in sources or j not in targets) and any((i + a, j + b) in links for a, b in _NEIGHBOURS):
                add(i, j)

    # final-and: add those that join two unaligned words.
    for i, j in last_candidates:
        if i not in sources and j not in targets:
            add(i, j)
    return sorted(links)
