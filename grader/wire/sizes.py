"""A limit on what a worker's reply can cost the test that looks at it."""

import math
from typing import Any

from grader.wire.handles import Remote
from grader.wire.kinds import MAX_ELEMENTS, Parts
from grader.wire.memory import Strided
from grader.wire.twins import Twin

MAX_DEPTH = 100
SMALL = {type(None), bool, int, float}


class TooComplex(Exception):
    pass


class Sizes:
    """Refuses a value that holds itself, or that repeats its parts until looking at it would never end."""

    def __init__(self, keys: dict[int, Any], twins: dict[int, Twin]) -> None:
        self._keys, self._twins = keys, twins
        self._sizes: dict[int, int] = {}
        self._limit = MAX_ELEMENTS

    def check(self, parts: Parts, depth: int = 0) -> int:
        total = len(parts)
        for part in parts:
            cls = type(part)
            if cls in (str, bytes):
                total += len(part) // 8
            elif cls is range:
                total += max(0, (part.stop - part.start) // part.step)
            elif cls not in SMALL and not issubclass(cls, Remote):
                if id(part) not in self._sizes:
                    self._sizes[id(part)] = self._measure(part, depth)
                total += self._sizes[id(part)]
        if total > self._limit:
            raise TooComplex
        return total

    def _measure(self, value: Any, depth: int) -> int:
        if depth == MAX_DEPTH:
            raise TooComplex
        if isinstance(value, tuple | frozenset):
            return self.check(tuple(value), depth + 1)
        if (twin := self._twins.get(self._keys.get(id(value), 0))) is None:
            return 0
        own = math.prod(twin.kind.shape(value)) if isinstance(twin.kind, Strided) else 0
        self._limit += 4 * own  # the channel has limited these already
        return own + self.check(twin.parts, depth + 1)
