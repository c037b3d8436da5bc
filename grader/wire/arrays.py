"""NumPy's arrays, scalars and dtypes on the wire."""

import re
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from grader.wire.inexact import Inexact
from grader.wire.kinds import Data, Frozen, Parts, require
from grader.wire.memory import Layout, Place, Strided, checked_shape, content, elements

OBJECTS = "|O"
PLAIN_DTYPE = re.compile(r"[<>|](?:[biufcSUV]\d{1,7}|[mM]8(?:\[\d{0,9}[a-zA-Z]{1,2}\])?)")


def describe_dtype(dtype: Any) -> Any:
    if dtype.names is None and (dtype.kind in "biufcSUmMO" or dtype.kind == "V" and not dtype.shape):
        return dtype.str
    if dtype.hasobject or dtype.names is None:
        raise Inexact(f"the dtype {dtype} cannot cross")
    fields = [(name, *dtype.fields[name][:2]) for name in dtype.names]
    return dtype.itemsize, *((name, describe_dtype(f.base), f.shape, offset) for name, f, offset in fields)


@lru_cache(256)
def _named_dtype(name: str) -> Any:
    require(PLAIN_DTYPE.fullmatch(name))
    return np.dtype(name)


def plain_dtype(description: Any) -> Any:
    """It holds no pointers, so any bytes are safe in it."""
    if isinstance(description, str):
        return _named_dtype(description)
    itemsize, *fields = description
    names, dtypes, shapes, offsets = zip(*fields, strict=True)
    formats = [(plain_dtype(dtype), tuple(shape)) for dtype, shape in zip(dtypes, shapes, strict=True)]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": itemsize})


def _dtype(description: Any) -> Any:
    return np.dtype(object) if description == OBJECTS else plain_dtype(description)


def describe_array(array: Any, parts: list[Any]) -> Data:
    """The elements of an array of objects are added to `parts`."""
    if (dtype := describe_dtype(array.dtype)) != OBJECTS:
        return [dtype, array.shape, content(array)]
    parts += array.flat
    return [dtype, array.shape, len(parts) - array.size]


def build_array(data: Data, parts: Parts) -> Any:
    """It must be copied before it is kept."""
    dtype, shape, held = data[:3]
    if dtype != OBJECTS:
        return elements(held, plain_dtype(dtype), shape)
    own = parts[held : held + int(np.prod(checked_shape(shape), dtype=object))]
    return np.fromiter(own, object, len(own)).reshape(shape)


def _allocate(dtype: Any, layout: Layout) -> Any:
    if layout.is_dense():
        return np.ndarray(layout.shape, dtype, strides=layout.strides)
    low, high = layout.bounds()
    return np.ndarray(layout.shape, dtype, np.zeros(high - low, np.uint8), -low, layout.strides)


def view_of(parent: Any, dtype: Any, layout: Layout) -> Any:
    if isinstance(parent, np.ndarray) and parent.flags.forc:
        return np.ndarray(layout.shape, dtype, parent, layout.address - parent.ctypes.data, layout.strides)
    owner = parent if isinstance(parent, np.ndarray) else parent.untyped_storage()
    return layout.window(owner).view(dtype)


class Arrays(Strided):
    def __init__(self, cls: type) -> None:
        self.name, self.types = cls.__name__, (cls,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        parts: list[Any] = []
        return [*describe_array(np.asarray(value), parts), value.flags.writeable], parts

    def layout(self, value: Any) -> Layout | None:
        if value.dtype.hasobject or not value.nbytes:
            return None
        return Layout(value.ctypes.data, value.shape, value.strides, value.itemsize)

    def create_at(self, data: Data, parts: Parts, place: Place | None) -> Any:
        source = build_array(data, parts)
        if place is None:
            value = source.copy()
        else:
            require(source.itemsize == place.layout.itemsize and not source.dtype.hasobject)
            if place.parent is None:
                value = _allocate(source.dtype, place.layout)
                value[...] = source
            else:
                value = view_of(place.parent, source.dtype, place.layout)
        if not data[3] or isinstance(parent := place and place.parent, np.ndarray) and not parent.flags["W"]:
            value.flags.writeable = False
        return value if self.types[0] is np.ndarray else value.view(self.types[0])

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        source = build_array(data, parts)
        if (source.dtype, source.size) == (value.dtype, value.size):
            with suppress(ValueError, AttributeError):  # some views can be neither written nor reshaped
                value.flags.writeable = True
                np.asarray(value)[...] = source.reshape(value.shape)
                if source.shape != value.shape:
                    value.shape = source.shape
                value.flags.writeable = bool(data[3])

    def weakly(self, value: Any) -> Callable[[], Any] | None:
        if (base := value.base) is None:
            return weakref.ref(value)
        if type(value) is not np.ndarray or not (layout := self.layout(value)):
            return weakref.ref(value)
        if not isinstance(base, np.ndarray):
            return None
        # A view that is gone still matters while its memory can be reached through its base.
        view, owner, dtype, is_writeable = (
            weakref.ref(value),
            weakref.ref(base),
            value.dtype,
            value.flags["W"],
        )

        def revive() -> Any:
            if (found := view()) is None and (parent := owner()) is not None:
                found = view_of(parent, dtype, layout)
                found.flags.writeable &= is_writeable
            return found

        return revive


@cache
def guarded_masked_array() -> type:
    """Comparisons pass over masked entries, so masking what it does not know would earn an answer points."""

    def guard(self: Any, others: Any) -> None:
        mask = np.ma.getmaskarray(self)
        if self.refuse and mask.dtype == bool and mask.any():
            for other in others:
                if not np.ma.isMaskedArray(other) and (np.ndim(other) or mask.all()):
                    self.refuse("masked entries of a result would escape a comparison with the test's value")

    def guarded(name: str) -> Callable[..., Any]:
        def method(self: Any, other: Any) -> Any:
            guard(self, [other])
            return getattr(np.ma.MaskedArray, name)(self, other)

        return method

    def wrap(self: Any, result: Any, context: Any = None, *args: Any) -> Any:
        guard(self, context[1] if context else ())
        return np.ma.MaskedArray.__array_wrap__(self, result, context, *args)

    names = ["eq", "ne", "lt", "le", "gt", "ge", "add", "radd", "sub", "rsub", "truediv", "rtruediv"]
    methods = {f"__{name}__": guarded(f"__{name}__") for name in names}
    # NumPy passes `_optinfo` on to every array that is derived from this one.
    refuse = property(lambda self: self._optinfo.get("refuse"))
    return type("MaskedArray", (np.ma.MaskedArray,), methods | {"__array_wrap__": wrap, "refuse": refuse})


class MaskedArrays(Arrays):
    def __init__(self) -> None:
        self.name, self.types = "MaskedArray", (np.ma.MaskedArray, guarded_masked_array())

    def read(self, value: Any) -> tuple[Data, Parts]:
        parts: list[Any] = []
        mask = None if value.mask is np.ma.nomask else describe_array(value.mask, parts)
        fill = describe_array(np.asarray(value.fill_value, None if value.dtype != object else "O"), parts)
        return [*describe_array(np.asarray(value), parts), value.flags.writeable, mask, fill], parts

    def create_at(self, data: Data, parts: Parts, place: Place | None) -> Any:
        value = super().create_at(data, parts, place)
        self._write_mask(value, data, parts)
        return value

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        super().write(value, data, parts)
        self._write_mask(value, data, parts)

    def _write_mask(self, value: Any, data: Data, parts: Parts) -> None:
        if data[4] is not None:
            value.mask = build_array(data[4], parts).reshape(value.shape)
        # The default may not fit the dtype, and so could not be assigned.
        if repr(fill := build_array(data[5], parts)[()]) != repr(value.fill_value):
            value.fill_value = fill


def guard(value: Any, refuse: Callable[[str], Any]) -> None:
    """For a masked array that a worker has sent or changed."""
    value.__class__ = guarded_masked_array()
    value._optinfo["refuse"] = refuse


def _split_scalar(scalar: Any) -> Parts:
    array = np.asarray(scalar)
    return describe_dtype(array.dtype), array.tobytes()


def _scalar(dtype: Any, held: bytes) -> Any:
    return elements(held, plain_dtype(dtype), ()).copy()[()]


SCALARS = (*{cls for cls in np.sctypeDict.values() if cls is not np.object_}, np.record)
KINDS = [
    Arrays(np.ndarray),
    Arrays(np.matrix),
    Arrays(np.recarray),
    MaskedArrays(),
    Frozen("scalar", SCALARS, _split_scalar, _scalar),
    Frozen("dtype", (np.dtype,), lambda dtype: (describe_dtype(dtype),), _dtype),
]
