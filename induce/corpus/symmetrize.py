"""One set of links from those of the two directions."""

from collections.abc import Iterable

from induce.formats.links import Link

_NEIGHBOURS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


def grow_diag_final_and(forward: Iterable[Link], backward: Iterable[Link]) -> list[Link]:
    """Start from the links that both have. Grow by adjacent links of either that reach an unlinked word,
    and end with those that join two unlinked words. Both arguments are source-target."""
    first, second = set(forward), set(backward)
    links = first & second
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.add((i, j))
        sources.add(i)
        targets.add(j)

    candidates = sorted(first ^ second)
    size = -1
    while size < len(links):
        size = len(links)
        for i, j in candidates:
            if (i not in sources or j not in targets) and any((i + a, j + b) in links for a, b in _NEIGHBOURS):
                add(i, j)
    for i, j in sorted(first - links) + sorted(second - links):
        if i not in sources and j not in targets:
            add(i, j)
    return sorted(links)
