"""Which kind each value is. A library's kinds are loaded when one of its values first appears."""

import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from grader.wire import arrays, classes, randomness, values
from grader.wire.handles import Handles
from grader.wire.kinds import Fixed, Frozen, Shared

Kind = Frozen | Fixed | Shared

HANDLES = Handles()
LIBRARIES = {"torch": ("tensors", "modules", "graphs"), "pandas": ("tables",), "scipy": ("sparse",)}


@cache
def _code(name: str) -> Any:
    return SourceFileLoader(name, str(Path(__file__).with_name(f"{name}.py"))).get_code(name)


def _module(name: str) -> Any:
    """Imported from code that was read beforehand, because a confined worker may not read our files."""
    if (module := sys.modules.get(f"grader.wire.{name}")) is None:
        exec(_code(name), vars(module := ModuleType(f"grader.wire.{name}")))
        sys.modules[module.__name__] = module
    return module


class Types:
    def __init__(self, with_torch: bool) -> None:
        self.torch: Any = None
        self.graphs: Any = None
        self.module: Any = None  # torch.nn.Module
        self.generators = randomness.global_generators()
        self._by_name: dict[str, Kind] = {}
        self._by_type: dict[type, Kind] = {}
        self._loaded: set[str] = set()
        self._add([HANDLES, *values.KINDS, *arrays.KINDS, *randomness.KINDS, *classes.KINDS])
        for names in LIBRARIES.values():
            for name in names:
                _code(name)
        if with_torch:
            self.load("torch")

    def _add(self, kinds: list[Any]) -> None:
        self._by_name |= {kind.name: kind for kind in kinds}
        self._by_type |= {cls: kind for kind in kinds for cls in kind.types}

    def load(self, library: str) -> None:
        if library not in self._loaded:
            for name in LIBRARIES[library]:
                self._add(getattr(_module(name), "KINDS", []))
            self._loaded.add(library)
            if library == "torch":
                self.torch, self.graphs = sys.modules["torch"], _module("graphs").Graphs
                self.module = self.torch.nn.Module
                self.generators |= _module("tensors").GLOBAL_GENERATORS

    def named(self, name: str) -> Any:
        if name not in self._by_name:
            self.load(name.partition(".")[0])
        return self._by_name[name]

    def of(self, value: Any) -> Any:
        """None if it is of no kind: then it crosses as a handle, or not at all."""
        if kind := self._by_type.get(cls := type(value)):
            return kind
        if id(value) in classes.HARMLESS_IDS:
            return classes.BY_NAME
        if issubclass(cls, type):
            if issubclass(value, BaseException):
                return classes.EXCEPTION_CLASSES
            return classes.TUPLE_CLASSES if classes.fields_of(value) else None
        if issubclass(cls, BaseException):
            return classes.EXCEPTIONS
        base = self.value_base(cls)
        if base is cls or base is np.dtype or base and base is self.module:
            return self._by_type.get(base)
        return classes.NAMED_TUPLES if classes.fields_of(cls) else None

    def value_base(self, cls: type) -> type | None:
        """The nearest of its classes that crosses as a value or a twin."""
        for base in cls.__mro__:
            if str(base.__module__).startswith(("torch", "pandas", "scipy.sparse")):
                with suppress(KeyError):  # such as torchvision
                    self.load(base.__module__.partition(".")[0])
            if base in self._by_type or base in (float, bytes):
                return base
        return None
