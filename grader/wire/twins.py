"""The table of one test's twins: what has changed in them, and which can be forgotten."""

import gc
import hashlib
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import is_
from typing import Any

import msgspec

from grader.wire import judge_objects
from grader.wire.inexact import Inexact
from grader.wire.kinds import Data, Parts, Shared
from grader.wire.memory import Layout, Regions, Strided

# A large array is remembered by its hash, and so is never held twice.
summary = msgspec.msgpack.Encoder(enc_hook=lambda bulk: hashlib.sha256(bulk.memory).digest()).encode

FEW_CONTAINERS = 16


@dataclass(slots=True, eq=False)
class Twin:
    key: int
    value: Any
    kind: Shared
    # As the other side last saw it:
    summary: bytes = b""
    parts: Parts = ()
    stamp: Any = None
    # For an array:
    is_view: bool = False  # of another twin, on both sides
    is_packed: bool = False  # one side has it without its gaps, so positions in it do not carry over
    tangled: set[int] = field(default_factory=set)  # the twins whose memory it shares on this side only
    # For a copy of a library's object:
    apart: dict[int, Any] | None = None
    fingerprint: bytes | None = None

    def note(self, data: Data, parts: Parts) -> None:
        self.summary, self.parts, self.stamp = summary(data), parts, self.kind.stamp(self.value)

    def differs(self, data: Data, parts: Parts) -> bool:
        return (
            len(parts) != len(self.parts)
            or not all(map(is_, parts, self.parts))
            or summary(data) != self.summary
            or self.kind.stamp(self.value) != self.stamp
        )

    def watch_copy(self, apart: Parts) -> None:
        self.apart = {id(part): part for part in apart}
        self.fingerprint = judge_objects.fingerprint(self.value, self.apart)


class Twins:
    """Every twin is read for every message, so those that one side no longer uses must leave the table."""

    def __init__(self, keys: dict[int, Any], collection_seconds: float) -> None:
        self.table: dict[int, Twin] = {}
        self.regions = Regions()
        self._keys = keys  # by id, shared with the codec
        self._collection_seconds = collection_seconds
        self._reading_seconds = 0.0  # since lists and dicts were last let go

    def add(self, key: int, value: Any, kind: Shared) -> Twin:
        twin = self.table[key] = Twin(key, value, kind)
        self._keys[id(value)] = key
        return twin

    def locate(self, twin: Twin, layout: Layout | None) -> None:
        self.regions.remove(twin.key)
        if layout:
            self.regions.add(twin.key, layout)

    def forget(self, key: int) -> None:
        twin = self.table.pop(key)
        self.regions.remove(key)
        del self._keys[id(twin.value)]
        if type(twin.value) in (list, dict):
            self._reading_seconds = 0

    def changes(self) -> list[tuple[Twin, Data, Parts]]:
        started, found = time.perf_counter(), []
        for twin in self.table.values():
            if (
                twin.apart is not None
                and judge_objects.fingerprint(twin.value, twin.apart) != twin.fingerprint
            ):
                raise Inexact(f"a change to the test's {type(twin.value).__name__} cannot be sent across")
            if twin.differs(*(state := twin.kind.read(twin.value))):
                found.append((twin, *state))
        self._reading_seconds += time.perf_counter() - started
        return found

    def release(self) -> list[int]:
        """Forget the twins that nothing else on this side uses, and return their keys."""
        unused: list[int] = []
        for twin in list(self.table.values()):
            if (reference := self._weaken(twin)) and not self._restore(twin, reference()):
                unused.append(twin.key)
        # Collecting garbage is worth its cost once reading has cost as much.
        if self._reading_seconds > self._collection_seconds and threading.active_count() == 1:
            unused += self._collect()
        return unused

    def _weaken(self, twin: Twin) -> Callable[[], Any] | None:
        reference = twin.kind.weakly(twin.value)
        if reference and twin.is_view:  # its parent's twin covers its memory
            reference = weakref.ref(twin.value)
        if reference:
            del self._keys[id(twin.value)]
            twin.value = None
        return reference

    def _restore(self, twin: Twin, value: Any) -> bool:
        if value is None:
            del self.table[twin.key]
            self.regions.remove(twin.key)
            twin.parts, twin.apart = (), None
            return False
        twin.value, self._keys[id(value)] = value, twin.key
        return True

    def _collect(self) -> list[int]:
        self._reading_seconds = 0
        if len(self.table) < FEW_CONTAINERS:
            return []
        started = time.perf_counter()
        references = list(self._weaken_all())
        gc.collect()
        unused = [twin.key for twin, reference in references if not self._restore(twin, reference())]
        for twin, _ in references:
            if twin.value is not None:
                twin.parts = twin.kind.read(twin.value)[1]
        spent = time.perf_counter() - started
        self._collection_seconds = spent if unused else max(spent, 2 * self._collection_seconds)
        return unused

    def _weaken_all(self) -> Iterator[tuple[Twin, Callable[[], Any]]]:
        for twin in list(self.table.values()):
            if (reference := self._weaken(twin)) is None and isinstance(twin.value, list | dict):
                reference = _Tether.tie(twin.value)
                del self._keys[id(twin.value)]
                twin.value = None
            if reference:
                twin.parts = ()
                yield twin, reference

    def layout(self, twin: Twin) -> Layout | None:
        return twin.kind.layout(twin.value) if isinstance(twin.kind, Strided) else None


class _Tether:
    """A weak reference to a list or dict, which Python does not offer.

    The two hold each other during one collection, so the tether survives it only if the container does.
    """

    def __init__(self, container: Any) -> None:
        self.container, self.was_empty = container, not container
        if self.was_empty:
            container.append(None) if isinstance(container, list) else container.setdefault(None)
        # It takes an item's place, since a new key could upset a loop over the dict.
        self.position = 0 if isinstance(container, list) else next(iter(container))
        self.displaced, container[self.position] = container[self.position], self

    @classmethod
    def tie(cls, container: Any) -> Callable[[], Any]:
        reference = weakref.ref(cls(container))
        return lambda: tether.untie() if (tether := reference()) else None

    def untie(self) -> Any:
        self.container[self.position] = self.displaced
        if self.was_empty:
            self.container.clear()
        return self.container
