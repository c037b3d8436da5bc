"""Unusual values of the libraries arrive with their types, dtypes and labels."""

import json
import warnings

import numpy as np
import pytest

from benchmarks.fuzz import SilentLink
from grader.wire.channel import decode, frame
from grader.wire.registry import Types

pd, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
TYPES = Types(with_torch=False)
DAYS = pd.date_range("2024-03-30", periods=3, tz="Europe/Oslo", name="day")
FRAME = pd.DataFrame(
    {
        "text": ["é", None, ""],
        "objects": pd.Series(["a", "b", "c"], dtype=object),
        "mixed": [1, "a", (2, None)],
        "nullable": pd.array([1, None, 3], "UInt8"),
        "flags": pd.array([True, None, False]),
        "strings": pd.array(["a", None, "c"], "string"),
        "sizes": pd.Categorical(["s", None, "l"], ["s", "m", "l"], ordered=True),
        "days": DAYS,
        "spans": DAYS - DAYS[0],
        "months": pd.period_range("2024-01", periods=3, freq="M"),
        "bins": pd.interval_range(0, 3),
    }
)
TABLES = [FRAME, FRAME.T, FRAME[:0], FRAME[[]], pd.DataFrame(), FRAME.set_index(["text", "days"])]
TABLES += [
    FRAME[["flags", "flags"]],
    FRAME.describe(include="all"),
    pd.DataFrame(np.eye(3, dtype="f4"), DAYS),
]


def crossed(value):
    sent = SilentLink(TYPES, False).codec.pack([value])
    (found,) = SilentLink(TYPES, True).codec.unpack(*decode(frame(sent)[4:]))
    return found


@pytest.mark.parametrize("table", TABLES)
def test_frames(table):
    pd.testing.assert_frame_equal(crossed(table), table, check_index_type=True, check_column_type=True)


@pytest.mark.parametrize("name", FRAME)
def test_a_column_in_each_form(name):
    column = FRAME[name]
    pd.testing.assert_series_equal(crossed(column), column)
    pd.testing.assert_index_equal(crossed(pd.Index(column)), pd.Index(column), exact=True)
    pd.testing.assert_extension_array_equal(crossed(column.array), column.array)
    assert repr(crossed([column.dtype, *column])) == repr([column.dtype, *column])


@pytest.mark.parametrize("format", ["csr", "csc", "bsr", "coo", "dia", "dok", "lil"])
@pytest.mark.parametrize("cls", [sparse.csr_array, sparse.csr_matrix])
def test_sparse_formats(cls, format):
    value = cls(np.array([[0, 2, 0], [3, 0, 4]], "i2")).asformat(format)
    assert repr(found := crossed(value)) == repr(value) and type(found) is type(value)
    assert (found.toarray() == value.toarray()).all()


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    ARRAYS = [np.matrix([[1, 2]]), np.rec.array([(1, [2, 3])], [("a", "i1"), ("b", "f4", 2)])]
ARRAYS += [np.ma.array(["a", "b"], mask=[0, 1]), np.ma.array([1.0], fill_value=7), np.array(None)]
ARRAYS += [np.broadcast_to(1, (2, 2)), np.timedelta64(3, "W"), np.datetime64("NaT", "s"), np.str_("")]


@pytest.mark.parametrize("value", ARRAYS)
def test_arrays_and_scalars(value):
    found = crossed(value)
    assert isinstance(found, type(value)) and repr(found) == repr(value) and found.strides == value.strides


@pytest.mark.parametrize(
    "error",
    [
        np.exceptions.AxisError(2, 1),
        json.JSONDecodeError("bad", "{", 1),
        FileNotFoundError(2, "No such file", "a.txt"),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
        SyntaxError("bad", ("a.py", 1, 1, "(")),
        KeyError(("a", 1)),
    ],
)
def test_exceptions(error):
    found = crossed(error)
    assert isinstance(found, type(error)) and type(found).__name__ == type(error).__name__
    assert str(found) == str(error)


@pytest.mark.parametrize(
    "use",
    [
        lambda: np.random.seed(1),
        lambda: np.random.set_state(np.random.RandomState(2).get_state()),
        lambda: np.random.shuffle([1, 2, 3]),
        lambda: np.random.choice(9, 2, replace=False),
        lambda: np.random.multinomial(5, [0.5, 0.5]),
        lambda: np.random.bytes(3),
        lambda: np.random.randint(2**40),
        lambda: np.random.Generator(np.random.get_bit_generator()).random(),
        lambda: FRAME.sample(2),
        np.random.randn,
    ],
)
def test_each_use_of_numpys_global_generator_is_sent(use):
    codec = SilentLink(TYPES, True).codec
    for _ in range(2):  # every other normal number is the spare from the draw before
        assert codec.pack([])[1] == []
        use()
        assert [change[0] for change in codec.pack([])[1]] == ["RandomState"]
