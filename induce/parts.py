"""The base class of fitted components, which a run stores as plain arrays and loads again by name.

A stored part names its kind, never a module. A kind is known once its class has been imported, so opening a run
imports nothing that the folder asks for.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np

from induce.arrays import Arrays
from induce.errors import InputError, excerpt

KIND = "kind"  # the name of the stored array that holds a part's kind


class Part:
    """A fitted component that a run stores: a labeller, a decoder feature, a reranking model or a tokenizer.

    A dataclass whose fields are arrays, numbers, strings or lists of strings is stored with no further code.
    Any other part overrides `to_arrays` and `from_arrays`.

    Attributes:
        role: The name of a family of parts in error messages. Each interface, such as `Labeller`, sets it.
        kind: The name that configs and run folders know a part by. It defaults to the name of the class.
    """

    role: ClassVar[str]
    kind: ClassVar[str]
    _kinds: ClassVar[dict[str, Any]]  # the classes of one role

    def __init_subclass__(cls) -> None:
        if "role" in vars(cls):
            cls._kinds = {}
            return
        cls.kind = vars(cls).get("kind", cls.__name__)
        other = cls._kinds.get(cls.kind, cls)
        if other.__module__ != cls.__module__:
            raise InputError(f"{other.__module__} and {cls.__module__} both have a {cls.role} {cls.kind}. Rename one")
        cls._kinds[cls.kind] = cls

    @classmethod
    def of_kind(cls, kind: str) -> type[Self]:
        """Return the subclass of this interface that has the given kind. Raise `InputError` if none is imported."""
        if kind not in cls._kinds:
            raise InputError(
                f"the {cls.role} {excerpt(kind)} is missing. Choose from: {', '.join(sorted(cls._kinds)) or 'none'}; "
                "or name the module or file that defines it, with plugins=FILE"
            )
        found: type[Self] = cls._kinds[kind]
        return found

    def save(self) -> Arrays:
        """Return the arrays of `to_arrays`, and one more that names the part's kind."""
        arrays = {name: np.asarray(value) for name, value in self.to_arrays().items()}
        for name, array in arrays.items():
            if array.dtype.hasobject or name == KIND:
                raise InputError(
                    f"the {self.role} {self.kind} cannot store {name!r}. Make to_arrays give arrays of numbers or "
                    f"strings, none of them named {KIND!r}"
                )
        return arrays | {KIND: np.array(self.kind)}

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        """Rebuild a part of any kind from the arrays that `save` returned."""
        own = dict(arrays)
        return cls.of_kind(str(own.pop(KIND))).from_arrays(own)

    def to_arrays(self) -> Arrays:
        """Return the fitted state as named arrays. By default these are the dataclass fields, or the attributes."""
        part: Any = self
        names = [field.name for field in fields(part)] if hasattr(part, "__dataclass_fields__") else vars(part)
        return {name: np.asarray(getattr(part, name)) for name in names}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a part from the arrays of `to_arrays`. By default they are the constructor's keyword arguments."""
        return cls(**{name: _plain(array) for name, array in arrays.items()})


def _plain(array: Any) -> Any:
    """Convert a scalar or an array of strings to Python objects. Numeric arrays stay as they are."""
    return array.tolist() if array.ndim == 0 or array.dtype.kind == "U" else array


def check_options(key: str, function: Callable[..., object], arguments: int, options: Mapping[str, Any]) -> None:
    """Raise `InputError` unless `function` can be called with `arguments` positional arguments and `options`."""
    try:
        inspect.signature(function).bind(*[None] * arguments, **options)
    except TypeError as error:
        raise InputError(f"{key} does not fit {function.__qualname__}, which {error}") from None


def check_parts(interface: Any, section: str, kinds: Sequence[str], options: Mapping[str, Any]) -> None:
    """Raise `InputError` for an unknown kind of part, or for options that its `fit` method does not accept."""
    for kind in dict.fromkeys([*kinds, *options]):
        own = options.get(kind, {})
        if not isinstance(own, Mapping):
            raise InputError(f"{section}.options.{kind} must hold keys, as in +{section}.options.{kind}.KEY=VALUE")
        check_options(f"{section}.options.{kind}", interface.of_kind(kind).fit, 1, own)
