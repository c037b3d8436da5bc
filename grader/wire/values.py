"""The closed set of types that cross the wire as data. The judge builds these from a worker's bytes."""

import builtins
import math
import random
from array import array
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

import numpy as np

MAX_ELEMENTS = 2**24

Data = list[Any]  # plain MessagePack
Parts = Sequence[Any]  # other values, which cross in their turn


class Frozen(NamedTuple):
    """An immutable type: it crosses as a copy, made from its parts."""

    type: type
    split: Callable[[Any], Parts]
    join: Callable[..., Any]


class Shared:
    """A mutable type: both sides hold a twin, and each message carries what has changed in it."""

    type: Any

    def accepts(self, value: Any) -> bool:
        return True

    def read(self, value: Any) -> tuple[Data, Parts]:
        raise NotImplementedError

    def create(self, data: Data) -> Any:
        return self.type()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        raise NotImplementedError

    def fill(self, value: Any, data: Data, parts: Parts) -> None:
        """Finish a twin that `create` has just made."""
        self.write(value, data, parts)

    def is_pinned(self, value: Any) -> bool:
        """Whether it matters even after Python's last reference to it has gone."""
        return False


def require(condition: Any) -> None:
    if not condition:
        raise ValueError("malformed value")


@lru_cache(256)
def plain_dtype(name: str) -> np.dtype[Any]:
    require(isinstance(name, str) and len(name) < 10 and name[1] in "biufcSU" and name[2:].isdigit())
    return np.dtype(name)


def checked_shape(shape: list[int]) -> list[int]:
    """An empty array could still have a billion rows."""
    require(len(shape) <= 32 and (0 not in shape or math.prod(index(n) or 1 for n in shape) <= MAX_ELEMENTS))
    return shape


def _integer(data: bytes) -> int:
    require(isinstance(data, bytes) and len(data) <= 2**16)
    return int.from_bytes(data, "big", signed=True)


def _scalar(dtype: str, content: bytes) -> Any:
    require(isinstance(content, bytes))  # None would give uninitialised memory
    return np.ndarray((), plain_dtype(dtype), content)[()]


def _range(*parts: int) -> range:
    require(len(range(*parts)) <= MAX_ELEMENTS)
    return range(*parts)


FROZEN = [
    Frozen(tuple, tuple, lambda *parts: parts),
    Frozen(np.generic, lambda x: (x.dtype.str, x.tobytes()), _scalar),
    Frozen(int, lambda n: (n.to_bytes(n.bit_length() // 8 + 1, "big", signed=True),), _integer),
    Frozen(
        str,
        lambda s: (s.encode("utf-8", "surrogatepass"),),
        lambda b: bytes.decode(b, "utf-8", "surrogatepass"),
    ),
    Frozen(float, lambda x: (float(x),), float.__float__),
    Frozen(complex, lambda z: (z.real, z.imag), complex),
    Frozen(frozenset, tuple, lambda *parts: frozenset(part for part in parts)),
    Frozen(range, lambda r: (r.start, r.stop, r.step), _range),
    Frozen(slice, lambda s: (s.start, s.stop, s.step), slice),
    Frozen(type(...), lambda _: (), lambda: ...),
    Frozen(np.dtype, lambda dtype: (dtype.str,), plain_dtype),
]


class Lists(Shared):
    type = list

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [], tuple(value)

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value[:] = parts


class Sets(Lists):
    type: Any = set

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.clear()
        for part in parts:  # in Python, so that a timer can interrupt keys that were chosen to collide
            value.add(part)


class Dicts(Shared):
    type = dict
    FLAVOURS = ("OrderedDict", "Counter", "dict", "list", "set", "int", "float")

    def read(self, value: Any) -> tuple[Data, Parts]:
        flavour = getattr(value, "default_factory", type(value))
        name = "" if type(value) is dict else getattr(flavour, "__name__", "")
        return [name if name in self.FLAVOURS else ""], (*value, *value.values())

    def create(self, data: Data) -> Any:
        if data[0] in self.FLAVOURS[2:]:
            return defaultdict(getattr(builtins, data[0]))
        return {"": dict, "OrderedDict": OrderedDict, "Counter": Counter}[data[0]]()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.clear()
        for key, item in zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True):
            value[key] = item


class Arrays(Shared):
    type = np.ndarray

    def accepts(self, value: Any) -> bool:
        return value.dtype.kind in "biufcSU"

    def read(self, value: Any) -> tuple[Data, Parts]:
        flags = value.flags
        return [value.dtype.str, list(value.shape), np.ndarray.tobytes(value), flags.fnc, flags.writeable], ()

    def create(self, data: Data) -> Any:
        dtype, shape, content, is_fortran, is_writeable = data
        value = np.frombuffer(content, plain_dtype(dtype)).reshape(checked_shape(shape))
        value = value.copy("F" if is_fortran else "C")
        if not is_writeable:
            value.flags.writeable = False
        return value

    def fill(self, value: Any, data: Data, parts: Parts) -> None:
        pass

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        new = self.create(data)
        if value.flags.writeable and (new.dtype, new.size) == (value.dtype, value.size):
            value[...] = new.reshape(value.shape)
            if new.shape != value.shape:
                with suppress(AttributeError):  # a view cannot take every shape
                    value.shape = new.shape


class PythonGenerators(Shared):
    type = random.Random

    def accepts(self, value: Any) -> bool:
        return not isinstance(value, random.SystemRandom)

    def read(self, value: Any) -> tuple[Data, Parts]:
        _, words, gauss = value.getstate()
        return [array("I", words).tobytes(), gauss], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.setstate((3, tuple(array("I", data[0])), data[1] and float(data[1])))


class LegacyGenerators(Shared):
    type = np.random.RandomState

    def read(self, value: Any) -> tuple[Data, Parts]:
        _, words, *rest = value.get_state()
        return [words.tobytes(), *rest], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        require(0 <= data[1] <= 624)  # NumPy would read memory from any position
        value.set_state(("MT19937", np.frombuffer(data[0], np.uint32), *data[1:]))


class Generators(Shared):
    type = np.random.Generator

    def accepts(self, value: Any) -> bool:
        return type(value.bit_generator) is np.random.PCG64

    def read(self, value: Any) -> tuple[Data, Parts]:
        state = value.bit_generator.state
        return [
            hex(state["state"]["state"]),
            hex(state["state"]["inc"]),
            state["has_uint32"],
            state["uinteger"],
        ], ()

    def create(self, data: Data) -> Any:
        return np.random.default_rng(int(data[0], 16))

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        words = {"state": int(data[0], 16), "inc": int(data[1], 16) | 1}
        spare = {"has_uint32": data[2], "uinteger": data[3]}
        value.bit_generator.state = {"bit_generator": "PCG64", "state": words, **spare}


SHARED = [Arrays(), Lists(), Dicts(), Sets(), PythonGenerators(), LegacyGenerators(), Generators()]
