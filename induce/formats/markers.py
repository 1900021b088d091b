"""Marker lists in YAML: `TAG: word word ...`, or a list of words after each tag."""

from pathlib import Path

import yaml

from induce.errors import InputError, excerpt
from induce.formats.text import END_MARK, read_records, write_lines

_EDGE = "edge"  # the only key that is not a tag
_EXAMPLE = "Write a tag and its words on each line, as in DET: a an the"


def read_marker_lists(path: Path) -> tuple[list[tuple[str, list[str]]], bool]:
    """Return each tag with its marker words, and whether the markers end their chunks (`edge: last`)."""
    text = "\n".join(line.replace("\t", " ") for line in read_records(path))
    try:
        # Loading would turn `no` and `on` into booleans, and drop a repeated tag. Composing does neither.
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError.at(path, mark.line + 1 if mark else 1, f"this is not YAML. {_EXAMPLE}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path} holds no markers. {_EXAMPLE}")
    lists, closing = [], False
    for key, value in root.value:
        is_list = isinstance(value, yaml.SequenceNode)
        items = value.value if is_list else [value]
        if not all(isinstance(node, yaml.ScalarNode) for node in (key, *items)) or not key.value.strip():
            raise InputError.at(path, key.start_mark.line + 1, f"expected a tag and words. {_EXAMPLE}")
        words = [item.value for item in items] if is_list else value.value.replace(",", " ").split()
        if key.value.casefold() != _EDGE:
            lists.append((key.value, words))
        elif words in (["first"], ["last"]):
            closing = words == ["last"]
        else:
            found = excerpt(" ".join(words))
            raise InputError.at(path, key.start_mark.line + 1, f"{_EDGE} is {found}. It must be first or last")
    return lists, closing


def write_marker_lists(path: Path, tags: dict[str, str], closing: bool) -> None:
    """Write a marker file that `read_marker_lists` can read. `tags` maps each marker word to its tag."""
    lists: dict[str, object] = {_EDGE: "last" if closing else "first"}
    lists |= {tag: [word for word in tags if tags[word] == tag] for tag in tags.values()}
    text = yaml.safe_dump(lists, allow_unicode=True, sort_keys=False, default_flow_style=None, width=120)
    write_lines(path, [text + END_MARK])
