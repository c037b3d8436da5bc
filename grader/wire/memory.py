"""The layout and the content of arrays and tensors."""

import bisect
import math
from collections.abc import Iterator, Sequence
from operator import index
from typing import Any, NamedTuple

import numpy as np

from grader.limits import MB
from grader.wire.channel import Bulk
from grader.wire.kinds import MAX_ELEMENTS, Data, Parts, Shared, require

BULK_BYTES = MB


class Layout(NamedTuple):
    address: int
    shape: Sequence[int]
    strides: Sequence[int]  # in bytes
    itemsize: int

    def bounds(self) -> tuple[int, int]:
        low, high = self.address, self.address + self.itemsize
        for count, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (count - 1) * stride
            else:
                high += (count - 1) * stride
        return low, high

    def is_dense(self) -> bool:
        """Whether it fills its bounds, forwards, with its axes in some order."""
        step = self.itemsize
        for stride, count in sorted(zip(self.strides, self.shape, strict=True)):
            if count > 1 and stride != step:
                return False
            step *= count
        return True

    def gaps(self) -> int:
        low, high = self.bounds()
        return high - low - math.prod(self.shape) * self.itemsize

    def overlaps(self, other: "Layout") -> bool:
        return np.shares_memory(self.window(), other.window())

    def covers(self, other: "Layout") -> bool:
        (low, high), (other_low, other_high) = self.bounds(), other.bounds()
        if not low <= other_low <= other_high <= high:
            return False
        if self.is_dense():
            return True
        marks = np.zeros(high - low, bool)
        self._bytes_of(marks, low)[...] = True
        return bool(other._bytes_of(marks, low).all())

    def _bytes_of(self, marks: Any, low: int) -> Any:
        return np.ndarray((*self.shape, self.itemsize), bool, marks, self.address - low, (*self.strides, 1))

    def window(self, owner: Any = None) -> Any:
        """An array of raw elements at this address. It keeps `owner` alive."""
        return np.asarray(_Window(self, owner))


class _Window:
    def __init__(self, layout: Layout, owner: Any) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (layout.address, False),
            "shape": tuple(layout.shape),
            "strides": tuple(layout.strides),
            "typestr": f"|V{layout.itemsize}",
        }


class Place(NamedTuple):
    """Where a new array is to be made: within its parent if it has one, or else at address 0 of its own."""

    layout: Layout
    parent: Any = None


class Strided(Shared):
    """Its data begins with its dtype, shape and content."""

    def layout(self, value: Any) -> Layout | None:
        """None if it has no plain memory."""
        raise NotImplementedError

    def shape(self, value: Any) -> Sequence[int]:
        return value.shape

    def create_at(self, data: Data, parts: Parts, place: Place | None) -> Any:
        raise NotImplementedError

    def move(self, value: Any, data: Data, place: Place | None) -> None:
        """The original has been given other memory."""


def content(array: Any) -> bytes | Bulk:
    """Its elements, in C order."""
    if array.nbytes < BULK_BYTES:
        return array.tobytes()
    return Bulk(array.nbytes, np.ascontiguousarray(array).reshape(-1).view(np.uint8))


def elements(held: bytes | Bulk, dtype: Any, shape: Sequence[int]) -> Any:
    """What `content` made, as an array that must be copied before it is kept."""
    memory = held.memory if isinstance(held, Bulk) else held
    require(isinstance(memory, bytes | bytearray))  # None would give uninitialised memory
    require(math.prod(checked_shape(shape)) * np.dtype(dtype).itemsize == len(memory))
    return np.ndarray(shape, dtype, memory)


def checked_shape(shape: Sequence[int]) -> Sequence[int]:
    """An empty array could still have a billion rows."""
    require(len(shape) <= 32 and all(index(count) >= 0 for count in shape))
    require(0 not in shape or math.prod(count or 1 for count in shape) <= MAX_ELEMENTS)
    return shape


class Regions:
    """The twins' layouts, in order of address."""

    def __init__(self) -> None:
        self.layouts: dict[int, Layout] = {}
        self._bounds: list[tuple[int, int, int]] = []
        self._longest = 0

    def add(self, key: int, layout: Layout) -> None:
        low, high = layout.bounds()
        self.layouts[key], self._longest = layout, max(self._longest, high - low)
        bisect.insort(self._bounds, (low, high, key))

    def remove(self, key: int) -> None:
        if layout := self.layouts.pop(key, None):
            del self._bounds[bisect.bisect_left(self._bounds, (*layout.bounds(), key))]

    def overlapping(self, layout: Layout) -> Iterator[int]:
        low, high = layout.bounds()
        start = bisect.bisect_left(self._bounds, (low - self._longest + 1,))
        for _, other_high, key in self._bounds[start : bisect.bisect_left(self._bounds, (high,))]:
            if other_high > low and layout.overlaps(self.layouts[key]):
                yield key
