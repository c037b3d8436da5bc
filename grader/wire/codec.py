"""Turn values into messages and back, keeping the twins of mutable values in step for one test.

A message is [objects that are new, twins that changed, the graph, the values, twins to forget].
A value is plain MessagePack, or [the name of its kind, its parts...], or ["@", its key].
The judge's keys are positive and the worker's negative. A global generator's is the name of its kind.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from grader.wire import arrays, judge_objects
from grader.wire.handles import stands_in
from grader.wire.inexact import Inexact
from grader.wire.kinds import Container, Data, Fixed, Frozen, Parts, Peer, Shared, require
from grader.wire.memory import Strided
from grader.wire.origins import NAMED, package_of
from grader.wire.places import Places
from grader.wire.registry import HANDLES, Types
from grader.wire.sizes import Sizes, TooComplex
from grader.wire.twins import Twin, Twins, summary

KEY, COPY = "@", "copy"
PLAIN = {type(None), bool, float, bytes}
DECODED = PLAIN | {int, str}
# A first guess at what collecting garbage costs. A worker has far fewer objects to look through.
COLLECTION_SECONDS = {True: 0.05, False: 0.001}


class Codec:
    def __init__(self, types: Types, link: Peer) -> None:
        self.types, self.link, self.is_judge = types, link, link.is_judge
        self.objects: dict[int | str, Any] = {}  # all but the twins
        self.exposed: set[int] = set()  # ids of the objects that the other side may operate on
        self._keys: dict[int, Any] = {}
        self._twins = Twins(self._keys, COLLECTION_SECONDS[self.is_judge])
        self._places = Places(self._twins, self.is_judge)
        self._graphs: Any = None
        self._numbers = itertools.count(1, 1) if self.is_judge else itertools.count(-1, -1)
        self._generator_states = {name: state() for name, (_, state) in types.generators.items()}
        for name, (generator, _) in types.generators.items():
            self.remember(name, generator)

    @property
    def graphs(self) -> Any:
        self._graphs = self._graphs or self.types.graphs(self.link)
        return self._graphs

    def remember(self, key: int | str, value: Any) -> Any:
        self.objects[key], self._keys[id(value)] = value, key
        return value

    def knows(self, value: Any) -> bool:
        return id(value) in self._keys

    def pack(self, payload: Sequence[Any]) -> list[Any]:
        self._new: list[Any] = []
        self._touched: list[Twin] = []
        changed = self._pack_changes()
        encoded = self._encode_all(payload)
        graph = None
        if computed := self.types.torch and self.types.graphs.computed(twin.value for twin in self._touched):
            number, inputs = self.graphs.send(computed)
            graph = [number, self._encode_all(computed), self._encode_all(inputs)]
        new, self._new, self._touched, computed = self._new, [], [], None
        return [new, changed, graph, encoded, self._twins.release()]

    def _pack_changes(self) -> list[Any]:
        changed, found = [], self._twins.changes()
        places = self._places.describe_moves([twin for twin, _, _ in found]) if found else {}
        for twin, data, parts in found:
            twin.note(data, parts)
            self._touched.append(twin)
            changed.append([twin.key, data, self._encode_all(parts), places.get(twin.key)])
        for name, (generator, state) in self.types.generators.items():
            if state() != self._generator_states.get(name):
                changed.append([name, self.types.named(name).read(generator)[0], [], None])
                self._generator_states[name] = state()  # which reading it may have changed
        return changed

    def _encode_all(self, parts: Parts) -> list[Any]:
        encoded = []
        for part in parts:
            cls = type(part)
            if cls in PLAIN or cls is int and -(2**63) <= part < 2**63 or cls is str and part.isascii():
                encoded.append(part)
            elif (key := self._keys.get(id(part))) is not None:
                encoded.append([KEY, key])
            elif type(kind := self.types.of(part)) is Frozen:
                split = self.is_judge and kind.split_in_judge or kind.split
                encoded.append([kind.name, *self._encode_all(split(part))])
            else:
                encoded.append([KEY, self._introduce(part, kind)])
        return encoded

    def _introduce(self, value: Any, kind: Any) -> int:
        key, place = next(self._numbers), None
        is_module = self.types.module and issubclass(type(value), self.types.module)
        if self.is_judge and (stands_in(value) and (not is_module or value._wire)):
            raise Inexact("an object of the student's is kept from an earlier test")
        is_copied = self.is_judge and (kind is None or is_module) and judge_objects.is_copied(value)
        if is_copied and (dumped := judge_objects.dump(value, self._crosses_apart)):
            self._keep_copy(key, value, dumped[1])
            self._new.append([key, COPY, [dumped[0]], self._encode_all(dumped[1]), None])
            return key
        if kind is None and (base := self.types.value_base(type(value))):
            raise Inexact(f"the class {type(value).__name__} would arrive as a plain {base.__name__}")
        if isinstance(kind, Shared):
            twin = self._twins.add(key, value, kind)
            data, parts = kind.read(value)
            twin.note(data, parts)
            self._touched.append(twin)
            place = self._places.describe(twin)
        else:
            kind = kind or HANDLES
            data, parts = kind.describe(self.remember(key, value), self.link)
        if kind is HANDLES or is_module or kind.name == "named tuple class":
            self.exposed.add(id(value))
        self._new.append([key, kind.name, data, self._encode_all(parts), place])
        return key

    def _crosses_apart(self, part: Any) -> bool:
        """Of the parts of a copied object: what is on both sides already, tensors, modules and generators."""
        if (key := self._keys.get(id(part))) is not None and not issubclass(type(part), NAMED):
            return key in self._twins.table or stands_in(part) or isinstance(key, str)
        kind = self.types.of(part)
        return isinstance(kind, Shared) and (package_of(part) == "torch" or "Random" in kind.name)

    def _keep_copy(self, key: int, value: Any, parts: Parts) -> Any:
        if issubclass(type(value), NAMED):
            return self.remember(key, value)
        twin = self._twins.add(key, value, self.types.of(value) or judge_objects.Copies())
        twin.note(*twin.kind.read(value))
        twin.watch_copy(parts)
        return value

    def unpack(
        self, new: list[Any], changed: list[Any], graph: Any, payload: list[Any], unused: list[int]
    ) -> list[Any]:
        self._pending = {key: description for key, *description in new}
        self._touched = []
        written = self._unpack_changes(changed) if changed else []
        if graph:
            computed, inputs = self._decode_all(graph[1]), self._decode_all(graph[2])
        found = self._decode_all(payload)
        require(not self._pending)
        if graph:
            self.graphs.receive(graph[0], computed, inputs)
        for twin in self._touched:
            twin.note(*twin.kind.read(twin.value))
            if self.is_judge and isinstance(twin.kind, arrays.MaskedArrays):
                arrays.guard(twin.value, self.link.refuse)
        for twin, data in written:
            if summary(data) != twin.summary or twin.tangled & self._twins.table.keys():
                raise Inexact(
                    f"a change made in place to a {type(twin.value).__name__} cannot be sent across"
                )
        if self.is_judge:
            Sizes(self._keys, self._twins.table).check(found + [twin.value for twin, _ in written])
        self._touched = []
        for key in unused:
            self._twins.forget(key)
        return found

    def _unpack_changes(self, changed: list[Any]) -> list[tuple[Twin, Data]]:
        written = []
        # Memory moves first, so that new views find it. Then values go before links, because a gradient
        # may have changed its shape with its parameter.
        for key, data, _, place in changed:
            if place is not None:
                twin = self._twins.table[key]
                require(isinstance(twin.kind, Strided))
                twin.kind.move(twin.value, data, self._places.read(data, place, self._find))  # type: ignore[attr-defined]
                self._places.settle(twin, place)
        for key, data, encoded, _ in sorted(changed, key=lambda change: change[2] not in ([], [None])):
            if isinstance(key, str):
                kind = self.types.named(key)
                generator, state = self.types.generators[key]
                kind.write(generator, data, ())
                self._generator_states[key] = state()
            else:
                twin = self._twins.table[key]
                twin.kind.write(twin.value, data, self._decode_all(encoded))
                if isinstance(twin.kind, Strided):
                    self._twins.locate(twin, self._twins.layout(twin))
                self._touched.append(twin)
                written.append((twin, data))
        return written

    def _decode_all(self, parts: list[Any]) -> list[Any]:
        found = []
        for part in parts:
            if type(part) in DECODED:
                found.append(part)
            elif part[0] == KEY:
                found.append(self._find(part[1]))
            else:
                found.append(self.types.named(part[0]).join(*self._decode_all(part[1:])))
        return found

    def _find(self, key: int) -> Any:
        if key in self._pending:
            return self._create(key)
        return twin.value if (twin := self._twins.table.get(key)) else self.objects[key]

    def _create(self, key: int) -> Any:
        require((key < 0) == self.is_judge and key not in self.objects and key not in self._twins.table)
        if (description := self._pending[key]) is None:  # it is among its own parts
            raise TooComplex
        name, data, encoded, place = description
        kind = None if name == COPY else self.types.named(name)
        if isinstance(kind, Container):
            del self._pending[key]
            twin = self._twins.add(key, kind.empty(data, self.link), kind)
            kind.write(twin.value, data, self._decode_all(encoded))
            if stands_in(twin.value) and not self.is_judge:
                self.exposed.add(id(twin.value))
            self._touched.append(twin)
            return twin.value
        self._pending[key] = None
        parts, where = self._decode_all(encoded), self._places.read(data, place, self._find)
        del self._pending[key]
        if kind is None:
            require(not self.is_judge)
            return self._keep_copy(key, judge_objects.load(data[0], parts), parts)
        if isinstance(kind, Fixed):
            return self.remember(key, kind.create(data, parts, self.link))
        is_strided = isinstance(kind, Strided)
        twin = self._twins.add(
            key, kind.create_at(data, parts, where) if is_strided else kind.create(data, parts), kind
        )
        if is_strided:
            self._places.settle(twin, place)
        self._touched.append(twin)
        return twin.value
