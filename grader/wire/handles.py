"""Stand-ins for objects that stay on the other side of the wire.

A handle has the special methods of its original and no others, and forwards them. In the judge it never
forwards an operator with one of the test's values: `result == expected` would hand over the answer.
"""

import re
import types
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn

from grader.wire.kinds import Data, Fixed, Parts, Peer
from grader.wire.origins import loaded_class, name_of

Frames = tuple[tuple[str, int, str], ...]  # (origin, line, definition) in the student's code, outermost first


def _special(words: str) -> set[str]:
    return {f"__{word}__" for word in words.split()}


ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
OPERATORS = _special("eq ne lt le gt ge contains")
OPERATORS |= {f"__{side}{word}__" for word in ARITHMETIC.split() for side in ("", "r", "i")}
FORWARDED = _special("bool len str repr format bytes hash int float complex index round floor ceil trunc")
FORWARDED |= _special("neg pos abs invert iter next reversed getitem setitem delitem call enter exit array")
REFUSED = _special("array_ufunc array_function torch_function fspath await aiter anext aenter buffer")
SPECIAL = OPERATORS | FORWARDED | REFUSED
# Any other such attribute is refused: `__array_interface__`, for one, names an address in the judge.
READABLE = _special(
    "name qualname doc dict slots mro wrapped self func defaults kwdefaults init code members"
)
READABLE |= _special(
    "annotations abstractmethods array_priority sklearn_is_fitted sklearn_clone sklearn_tags"
)
# Operators under another name, and the file that `inspect.getsource` would read in the judge.
UNREADABLE = {
    "equals",
    "equal",
    "eq",
    "allclose",
    "isclose",
    "compare",
    "issubset",
    "issuperset",
    "co_filename",
}
BUILT_IN = {cls.__name__: cls for cls in vars(types).values() if isinstance(cls, type)}


class Remote:
    """An object behind a handle. Each class of original has a subclass, with its special methods."""

    __slots__ = ("_wire", "_first_hash", "__weakref__")
    _wire: Peer
    _first_hash: int
    _ancestry: tuple[tuple[str, str], ...] = ()  # the names of the original's classes

    def __getattr__(self, name: str) -> Any:
        link = self._wire
        is_special = name.startswith("__") and name.endswith("__")
        if is_special and not link.can_ask:
            raise AttributeError(name)
        found = link.ask("getattr", self, name)
        if link.is_judge and (name not in READABLE if is_special else name in UNREADABLE):
            link.refuse(f"the test uses `{name}` of an object of the class {type(self).__name__}")
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        self._wire.ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._wire.ask("delattr", self, name)

    def __dir__(self) -> list[str]:
        return self._wire.ask("dir", self)

    def __copy__(self) -> Any:
        return self._wire.ask("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return self._wire.ask("deepcopy", self)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        self._wire.refuse(f"an object of the class {type(self).__name__} is pickled on the other side")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`: a class with those of the original's bases that this side knows."""
        return _likeness_of(self._wire, self._ancestry) or type(self)


class RemoteClass(Remote):
    __slots__ = ()

    @property
    def __bases__(self) -> tuple[Any, ...]:
        """For `issubclass`."""
        bases = self._wire.ask("bases", self)
        return tuple(loaded_class(*names[0]) and _likeness_of(self._wire, names) or b for b, names in bases)

    def __instancecheck__(self, value: Any) -> bool:
        if stands_in(value) or getattr(type(value), "_original", None) is not None:
            return bool(self._wire.ask("isinstance", value, self))
        if type(self).__name__ != "type":  # an abstract class or a protocol may claim any value
            self._wire.refuse("`isinstance` is asked about a class and a value of different sides")
        return False

    def __subclasscheck__(self, cls: Any) -> bool:
        if not stands_in(cls):
            self._wire.refuse("`issubclass` is asked about classes of different sides")
        return bool(self._wire.ask("issubclass", cls, self))

    def __mro_entries__(self, bases: Any) -> NoReturn:
        self._wire.refuse(f"the class {self.__name__} is subclassed on the other side")


def stands_in(value: Any) -> bool:
    """Whether it is a handle, or the shell of a module."""
    return issubclass(type(value), Remote) or hasattr(type(value), "_wire")


def ancestry(cls: type) -> tuple[tuple[str, str], ...]:
    return tuple(map(name_of, cls.__mro__))


def _likeness_of(link: Peer, names: tuple[tuple[str, str], ...]) -> type | None:
    """Never the class itself, since a test could call that with whatever the worker chose."""
    found = (
        module == "builtins" and BUILT_IN.get(name) or loaded_class(module, name) for module, name in names
    )
    known = tuple(cls for cls in found if cls and cls is not object)
    name = names[0][1].rpartition(".")[2]
    if any(map(link.is_value_type, known)):
        link.refuse(f"the class {name} extends a type that crosses as a value")
    return _likeness(name, known) if known else None


@lru_cache(1024)
def _likeness(name: str, bases: tuple[type, ...]) -> type:
    def never(cls: type, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{name} can be made only by the student's code")

    nearest = [base for base in bases if not any(base in other.__mro__[1:] for other in bases)]
    try:
        return types.new_class(name, tuple(nearest), {}, lambda body: body.update(__new__=never))
    except Exception:  # functions and generators have no subclasses
        return nearest[0]


def special_method(name: str) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        link = self._wire
        if name in REFUSED:
            link.refuse(f"`{name}` of the class {type(self).__name__} is used on the other side")
        if name in OPERATORS and link.is_judge and not all(map(stands_in, args)):
            link.refuse(
                f"`{name}` of the class {type(self).__name__} would be given one of the test's values"
            )
        return link.ask("special", self, name, args, tuple(kwargs.items()))

    return method


def _call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    return self._wire.ask("call", self, args, tuple(kwargs.items()))


def _repr(self: Any) -> str:
    if not self._wire.can_ask:
        return Remote.__repr__(self)
    # An address would make the messages of two like failures differ.
    return re.sub(r" at 0x[0-9a-fA-F]+>", ">", special_method("__repr__")(self))


def _hash(self: Any) -> int:
    """Dicts are filled while a message is being read, when nothing can be asked."""
    return special_method("__hash__")(self) if self._wire.can_ask else self._first_hash


def _equal(self: Any, other: Any) -> Any:
    return special_method("__eq__")(self, other) if self._wire.can_ask else self is other


def _exit(self: Any, cls: Any, error: Any, traceback: Any) -> bool:
    is_swallowed = bool(special_method("__exit__")(self, cls, error, None))
    is_a_check = isinstance(error, AssertionError) or not isinstance(error, Exception | None)
    if is_swallowed and is_a_check and self._wire.is_judge:
        self._wire.refuse(f"a context manager of the class {type(self).__name__} hides a failed check")
    return is_swallowed


def _bind(self: Any, instance: Any, owner: Any = None) -> Any:
    return self if instance is None else types.MethodType(self, instance)


METHODS: dict[str, Any] = {name: special_method(name) for name in SPECIAL}
METHODS |= {"__call__": _call, "__repr__": _repr, "__hash__": _hash, "__eq__": _equal, "__exit__": _exit}


def special_names(cls: type, known: type = object) -> tuple[list[str], list[str]]:
    """The special methods that it has beyond those of `known`, and those that it has set to None."""
    own: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if base not in known.__mro__:
            own |= {name: vars(base)[name] for name in SPECIAL.intersection(vars(base))}
    unset = sorted(name for name in own if own[name] is None and name not in REFUSED)
    return sorted(own.keys() - unset), unset


@lru_cache(1024)
def _describe_class(cls: Any) -> Data:
    return [cls.__name__, *special_names(cls), ancestry(cls)]


@lru_cache(1024)
def _handle_class(name: str, has: tuple[str, ...], unset: tuple[str, ...], names: Any) -> type[Remote]:
    body = {"__hash__": object.__hash__} | {key: METHODS[key] for key in has}
    body |= dict.fromkeys(SPECIAL.intersection(unset))
    body |= {"__slots__": (), "_ancestry": names, "__doc__": property(lambda h: h.__getattr__("__doc__"))}
    body["__module__"] = names[0][0] if names else __name__
    if names[:1] == (name_of(types.FunctionType),):
        body["__get__"] = _bind
    return type(name, (RemoteClass if name_of(type) in names else Remote,), body)


class Handles(Fixed):
    name = "handle"

    def describe(self, value: Any, link: Peer) -> tuple[Data, Parts]:
        cls: Any = type(value)
        description, first_hash = _describe_class(cls), 0
        if "__hash__" in description[1]:
            with suppress(Exception):
                first_hash = hash(value)
        return [*description, first_hash], ()

    def create(self, data: Data, parts: Parts, link: Peer) -> Any:
        name, has, unset, classes, first_hash = data
        names = tuple((str(module), str(cls)) for module, cls in classes[:100])
        handle = object.__new__(_handle_class(name[:100], tuple(has), tuple(unset), names))
        object.__setattr__(handle, "_wire", link)
        object.__setattr__(handle, "_first_hash", int(first_hash))
        return handle
