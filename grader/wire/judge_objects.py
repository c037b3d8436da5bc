"""What a worker gets of the judge's objects: a real copy of a library's, and only a handle on an author's."""

import io
import pickle
import sys
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

LIBRARIES = {"numpy", "torch", "scipy", "pandas", "sklearn"}
LIBRARIES |= {"collections", "datetime", "decimal", "fractions", "math", "_operator", "pathlib"}
ATOMS = {str, bool, int, float, type(None), tuple}
NAMED = (type, FunctionType, BuiltinFunctionType)


def _package(value: Any) -> str:
    return str((value if isinstance(value, NAMED) else type(value)).__module__).partition(".")[0]


def _is_authored(value: Any) -> bool:
    return (package := _package(value)) not in LIBRARIES and package not in sys.stdlib_module_names


def is_copied(value: Any) -> bool:
    # An iterator is used up in one place, and a hook on a module must fire where the test can see it.
    if isinstance(value, Iterator | MethodType):
        return False
    if _package(value) == "torch" and not isinstance(value, type) and hasattr(value, "_forward_hooks"):
        return not (value._forward_hooks or value._forward_pre_hooks or "_ask" in vars(value))
    return _package(value) in LIBRARIES or (_package(value) == "builtins" and isinstance(value, NAMED))


def dump(value: Any, is_shared: Callable[[Any], bool]) -> tuple[bytes, list[Any]]:
    """A pickle, and the parts that it leaves out because they cross in their own way."""
    parts: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if type(part) in ATOMS or part is value:
                return None
            if not (is_shared(part) or _is_authored(part) or isinstance(part, MethodType)):
                return None
            parts.append(part)
            return len(parts) - 1

    Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue(), parts


def load(data: bytes, parts: list[Any]) -> Any:
    """Only a worker does this."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return parts[index]

    return Unpickler(io.BytesIO(data)).load()


def public_attribute(value: Any, name: str) -> Any:
    """What the author put there, and so never a frame, a function's globals or a library's internals."""
    if not name.startswith("_") and not isinstance(value, ModuleType | FunctionType):
        owners = (value if isinstance(value, type) else type(value)).__mro__
        is_own = not isinstance(value, type) and name in getattr(value, "__dict__", ())
        if is_own or any(name in vars(owner) and _is_authored(owner) for owner in owners):
            return getattr(value, name)
    raise AttributeError(f"{type(value).__name__!r} object has no attribute {name!r}")
