"""The `plugins` key: importing the user's own parts. Only the user names code; a run folder never does."""

import importlib
import importlib.util
import sys
from pathlib import Path

import cloudpickle

from induce.errors import InputError
from induce.run.config.checks import as_paths
from induce.run.config.user_code import forget_edited, modules_of


def load_plugins(plugins: object) -> None:
    """Import a module or a Python file, or each of a list. A file becomes the module of its stem.

    One that this process has imported before is imported again if it, or a module of the user's in it, has been edited.
    """
    forget_edited()
    for name in as_paths("plugins", plugins):
        if name.endswith(".py"):
            _import_file(Path(name).expanduser())
        else:
            _import_module(name)
    for name in plugin_modules(plugins):
        modules_of(name)  # which notes the code as it is now


def plugin_modules(plugins: object) -> list[str]:
    """Return the names of the modules that `load_plugins` imports."""
    return [Path(name).stem if name.endswith(".py") else name for name in as_paths("plugins", plugins)]


def _import_module(name: str) -> None:
    problem = InputError(f"plugins names {name}, which is neither a .py file nor a module that Python can find")
    if not all(map(str.isidentifier, name.split("."))):
        raise problem
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise problem from None
        raise  # the plug-in is there, and lacks something that it imports


def _import_file(path: Path) -> None:
    name = path.stem
    if not path.is_file():
        raise InputError(f"plugins names {path}, and there is no such file")
    if not name.isidentifier():
        raise InputError(f"plugins names {path}, but {name} cannot be the name of a module. Rename the file")
    other = sys.modules[name].__spec__ if name in sys.modules else importlib.util.find_spec(name)
    if other and other.origin and Path(other.origin).resolve() != path.resolve():
        raise InputError(f"plugins names {path}, but there is another module called {name}. Rename the file")
    if not (name in sys.modules and other and other.origin):
        spec = importlib.util.spec_from_file_location(name, path.resolve())
        assert spec and spec.loader
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    # A worker process could not import the file by its name, so its classes travel whole.
    cloudpickle.register_pickle_by_value(sys.modules[name])
