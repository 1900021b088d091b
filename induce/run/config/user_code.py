"""Finding the user's own modules that a plug-in is made of, and noticing when one has been edited."""

import ast
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from itertools import accumulate
from pathlib import Path

_IMPORTERS = ("import_module", "importlib.import_module", "__import__")


@dataclass(frozen=True)
class Module:
    """One of the user's modules, as it was when it was imported."""

    path: Path
    checksum: str
    may_patch: bool  # whether it imports the internals of induce, or assigns to a member of something that it imports


_imported: dict[str, dict[str, Module]] = {}  # what `modules_of` has found in this process


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def modules_of(root: str) -> dict[str, Module]:
    """Return an imported module and all the user's modules that it imports, even indirectly or within a function.

    Modules of induce, of Python and of installed libraries are left out, unless they are in the root's own package.
    """
    if root not in _imported:
        found, seen, pending = dict[str, Module](), set[str](), [root]
        while pending:
            for name in accumulate(pending.pop().split("."), "{}.{}".format):  # its packages are imported first
                if name not in seen and (spec := _users_spec(name, root)):
                    path = Path(spec.origin or "")
                    tree = _parsed(path)
                    pending += (imports := list(_imports(tree, spec.parent or "")))
                    found[name] = Module(path, file_checksum(path), _may_patch(tree, imports))
                seen.add(name)
        _imported[root] = found
    return _imported[root]


def forget_edited() -> None:
    """Drop the modules of each plug-in that has been edited since it was imported, so that it is imported afresh."""
    for root, modules in list(_imported.items()):
        if any(not each.path.is_file() or file_checksum(each.path) != each.checksum for each in modules.values()):
            for name, module in _imported.pop(root).items():
                sys.modules.pop(name, None)
                package, _, own = name.rpartition(".")
                if package in sys.modules:  # `from package import own` looks there first
                    vars(sys.modules[package]).pop(own, None)
                with suppress(OSError):  # Python trusts its bytecode if the source has the same size and second
                    Path(importlib.util.cache_from_source(str(module.path))).unlink()
            importlib.invalidate_caches()


def _users_spec(name: str, root: str) -> ModuleSpec | None:
    """Return the spec of a module if it is a file of the user's."""
    package = name.partition(".")[0]
    spec = None if package in ("induce", "__main__") else _spec(name)
    if not (spec and spec.origin and Path(spec.origin).is_file()):
        return None
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    is_installed = any(Path(spec.origin).resolve().is_relative_to(Path(each).resolve()) for each in libraries)
    return spec if package == root.partition(".")[0] or not is_installed else None


def _spec(name: str) -> ModuleSpec | None:
    """Find a module without importing it or its packages."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    if "." not in name:
        return importlib.util.find_spec(name) if name else None
    package, _, own = name.rpartition(".")
    folders = (parent := _spec(package)) and parent.submodule_search_locations
    if not (spec := PathFinder.find_spec(own, list(folders)) if folders else None):
        return None
    if spec.submodule_search_locations is not None and not spec.origin:  # a package with no __init__.py
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(Path(folder, own)) for folder in folders or ()]
    spec.name = name
    return spec


def _parsed(path: Path) -> ast.Module:
    """Return a module's syntax tree. That of a compiled module, or of one that Python cannot import, is empty."""
    with suppress(SyntaxError, ValueError):
        return ast.parse(path.read_bytes() if path.suffix == ".py" else "")
    return ast.parse("")


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Yield the full name of each thing that a module of `package` imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in _IMPORTERS:
            yield from (str(first.value) for first in node.args[:1] if isinstance(first, ast.Constant))


def _may_patch(tree: ast.Module, imports: list[str]) -> bool:
    """Return whether a module may change what the code of induce or of a library does."""
    if any(f"{name}.".startswith("induce.") and not f"{name}.".startswith("induce.api.") for name in imports):
        return True
    nodes = list(ast.walk(tree))
    bound = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    changed = [node.value for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "setattr")
    changed += [first for call in calls for first in call.args[:1]]
    return any(ast.unparse(each).partition(".")[0] in bound for each in changed)
