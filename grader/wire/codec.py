"""Turn values into messages and back, keeping the twins of mutable values in step for one test.

A message is [twins that are new, twins that changed, computed tensors, the values, twins to forget].
Each twin or handle has a number: the judge's are positive and the worker's negative.
"""

import itertools
import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from operator import is_
from typing import Any

from grader.wire import judge_objects, values
from grader.wire.handles import Remote
from grader.wire.randomness import global_generators
from grader.wire.values import MAX_ELEMENTS, Data, Frozen, Parts, Shared, require

TWIN, COMPUTED = -1, -2  # any other tag is a position in Types.frozen
HANDLE, PICKLE = -1, -2  # any other kind is a position in Types.shared
MAX_DEPTH = 100
PLAIN = {type(None), bool, float, bytes}
DECODED = PLAIN | {int, str}


class TooComplex(Exception):
    pass


def _has_links(change: list[Any]) -> bool:
    return bool(change[2]) and change[2] != [None]


class Types:
    """What crosses as data. torch is imported only for an assignment that uses it."""

    def __init__(self, with_torch: bool) -> None:
        self.frozen, self.shared = list(values.FROZEN), list(values.SHARED)
        self.torch: Any = None
        if with_torch:
            from grader.wire import tensors

            self.torch, self.graphs = tensors.torch, tensors.Graphs  # type: ignore[attr-defined]
            self.frozen += tensors.FROZEN
            self.shared += tensors.SHARED
        self.generators = global_generators(self.torch)
        self._found: dict[type, tuple[int, Any]] = {}

    def find(self, value: Any) -> tuple[int, Any]:
        """Its Frozen or Shared, and that one's position."""
        if (found := self._found.get(kind := type(value))) is None:
            known: list[tuple[int, Any]] = [*enumerate(self.frozen), *enumerate(self.shared)]
            found = next((pair for pair in known if issubclass(kind, pair[1].type)), (HANDLE, None))
            self._found[kind] = found
        return found


class Codec:
    def __init__(self, types: Types, is_judge: bool, ask: Callable[..., Any]) -> None:
        self.types, self.is_judge, self.ask = types, is_judge, ask
        self.graphs = types.graphs(ask) if types.torch else None
        self.objects: dict[int | str, Any] = {}
        self.exposed: set[int] = set()  # ids of the objects that the other side may operate on
        self._keys: dict[int, int | str] = {}
        self._states: dict[Any, tuple[Shared, Data, Parts]] = {}  # as the other side last saw them
        self._undo: dict[int, tuple[Shared, Any, tuple[Data, Parts]]] = {}
        self._numbers = itertools.count(1, 1) if is_judge else itertools.count(-1, -1)
        self._stamps = {key: stamp() for key, (_, stamp) in types.generators.items()}
        for key, (generator, _) in types.generators.items():
            self.remember(key, generator)

    def remember(self, key: int | str, value: Any) -> Any:
        self.objects[key], self._keys[id(value)] = value, key
        return value

    def undo(self) -> None:
        """Take back the worker's changes: a test's constants must reach the next student as they were."""
        for kind, value, state in reversed(self._undo.values()):
            kind.write(value, *state)

    def pack(self, payload: Sequence[Any]) -> list[Any]:
        self._new: list[Any] = []
        self._computed: list[Any] = []
        known, changed, unused = list(self._states), [], []
        encoded = self._encode_all(payload)
        for key in known:
            kind, old_data, old_parts = self._states[key]
            data, parts = kind.read(self.objects[key])
            if data != old_data or len(parts) != len(old_parts) or not all(map(is_, parts, old_parts)):
                self._update(key, data, parts)
                changed.append([key, data, self._encode_all(parts)])
            # Two references are this table's and getrefcount's own, so nothing else uses the value.
            if sys.getrefcount(self.objects[key]) == 2 and not kind.is_pinned(self.objects[key]):
                unused.append(key)
        for key, (generator, stamp) in self.types.generators.items():
            if (now := stamp()) != self._stamps[key]:
                self._stamps[key] = now
                changed.append([key, self.types.find(generator)[1].read(generator)[0], []])
        graph = None
        if self.graphs and self._computed:
            data, parts = self.graphs.send(self._computed)
            graph = [data, self._encode_all(parts)]
        self._computed = []
        self._forget(unused)
        return [self._new, changed, graph, encoded, unused]

    def _update(self, key: Any, data: Data, parts: Parts) -> None:
        kind, value = self._states[key][0], self.objects[key]
        if self.is_judge and key > 0:
            self._undo.setdefault(id(value), (kind, value, self._states[key][1:]))
        self._states[key] = kind, data, parts

    def _forget(self, keys: list[int]) -> None:
        for key in keys:
            del self._states[key], self._keys[id(self.objects.pop(key))]

    def _encode_all(self, parts: Parts) -> list[Any]:
        encoded = []
        for part in parts:
            exact = type(part)
            if exact in PLAIN or exact is int and -(2**63) <= part < 2**63 or exact is str and part.isascii():
                encoded.append(part)
            elif (key := self._keys.get(id(part))) is not None:
                encoded.append([TWIN, key])
            elif type((found := self.types.find(part))[1]) is Frozen:
                encoded.append([found[0], *self._encode_all(found[1].split(part))])
            else:
                encoded.append(self._introduce(part, *found))
        return encoded

    def _introduce(self, value: Any, index: int, kind: Any) -> Any:
        if kind and not kind.accepts(value):
            index, kind = HANDLE, None
        if kind and self.graphs and isinstance(value, self.types.torch.Tensor) and not value.is_leaf:
            self._computed.append(value)
            return [COMPUTED, len(self._computed) - 1]
        self.remember(key := next(self._numbers), value)
        can_run = kind is None or hasattr(kind, "connect")
        data, parts = kind.read(value) if kind else ([type(value).__name__], ())
        if kind:
            self._states[key] = kind, data, parts
        if can_run and self.is_judge and judge_objects.is_copied(value):
            pickled, parts = judge_objects.dump(value, partial(self._crosses_apart, is_module=bool(kind)))
            index, data = PICKLE, [pickled]
        elif can_run:
            self.exposed.add(id(value))
        self._new.append([key, index, data, self._encode_all(parts)])
        return [TWIN, key]

    def _crosses_apart(self, part: Any, is_module: bool) -> bool:
        """A module's own lists and dicts are many, and its twin's state already covers them."""
        kind = self.types.find(part)[1]
        return isinstance(kind, Shared) and not (is_module and kind.type in (list, dict, set))

    def unpack(
        self, new: list[Any], changed: list[Any], graph: Any, payload: list[Any], unused: list[int]
    ) -> Any:
        self._pending = {key: description for key, *description in new}
        self._received: Sequence[Any] = ()
        if graph and self.graphs:
            self._received = self.graphs.receive(graph[0], self._decode_all(graph[1]))
        # A changed gradient may have changed its shape with its parameter, so values go before links.
        for key, data, encoded in sorted(changed, key=_has_links):
            value, parts = self.objects[key], self._decode_all(encoded)
            if key in self._stamps:
                self.types.find(value)[1].write(value, data, parts)
                self._stamps[key] = self.types.generators[key][1]()
            else:
                self._update(key, data, parts)
                self._states[key][0].write(value, data, parts)
        found = self._decode_all(payload)
        require(not self._pending)
        if self.is_judge:
            self._size(found + [self.objects[change[0]] for change in changed], 0, {})
        self._received = ()
        self._forget(unused)
        return found

    def _decode_all(self, parts: list[Any]) -> list[Any]:
        found = []
        for part in parts:
            if type(part) in DECODED:
                found.append(part)
            elif (tag := part[0]) == TWIN:
                found.append(self._create(part[1]) if part[1] in self._pending else self.objects[part[1]])
            elif tag == COMPUTED:
                found.append(self._received[part[1]])
            else:
                found.append(self.types.frozen[tag].join(*self._decode_all(part[1:])))
        return found

    def _create(self, key: int) -> Any:
        require((key < 0) == self.is_judge and key not in self.objects)
        index, data, encoded = self._pending.pop(key)
        if index == HANDLE:
            return self.remember(key, Remote(self.ask, str(data[0])[:100]))
        if index == PICKLE:
            require(not self.is_judge)
            value = self.remember(key, judge_objects.load(data[0], self._decode_all(encoded)))
            if kind := self.types.find(value)[1]:
                self._states[key] = kind, *kind.read(value)
            return value
        kind = self.types.shared[index]
        value = self.remember(key, kind.create(data))
        if hasattr(kind, "connect"):
            kind.connect(value, self.ask)
        kind.fill(value, data, parts := self._decode_all(encoded))
        self._states[key] = kind, data, parts
        return value

    def _size(self, parts: Parts, depth: int, sizes: dict[int, int]) -> int:
        """Refuse a value that holds itself, or that repeats its parts until looking at it would never end."""
        total = len(parts)
        for part in parts:
            if type(part) in (str, bytes, range):
                total += len(part) // (1 if type(part) is range else 8)
            elif type(part) not in DECODED:
                if id(part) not in sizes:
                    if depth == MAX_DEPTH:
                        raise TooComplex
                    state = self._states.get(self._keys.get(id(part)))
                    inner = part if type(part) in (tuple, frozenset) else state[2] if state else ()
                    is_array = state and hasattr(type(part), "itemsize")
                    own = math.prod(part.shape) * part.itemsize // 8 if is_array else 0
                    sizes[id(part)] = own + self._size(inner, depth + 1, sizes)
                total += sizes[id(part)]
        if total > MAX_ELEMENTS:
            raise TooComplex
        return total
