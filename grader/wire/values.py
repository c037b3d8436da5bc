"""The values of the standard library that cross the wire."""

import datetime as dt
import gc
import io
from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter, index
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from zoneinfo import ZoneInfo

from grader.wire.kinds import MAX_ELEMENTS, Container, Data, Frozen, Parts, Peer, require

DAY = ("year", "month", "day")
CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")


def _integer(data: bytes) -> int:
    require(isinstance(data, bytes) and len(data) <= 2**20)
    return int.from_bytes(data, "big", signed=True)


def _range(*parts: int) -> range:
    return range(*map(index, parts))


def _decimal(text: str) -> Decimal:
    number = Decimal(str(text))
    require(abs(number.adjusted()) < MAX_ELEMENTS // 16)  # or turning it into an int would never end
    return number


def _by_fields(cls: type, *names: str) -> Frozen:
    return Frozen(
        cls.__name__, (cls,), attrgetter(*names), lambda *parts: cls(**dict(zip(names, parts, strict=True)))
    )


def _view(cls: type[dict[Any, Any]], method: str) -> Frozen:
    """A view of the twin of its dict, so that it stays current. A worker gets only what the view shows."""

    def shown(view: Any) -> Parts:
        return (cls({"keys": cls.fromkeys, "values": enumerate, "items": iter}[method](view)),)  # type: ignore[operator]

    view_type = type(getattr(cls(), method)())
    return Frozen(view_type.__name__, (view_type,), _viewed, getattr(cls, method), shown)


def _viewed(view: Any) -> Parts:
    return gc.get_referents(view)  # its `mapping` is only a proxy for the dict


FROZEN = [
    Frozen("tuple", (tuple,), tuple, lambda *parts: parts),
    Frozen("int", (int,), lambda n: (n.to_bytes(n.bit_length() // 8 + 1, "big", signed=True),), _integer),
    Frozen(
        "str",
        (str,),
        lambda text: (text.encode("utf-8", "surrogatepass"),),
        lambda data: bytes.decode(data, "utf-8", "surrogatepass"),
    ),
    # In Python, so that a timer can interrupt keys that were chosen to collide.
    Frozen("frozenset", (frozenset,), tuple, lambda *parts: frozenset(part for part in parts)),
    Frozen("range", (range,), attrgetter("start", "stop", "step"), _range),
    Frozen("slice", (slice,), attrgetter("start", "stop", "step"), slice),
    Frozen("...", (type(...),), lambda _: (), lambda: ...),
    Frozen("NotImplemented", (type(NotImplemented),), lambda _: (), lambda: NotImplemented),
    Frozen("Decimal", (Decimal,), lambda number: (str(number),), _decimal),
    Frozen("Fraction", (Fraction,), Fraction.as_integer_ratio, lambda a, b: Fraction(index(a), index(b))),
    Frozen("timezone", (dt.timezone,), lambda zone: zone.__getinitargs__(), dt.timezone),
    Frozen("ZoneInfo", (ZoneInfo,), lambda zone: (zone.key,), lambda key: ZoneInfo(str(key))),
    _by_fields(complex, "real", "imag"),
    _by_fields(dt.date, *DAY),
    _by_fields(dt.time, *CLOCK),
    _by_fields(dt.datetime, *DAY, *CLOCK),
    _by_fields(dt.timedelta, "days", "seconds", "microseconds"),
    *(
        Frozen(cls.__name__, (cls,), lambda path: (str(path),), cls)
        for cls in (type(Path()), PurePosixPath, PureWindowsPath)
    ),
    *(_view(cls, method) for cls in (dict, OrderedDict) for method in ("keys", "values", "items")),
]


class Lists(Container):
    name, types = "list", (list,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [], tuple(value)

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value[:] = parts


class Sets(Container):
    name, types = "set", (set,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [], tuple(value)

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.clear()
        for part in parts:  # in Python, as for a frozenset
            value.add(part)


class Deques(Container):
    name, types = "deque", (deque,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [value.maxlen], tuple(value)

    def empty(self, data: Data, link: Peer) -> Any:
        return deque(maxlen=data[0])

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        if len(value) != len(parts) or any(old is not new for old, new in zip(value, parts, strict=True)):
            value.clear()
            value.extend(parts)


class Dicts(Container):
    def __init__(self, cls: type, attribute: str = "") -> None:
        self.name, self.types, self._attribute = cls.__name__, (cls,), attribute

    def read(self, value: Any) -> tuple[Data, Parts]:
        extra = getattr(value, self._attribute, None) if self._attribute else None
        return [], (extra, *value, *value.values())

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        middle = 1 + len(parts) // 2
        keys = parts[1:middle]
        # Clearing it would break a loop over it that has called the other side.
        if len(value) > len(keys) or any(old != new for old, new in zip(value, keys, strict=False)):
            value.clear()
        for key, item in zip(keys, parts[middle:], strict=True):
            value[key] = item
        if self._attribute and parts[0] is not getattr(value, self._attribute, None):
            setattr(value, self._attribute, parts[0])


class ByteArrays(Container):
    name, types = "bytearray", (bytearray,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [bytes(value)], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        require(isinstance(data[0], bytes))
        value[:] = data[0]


class Streams(Container):
    """Files in memory."""

    def __init__(self, cls: type) -> None:
        self.name, self.types = cls.__name__, (cls,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [] if value.closed else [value.getvalue(), value.tell()], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        if not data:
            value.close()
            return
        require(data[1] <= len(data[0]) + MAX_ELEMENTS)
        value.truncate(value.seek(0))
        value.write(data[0])
        value.seek(data[1])


KINDS = [
    *FROZEN,
    Lists(),
    Sets(),
    Deques(),
    Dicts(dict),
    Dicts(Counter),
    Dicts(defaultdict, "default_factory"),
    Dicts(OrderedDict, "_metadata"),  # where a state dict of torch keeps its layers' versions
    ByteArrays(),
    Streams(io.BytesIO),
    Streams(io.StringIO),
]
