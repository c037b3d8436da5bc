"""pandas on the wire: frames, series, indexes, extension arrays, dtypes and scalars.

Each is described as a tree whose nodes begin with a name, and whose labels and objects are parts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from grader.wire.arrays import build_array, describe_array, describe_dtype, plain_dtype
from grader.wire.inexact import Inexact
from grader.wire.kinds import MAX_ELEMENTS, Data, Frozen, Parts, Shared, require

ARRAYS = pd.arrays
NULLABLE = (ARRAYS.IntegerArray, ARRAYS.FloatingArray, ARRAYS.BooleanArray)
TEXT = (ARRAYS.StringArray, ARRAYS.ArrowStringArray)
TIMES = (ARRAYS.DatetimeArray, ARRAYS.TimedeltaArray)
INDEXES = (pd.Index, pd.RangeIndex, pd.MultiIndex, pd.CategoricalIndex, pd.IntervalIndex)
TIME_INDEXES = (pd.DatetimeIndex, pd.TimedeltaIndex, pd.PeriodIndex)
WRAPPER = type(pd.array([object()]))  # of a plain NumPy array


def _frequency(offset: Any) -> str | None:
    if offset is not None and to_offset(offset.freqstr) != offset:
        raise Inexact(f"the frequency {offset} cannot cross")
    return None if offset is None else offset.freqstr


def _text_dtype(storage: str, is_nan: bool) -> Any:
    return pd.StringDtype(storage, np.nan) if is_nan else pd.StringDtype(storage)


def _describe_text_dtype(dtype: Any) -> tuple[str, bool]:
    return dtype.storage, dtype.na_value is not pd.NA


class _Describer:
    def __init__(self) -> None:
        self.parts: list[Any] = []

    def part(self, value: Any) -> int:
        self.parts.append(value)
        return len(self.parts) - 1

    def table(self, table: Any) -> Data:
        attrs = [[self.part(key), self.part(value)] for key, value in table.attrs.items()]
        if type(table) is pd.Series:
            return ["series", self.array(table.array), self.index(table.index), self.part(table.name), attrs]
        columns = [self.array(column.array) for _, column in table.items()]
        return ["frame", columns, self.index(table.index), self.index(table.columns), attrs]

    def index(self, index: Any) -> Data:
        names = [self.part(name) for name in index.names]
        if type(index) is pd.RangeIndex:
            return ["range", names, index.start, index.stop, index.step]
        if type(index) is pd.MultiIndex:
            return ["levels", names, [*map(self.index, index.levels)], [*map(self.array, index.codes)]]
        if type(index) not in INDEXES + TIME_INDEXES:
            raise Inexact(f"an index of the class {type(index).__name__} cannot cross")
        frequency = _frequency(index.freq) if type(index) in TIME_INDEXES[:2] else None
        return ["labels", names, self.array(index.array), frequency]

    def array(self, array: Any) -> Data:
        cls = type(array)
        if cls in (WRAPPER, np.ndarray) or cls in TIMES and getattr(array, "tz", None) is None:
            return ["numpy", describe_array(np.asarray(array), self.parts)]
        if cls in TIMES:
            return ["zoned", self.array(array.tz_convert(None)), self.part(array.tz)]
        if cls in TEXT:
            return [
                "text",
                array.to_numpy(object, na_value=None).tolist(),
                *_describe_text_dtype(array.dtype),
            ]
        if cls in NULLABLE:
            values = array.to_numpy(array.dtype.numpy_dtype, na_value=array.dtype.type(0))
            return ["nullable", self.array(values), self.array(array.isna())]
        if cls is pd.Categorical:
            return ["categorical", self.array(array.codes), self.index(array.categories), array.ordered]
        if cls is ARRAYS.PeriodArray:
            return ["periods", self.array(array.asi8), array.dtype.name]
        if cls is ARRAYS.IntervalArray:
            return ["intervals", self.index(array.left), self.index(array.right), array.closed]
        raise Inexact(f"a column of dtype {array.dtype} cannot cross")


class _Builder:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def __call__(self, node: Data) -> Any:
        return getattr(self, f"build_{node[0]}")(*node[1:])

    def _with_attrs(self, table: Any, attrs: Data) -> Any:
        table.attrs = {self.parts[key]: self.parts[value] for key, value in attrs}
        return table

    def _column(self, node: Data, index: Any) -> Any:
        array = self(node)
        require(len(array) == len(index))
        return pd.Series(array, index, array.dtype, copy=False)  # with no dtype, pandas would infer one

    def build_series(self, array: Data, index: Data, name: int, attrs: Data) -> Any:
        series = self._column(array, self(index))
        series.name = self.parts[name]
        return self._with_attrs(series, attrs)

    def build_frame(self, columns: Data, index: Data, labels: Data, attrs: Data) -> Any:
        rows = pd.RangeIndex(len(built := self(index)))
        frame = pd.DataFrame({n: self._column(node, rows) for n, node in enumerate(columns)}, rows)
        frame.index, frame.columns = built, self(labels)
        return self._with_attrs(frame, attrs)

    def build_range(self, names: Data, *limits: int) -> Any:
        require(len(range(*limits)) <= 16 * MAX_ELEMENTS)
        return pd.RangeIndex(*limits, name=self.parts[names[0]])

    def build_levels(self, names: Data, levels: Data, codes: Data) -> Any:
        return pd.MultiIndex([*map(self, levels)], [*map(self, codes)], names=[self.parts[n] for n in names])

    def build_labels(self, names: Data, node: Data, frequency: str | None) -> Any:
        array = self(node)
        index = pd.Index(array, array.dtype, name=self.parts[names[0]], tupleize_cols=False)
        return type(index)(index, freq=frequency) if frequency else index

    def build_numpy(self, data: Data) -> Any:
        array = build_array(data, self.parts).copy()
        require(array.ndim == 1)
        return array

    def build_zoned(self, node: Data, zone: int) -> Any:
        return pd.array(self(node)).tz_localize("UTC").tz_convert(self.parts[zone])

    def build_text(self, texts: Data, storage: str, is_nan: bool) -> Any:
        require(all(isinstance(text, str | None) for text in texts))
        return pd.array(texts, _text_dtype(storage, is_nan))

    def build_nullable(self, values: Data, mask: Data) -> Any:
        array = self(values)
        return NULLABLE[{"i": 0, "u": 0, "f": 1, "b": 2}[array.dtype.kind]](array, self(mask))

    def build_categorical(self, codes: Data, categories: Data, is_ordered: bool) -> Any:
        return pd.Categorical.from_codes(self(codes), self(categories), is_ordered)

    def build_periods(self, ordinals: Data, dtype: str) -> Any:
        return ARRAYS.PeriodArray(self(ordinals), pd.PeriodDtype(str(dtype)))

    def build_intervals(self, left: Data, right: Data, closed: str) -> Any:
        return ARRAYS.IntervalArray.from_arrays(self(left), self(right), closed)


class _Described(Shared):
    describe: Any  # a method of _Describer

    def read(self, value: Any) -> tuple[Data, Parts]:
        return type(self).describe(describer := _Describer(), value), describer.parts

    def create(self, data: Data, parts: Parts) -> Any:
        require(isinstance(value := _Builder(parts)(data), self.types))
        return value


class Tables(_Described):
    name, types, describe = "pandas.table", (pd.DataFrame, pd.Series), _Describer.table

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        require(type(new := self.create(data, parts)) is type(value))
        value._update_inplace(new)  # as pandas's own `inplace=True` does
        value.attrs = new.attrs
        if type(value) is pd.Series:
            value.name = new.name


class Indexes(_Described):
    name, types, describe = "pandas.index", INDEXES + TIME_INDEXES, _Describer.index

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.names = self.create(data, parts).names


class ExtensionArrays(_Described):
    name, describe = "pandas.array", _Describer.array
    types = (*NULLABLE, *TEXT, *TIMES, WRAPPER, pd.Categorical, ARRAYS.PeriodArray, ARRAYS.IntervalArray)

    def create(self, data: Data, parts: Parts) -> Any:
        value = _Builder(parts)(data)
        if isinstance(value, np.ndarray):
            return pd.array(value) if value.dtype.kind in "mM" else WRAPPER(value)
        require(isinstance(value, self.types))
        return value


def _timestamp(moment: np.datetime64, zone: Any) -> Any:
    return pd.Timestamp(moment) if zone is None else pd.Timestamp(moment).tz_localize("UTC").tz_convert(zone)


def _nullable_dtype(dtype: str) -> Any:
    return pd.array(np.zeros(0, plain_dtype(dtype))).dtype


def _scalar(cls: type, split: Callable[[Any], Parts], join: Callable[..., Any] | None = None) -> Frozen:
    return Frozen(f"pandas.{cls.__name__}", (cls,), split, join or cls)


NULLABLE_DTYPES = tuple({type(_nullable_dtype(np.dtype(code).str)) for code in "?bhiqBHIQfd"})
KINDS = [
    Tables(),
    Indexes(),
    ExtensionArrays(),
    _scalar(type(pd.NA), lambda _: (), lambda: pd.NA),
    _scalar(type(pd.NaT), lambda _: (), lambda: pd.NaT),
    _scalar(pd.Timestamp, lambda moment: (moment.asm8, moment.tz), _timestamp),
    _scalar(pd.Timedelta, lambda span: (span.asm8,)),
    _scalar(pd.Period, lambda p: (p.ordinal, p.freqstr), lambda n, freq: pd.Period(ordinal=n, freq=freq)),
    _scalar(pd.Interval, lambda interval: (interval.left, interval.right, interval.closed)),
    _scalar(pd.StringDtype, _describe_text_dtype, _text_dtype),
    _scalar(pd.CategoricalDtype, lambda dtype: (dtype.categories, dtype.ordered)),
    _scalar(pd.DatetimeTZDtype, lambda dtype: (dtype.unit, dtype.tz)),
    _scalar(pd.PeriodDtype, lambda dtype: (dtype.name,)),
    _scalar(pd.IntervalDtype, lambda dtype: (dtype.subtype, dtype.closed)),
    Frozen("pandas.nullable", NULLABLE_DTYPES, lambda d: (describe_dtype(d.numpy_dtype),), _nullable_dtype),
]
