"""The fields that `induce.translate` writes for a derivation."""

from induce.decode.search import Sources
from induce.formats.alignments.pharaoh import format_alignment


def derivation_fields(source: list[str], tree: str, sources: Sources) -> list[str]:
    """Return the source tokens, the tree and the word alignment of a translation."""
    links = sorted((at, target) for target, own in enumerate(sources) for at in own)
    return [" ".join(token.replace(" ", "␣") for token in source), f"(S {tree})", format_alignment(links)]
