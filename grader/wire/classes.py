"""Exceptions and named tuples, which cross with their classes, and the classes that cross by name."""

import builtins
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np

from grader.wire.arrays import SCALARS
from grader.wire.handles import SPECIAL
from grader.wire.inexact import Inexact
from grader.wire.kinds import Data, Fixed, Frozen, Parts, Peer, require
from grader.wire.origins import is_authored, loaded_class, name_of

MAX_TEXT = 2000
BUILT_IN = (bool, int, float, complex, str, bytes, tuple, list, dict, set, frozenset, type(None), object)
UFUNCS = [value for value in vars(np).values() if isinstance(value, np.ufunc)]
# Calling these can do no harm, so the judge may take a worker's word for them.
HARMLESS = {repr(value): value for value in (*BUILT_IN, *SCALARS, *UFUNCS)}
HARMLESS_IDS = set(map(id, HARMLESS.values()))


def clean(text: Any) -> str:
    """A lone surrogate could be neither stored nor printed."""
    return str(text).encode(errors="replace").decode()


def _own_names(cls: type) -> list[str]:
    return [name for name in vars(cls) if not name.startswith("__") or name == "__init__" or name in SPECIAL]


def _refusing(link: Peer, cls: str, name: str) -> property:
    return property(lambda _: link.refuse(f"`{name}` of the class {cls} is used on the other side"))


def _may_be_raised(cls: Any) -> bool:
    """Nothing that a worker names may stop a test run, as KeyboardInterrupt would."""
    return isinstance(cls, type) and (issubclass(cls, Exception) or cls in (SystemExit, BaseException))


class ExceptionClasses(Fixed):
    """The same class where this side has it, or else one with the same name and bases."""

    name = "exception class"

    def describe(self, value: Any, link: Peer) -> tuple[Data, Parts]:
        bases = [base for base in value.__bases__ if issubclass(base, BaseException)]
        is_built_in = getattr(builtins, value.__name__, None) is value and _may_be_raised(value)
        return [
            *name_of(value),
            _own_names(value) if is_authored(value) else [],
        ], () if is_built_in else bases

    def create(self, data: Data, parts: Parts, link: Peer) -> Any:
        module, name, own = data
        if _may_be_raised(found := loaded_class(module, name)):
            return found
        require(parts and all(map(_may_be_raised, parts)) or all(hasattr(p, "_original") for p in parts))
        name = name.rpartition(".")[2][:100]
        # The text comes with each exception, and pytest reads attributes of its own.
        kept = {key for key in own if key == "__init__" or not key.startswith("_")} - {
            "args",
            "msg",
            "frames",
        }
        body = {key: _refusing(link, name, key) for key in kept if not hasattr(BaseException, key)}
        if "__init__" in kept:
            body["__init__"] = _refusing(link, name, "__init__")
        return type(name, tuple(parts) or (BaseException,), body | {"_original": True, "__module__": module})


class Exceptions(Fixed):
    name = "exception"

    def describe(self, value: Any, link: Peer) -> tuple[Data, Parts]:
        if link.is_judge and (isinstance(value, AssertionError) or not isinstance(value, Exception)):
            return ["", []], (type(value), (), None)  # a failed check's message may hold the expected value
        text = ""
        with suppress(Exception):
            text = clean(value)
        args = value.__reduce__()[1] if isinstance(value, OSError) else value.args
        own = (
            {}
            if link.is_judge
            else {k: v for k, v in vars(value).items() if k not in ("frames", "is_remote")}
        )
        cause = None if link.is_judge or value.__cause__ is value else value.__cause__
        return [text, list(own)], (type(value), args, cause, *own.values())

    def create(self, data: Data, parts: Parts, link: Peer) -> Any:
        (text, names), (cls, args, cause, *own) = data, parts
        require(_may_be_raised(cls) or isinstance(cls, type) and vars(cls).get("_original") is True)
        require(isinstance(text, str) and type(args) is tuple)
        pairs = zip(names, own, strict=True)
        attributes = {k: v for k, v in pairs if not hasattr(BaseException, k) and not k.startswith("__")}
        error = _without_init(cls, args, attributes)
        if not _reads_as(error, text):  # its class words the message in a way of its own
            worded = type(cls.__name__, (cls,), {"__str__": lambda _: text, "__module__": cls.__module__})
            error = _without_init(worded, args, attributes)
        vars(error)["is_remote"] = True
        error.__cause__ = cause
        return error


def _reads_as(error: BaseException, text: str) -> bool:
    try:
        return str(error) == text
    except Exception:
        return False


def _without_init(
    cls: type[BaseException], args: tuple[Any, ...], attributes: dict[str, Any]
) -> BaseException:
    """Only built-in code runs."""
    base: Any = next(
        base for base in cls.__mro__ if base.__module__ == "builtins" and "_original" not in vars(base)
    )
    error = base.__new__(cls, *args)
    with suppress(TypeError):
        base.__init__(error, *args)
    vars(error).update(attributes)
    return error


def fields_of(cls: type) -> tuple[str, ...] | None:
    """None unless it is a named tuple, whether written in Python or in C."""
    if not issubclass(cls, tuple):
        return None
    return getattr(cls, "_fields", None) or getattr(cls, "__match_args__", None)


class TupleClasses(Fixed):
    """The same class where this side has it, or else one with the same name and fields."""

    name = "named tuple class"

    def describe(self, value: Any, link: Peer) -> tuple[Data, Parts]:
        own = {name for base in value.__mro__ if is_authored(base) for name in _own_names(base)}
        if changed := own & SPECIAL - {"__repr__"}:
            raise Inexact(f"the named tuple {value.__name__} has its own `{min(changed)}`")
        defaults = getattr(value, "_field_defaults", {})
        return [*name_of(value), fields_of(value), sorted(own), list(defaults)], list(defaults.values())

    def create(self, data: Data, parts: Parts, link: Peer) -> Any:
        module, name, fields, own, optional = data
        if (found := loaded_class(module, name)) and fields_of(found) == tuple(fields):
            require(all("__eq__" not in vars(base) for base in found.__mro__ if base not in tuple.__mro__))
            return found
        require(all(field.isidentifier() and not field.startswith("__") for field in fields))
        name, defaults = name.rpartition(".")[2][:100], dict(zip(optional, parts, strict=True))
        body = {key: _refusing(link, name, key) for key in own if not key.startswith("_")}
        body |= {field: property(itemgetter(position)) for position, field in enumerate(fields)}
        shape = {"_fields": tuple(fields), "__match_args__": tuple(fields), "_field_defaults": defaults}
        return type(name, (_NamedTuple,), body | shape | {"_wire_link": link})


class _NamedTuple(tuple[Any, ...]):
    """`collections.namedtuple` would evaluate the names that a worker sent."""

    _original = True
    _fields: tuple[str, ...]
    _wire_link: Peer

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return cls._wire_link.ask("call", cls, args, tuple(kwargs.items()))

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def _replace(self, /, **changes: Any) -> Any:
        return type(self)(**self._asdict() | changes)

    def __reduce__(self) -> Any:
        return _named_tuple, (type(self), (), *self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self._asdict().items())})"


def _named_tuple(cls: Any, extra: Any, *items: Any) -> Any:
    require(isinstance(cls, type) and len(fields_of(cls) or ()) == len(items))
    value = cls(items) if hasattr(cls, "n_sequence_fields") else tuple.__new__(cls, items)
    for name, item in extra:  # SciPy's results hold more than they unpack to
        require(not name.startswith("__") and not callable(getattr(cls, name, None)))
        vars(value)[name] = item
    return value


def _split_named_tuple(value: Any) -> Parts:
    return type(value), tuple(getattr(value, "__dict__", {}).items()), *value


NAMED_TUPLES = Frozen("named tuple", (), _split_named_tuple, _named_tuple)
BY_NAME = Frozen("by name", (), lambda value: (repr(value),), HARMLESS.__getitem__)
EXCEPTION_CLASSES, EXCEPTIONS, TUPLE_CLASSES = ExceptionClasses(), Exceptions(), TupleClasses()
KINDS = [NAMED_TUPLES, BY_NAME, EXCEPTION_CLASSES, EXCEPTIONS, TUPLE_CLASSES]
