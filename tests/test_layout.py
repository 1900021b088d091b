"""The layout that docs/development.md describes."""

import ast
import re
from functools import cache
from pathlib import Path

from induce.systems.by_name import SYSTEMS

ROOT = Path(__file__).resolve().parents[1]
ENTRY_POINTS = {"train", "translate", "label", "parse", "evaluate", "compare", "serve", "__main__"}

# A package imports only from those on earlier lines.
LAYERS = [
    {"__init__", "errors", "arrays", "progress", "jit", "collector", "memory", "precision"},
    {"parts", "spill"},
    {"piecewise"},
    {"formats"},
    {"run"},
    {"corpus"},
    {"metrics"},
    {"graph"},
    {"cluster"},
    {"grammar"},
    {"decode"},
    {"scorers"},
    {"systems"},
    {"localise"},
    {"report"},
    {"pipeline"},
    {"api", "cli"},
    ENTRY_POINTS,
]
LEVEL = {package: level for level, packages in enumerate(LAYERS) for package in packages}


@cache
def modules():
    return {path.relative_to(ROOT / "induce"): ast.parse(path.read_bytes()) for path in ROOT.glob("induce/**/*.py")}


def package_of(path):
    """A package's `__main__` is an entry point, and no part of the package."""
    return "__main__" if path.stem == "__main__" else path.parts[0].removesuffix(".py")


def imports(tree):
    """Those inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_run_one_way():
    assert set(map(package_of, modules())) == LEVEL.keys()
    upward = [
        f"{path} imports {'.'.join(name)}"
        for path, tree in modules().items()
        for name in imports(tree)
        if name[0] == "induce" and name[1:2] not in ([], [package_of(path)])
        if LEVEL[name[1]] >= LEVEL[package_of(path)]
    ]
    assert not upward


def test_only_the_commands_know_hydra():
    knowing = {
        package_of(path)
        for path, tree in modules().items()
        for name in imports(tree)
        if name[0] in ("hydra", "omegaconf")
    }
    assert "cli" in knowing and knowing <= ENTRY_POINTS | {"cli"}


def test_no_private_name_of_a_library_or_of_another_module_is_imported():
    private = [name for tree in modules().values() for name in imports(tree) if any(re.match("_[^_]", p) for p in name)]
    assert not private


def test_no_code_asks_for_the_name_of_a_system():
    comparisons = (node for tree in modules().values() for node in ast.walk(tree) if isinstance(node, ast.Compare))
    for text in map(ast.unparse, comparisons):
        assert not ("system" in text and any(repr(name) in text for name in SYSTEMS)), text


def test_the_docs_list_the_packages_in_this_order():
    listed = re.findall(r"^\| `(\w+)/`", (ROOT / "docs/development.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert set(listed) == {path.parts[0] for path in modules() if len(path.parts) > 1}
    assert listed == sorted(listed, key=LEVEL.get)
