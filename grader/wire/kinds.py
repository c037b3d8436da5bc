"""The three ways in which a type crosses the wire. The judge builds these from a worker's bytes."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, Protocol

MAX_ELEMENTS = 2**24

Data = list[Any]  # plain MessagePack
Parts = Sequence[Any]  # other values, which cross in their turn


class Peer(Protocol):
    """The link, as a stand-in for an object on the other side sees it."""

    is_judge: bool

    @property
    def can_ask(self) -> bool: ...

    def ask(self, operation: str, *args: Any) -> Any: ...

    def refuse(self, reason: str) -> NoReturn: ...

    def is_value_type(self, cls: type) -> bool: ...


class Frozen(NamedTuple):
    """An immutable type: it crosses as a copy, made from its parts."""

    name: str
    types: tuple[type, ...]
    split: Callable[[Any], Parts]
    join: Callable[..., Any]
    split_in_judge: Callable[[Any], Parts] | None = None  # where `split` would show a worker too much


class Fixed:
    """It is described once, and keeps its identity until the test ends: a handle, a class or an exception."""

    name: str
    types: tuple[type, ...] = ()

    def describe(self, value: Any, link: Peer) -> tuple[Data, Parts]:
        raise NotImplementedError

    def create(self, data: Data, parts: Parts, link: Peer) -> Any:
        raise NotImplementedError


class Shared:
    """A mutable type: both sides hold a twin, and each message carries what has changed in it."""

    name: str
    types: tuple[type, ...]

    def read(self, value: Any) -> tuple[Data, Parts]:
        raise NotImplementedError

    def create(self, data: Data, parts: Parts) -> Any:
        raise NotImplementedError

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        """As far as it can. The twin is read again afterwards, and refused if it differs."""

    def stamp(self, value: Any) -> Any:
        """Whatever else counts as a change, though it is not sent."""

    def weakly(self, value: Any) -> Callable[[], Any] | None:
        """A weak reference, or None if the twin must be kept though nothing here refers to it."""
        return weakref.ref(value) if type(value).__weakrefoffset__ else None


class Container(Shared):
    """It is made empty and then written, because it may be among its own parts."""

    def empty(self, data: Data, link: Peer) -> Any:
        return self.types[0]()


def require(condition: Any) -> None:
    if not condition:
        raise ValueError("malformed value")
