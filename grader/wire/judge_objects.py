"""What a worker gets of the judge's objects: a real copy of a library's, and only a handle on an author's."""

import io
import pickle
from collections.abc import Callable, Collection, Iterator, Mapping
from types import MethodType, ModuleType
from typing import Any

from grader.wire.handles import stands_in
from grader.wire.inexact import Inexact
from grader.wire.kinds import Data, Parts, Shared
from grader.wire.origins import NAMED, is_authored, module_of, package_of

COPIED = {"numpy", "torch", "scipy", "pandas", "sklearn", "pytz", "dateutil"}
COPIED |= {"collections", "datetime", "decimal", "fractions", "math", "_operator", "pathlib", "re", "array"}
ATOMS = {str, bytes, bool, int, float, type(None), tuple}
SCALARS = {str, bool, int, float, type(None)}
MODULE_STATE = ("training", "_parameters", "_buffers", "_modules")  # which a module's twin keeps in step
LEARNT = ("state", "param_groups", "last_epoch", "_step_count", "_last_lr", "best", "num_bad_epochs")
# Of the attributes that the test's author did not write, these show nothing and reach nothing.
NAMES = {"__name__", "__qualname__", "__doc__"}
OF_FILES = {
    "read",
    "readline",
    "readlines",
    "write",
    "writelines",
    "flush",
    "seek",
    "tell",
    "close",
    "closed",
}
OF_GENERATORS = {"send", "close"}
OF_MODULES = {"forward", "register_forward_hook", "register_forward_pre_hook", "register_full_backward_hook"}


def _is_module(value: Any) -> bool:
    return not issubclass(type(value), type) and hasattr(type(value), "register_forward_hook")


def layer_settings(layer: Any, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the twin of one of torch's own layers keeps in step too, such as a dropout's `p`."""
    if not type(layer).__module__.startswith("torch.nn.modules."):
        return {}
    public = (name for name in attributes if name[0] != "_" and not hasattr(type(layer), name))
    return {
        name: attributes[name] for name in public if name != "training" and type(attributes[name]) in SCALARS
    }


def _is_spy(attribute: tuple[str, Any]) -> bool:
    name, item = attribute
    is_replaced = name in ("step", "zero_grad") and (is_authored(item) or package_of(item) == "unittest")
    return is_replaced or name.endswith("_hooks") and bool(item)


def is_copied(value: Any) -> bool:
    # An iterator is used up in one place, and a hook on a module must fire where the test can see it.
    if isinstance(value, Iterator | MethodType | ModuleType):
        return False
    if _is_module(value) and (value._forward_hooks or value._forward_pre_hooks):
        return False
    if _learnt(value) and any(map(_is_spy, vars(value).items())):  # an optimiser's pickle would drop it
        return False
    return package_of(value) in COPIED or package_of(value) == "builtins" and isinstance(value, NAMED)


def _pickle(value: Any, persistent_id: Callable[[Any], int | None]) -> bytes:
    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return None if type(part) in ATOMS or part is value else persistent_id(part)

    Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


def dump(value: Any, crosses_apart: Callable[[Any], bool]) -> tuple[bytes, list[Any]] | None:
    """A pickle, and the parts that it leaves out because they cross in their own way."""
    parts: list[Any] = []
    learnt = {id(part) for part in _learnt(value).values()}

    def leave_out(part: Any) -> int | None:
        is_apart = id(part) in learnt or crosses_apart(part) or is_authored(part) or type(part) is MethodType
        if not is_apart and not _learnt(part):
            return None
        parts.append(part)
        return len(parts) - 1

    try:
        return _pickle(value, leave_out), parts
    except Exception:
        return None


def _learnt(value: Any) -> dict[str, Any]:
    if not module_of(value).startswith("torch.optim") or issubclass(type(value), NAMED):
        return {}
    return {name: vars(value)[name] for name in LEARNT if name in vars(value)}


class Copies(Shared):
    """Only what an optimiser or a scheduler learns is kept in step. Any other change is refused."""

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [*(learnt := _learnt(value))], [*learnt.values()]

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        vars(value).update(zip(_learnt(value), parts, strict=True))


def load(data: bytes, parts: list[Any]) -> Any:
    """Only a worker does this."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return parts[index]

    return Unpickler(io.BytesIO(data)).load()


def fingerprint(value: Any, apart: Collection[int]) -> bytes | None:
    """It changes when a copied object does, except in the parts with these ids."""
    if _is_module(value) or _learnt(value):
        state = value.__getstate__() if hasattr(value, "__getstate__") else vars(value)
        in_step = {*MODULE_STATE, *LEARNT, *layer_settings(value, state)}
        value = [(name, item) for name, item in state.items() if name not in in_step]
        value = [(name, item) for name, item in value if not isinstance(item, dict | set) or item]
    try:
        return _pickle(value, lambda part: id(part) if id(part) in apart or stands_in(part) else None)
    except Exception:
        return None


def attribute(value: Any, name: str) -> Any:
    """What the author put there, and so never a frame, a function's globals or a library's internals."""
    owners = (value if isinstance(value, type) else type(value)).__mro__
    owner = next((owner for owner in owners if name in vars(owner)), None)
    is_public = not name.startswith("_") and not isinstance(value, ModuleType)
    is_own = is_authored(owner) if owner else not isinstance(value, type)
    if is_public and is_own or name in NAMES or name in _harmless(value):
        return getattr(value, name)
    if not hasattr(value, name):
        raise AttributeError(f"{type(value).__name__!r} object has no attribute {name!r}")
    if name in ("__dict__", "__annotations__", "__type_params__") and not getattr(value, name):
        return type(getattr(value, name))()  # `functools.wraps` reads these
    raise Inexact(f"the code reads `{name}` of the test's {type(value).__name__}")


def _harmless(value: Any) -> Collection[str]:
    if isinstance(value, io.IOBase):
        return OF_FILES
    if isinstance(value, Iterator):
        return OF_GENERATORS
    return OF_MODULES if _is_module(value) else ()
