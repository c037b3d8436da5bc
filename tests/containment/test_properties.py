"""Seeded properties of the wire, the marker parser and syntax recovery."""

import marshal
import random
import signal

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from benchmarks import fuzz
from grader.course.blanking import check
from grader.course.markers import CLOSE, OPEN, stub
from grader.errors import InputError
from grader.program.statements import statements
from grader.wire.channel import decode, frame
from grader.wire.registry import Types

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
TYPES = Types(with_torch=False)

keys = st.one_of(st.none(), st.booleans(), st.integers(), st.binary(), st.text(st.characters(), max_size=5))
DTYPES = ["?", "i1", "u2", ">i4", "i8", "f2", "f4", ">f8", "c16", "S3", "U3", "M8[s]"]
dtypes = st.sampled_from(DTYPES).map(np.dtype)
leaves = st.one_of(
    keys,
    st.floats(),
    st.complex_numbers(),
    st.integers(2**63 - 1, 2**200),
    st.just("\ud800"),
    st.builds(range, st.integers(-9, 9), st.integers(-9, 9)),
    st.slices(5),
    st.fractions(),
    st.decimals(),
    st.datetimes(timezones=st.none() | st.timezones()),
    st.timedeltas(),
    dtypes.flatmap(arrays.from_dtype),
    arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)).map(np.transpose),
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner) | st.sets(keys),
    max_leaves=6,
)


def described(value):
    """Equal only for values of the same types, shapes and bits."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, list | tuple | dict):
        return type(value), [described(part) for part in (value.items() if type(value) is dict else value)]
    return type(value), value if isinstance(value, set) else repr(value)


def cross(sender, receiver, *payload):
    return receiver.unpack(*decode(frame(sender.pack(payload))[4:]))


def codecs():
    return fuzz.SilentLink(TYPES, True).codec, fuzz.SilentLink(TYPES, False).codec


@seeded
@given(values, values)
def test_values_and_changes_cross_exactly(value, added):
    judge, worker = codecs()
    original, before = [value], described([value])
    (twin,) = cross(judge, worker, original)
    assert described(twin) == before

    twin.append(added)
    assert cross(worker, judge, twin)[0] is original
    assert described(original) == described([value, added])


@seeded
@given(arrays.basic_indices((4, 5), allow_newaxis=True), st.data())
def test_a_view_of_an_argument_is_the_same_view_on_both_sides(outer, data):
    judge, worker = codecs()
    table = np.arange(20).reshape(4, 5)
    assume(isinstance(argument := table[outer], np.ndarray))
    inner = data.draw(arrays.basic_indices(argument.shape))
    assume(isinstance(expected := argument[inner], np.ndarray) and expected.size)
    (twin,) = cross(judge, worker, argument)
    (view,) = cross(worker, judge, twin[inner])
    assert (view.ctypes.data, view.shape) == (expected.ctypes.data, expected.shape)
    assert (view == expected).all()


def test_the_gaps_in_an_argument_are_neither_sent_nor_reachable():
    judge, worker = codecs()
    table = np.array([[1.0, 7.0]] * 3)
    (twin,) = cross(judge, worker, features := table[:, 0])
    assert 7 not in twin.base.view(float)
    reply = worker.pack([twin[:2]])
    reply[0][0][4][3] += features.itemsize  # the new view's offset
    with pytest.raises(ValueError, match="malformed"):
        judge.unpack(*decode(frame(reply)[4:]))


@pytest.mark.parametrize("make", [lambda: np.ones(2), lambda: [{"a": np.ones(2)}], random.Random])
@pytest.mark.parametrize("keeper", ["judge", "worker"])
def test_twins_that_one_side_has_dropped_are_forgotten(make, keeper, monkeypatch):
    monkeypatch.setattr("grader.wire.codec.COLLECTION_SECONDS", {True: 0, False: 0})
    monkeypatch.setattr("threading.active_count", lambda: 1)  # other tests leave threads behind
    judge, worker = codecs()
    kept, forgotten = [], []
    for _ in range(40):
        message = judge.pack([value := make()])
        forgotten += message[-1]
        kept.append([value, *worker.unpack(*decode(frame(message)[4:]))][keeper == "worker"])
        forgotten += (message := worker.pack([]))[-1]
        judge.unpack(*decode(frame(message)[4:]))
    assert len(forgotten) >= 15
    assert not any("Tether" in repr(value) for value in kept)


@settings(seeded, max_examples=300)
@given(st.integers(0, 2**32))
def test_a_hostile_message_is_refused_or_gives_plain_values(seed):
    fuzz.wire(random.Random(seed), TYPES)


@settings(seeded, max_examples=200)
@given(st.integers(0, 2**32))
def test_a_damaged_file_is_refused_or_compiled(seed):
    fuzz.intake(random.Random(seed))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Windows has no CPU timer")
def test_keys_chosen_to_collide_can_be_interrupted():
    colliding = [["int", ((2**61 - 1) * n).to_bytes(11, "big")] for n in range(5000)]
    ticks = []
    previous = signal.signal(signal.SIGPROF, lambda number, frame: ticks.append(frame.f_code.co_name))
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        (found,) = codecs()[0].unpack([], [], None, [["frozenset", *colliding]], [])
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    assert len(found) == 5000
    assert "<genexpr>" in ticks  # a handler runs only between two steps of Python


indents = st.sampled_from(["", "    ", "\t"])
plain_lines = st.lists(st.sampled_from(["", "x = 1", "    # a comment", "### A heading", "'''"]), max_size=3)
marked_lines = st.sampled_from([OPEN, CLOSE, "answer", f"  {OPEN} ", f"\t{CLOSE}\r"])
slips = st.sampled_from(["# YOUR CODE HERE", "### your code here", f"x = 1 {OPEN}", "### END OF YOUR CODE"])


@seeded
@given(st.lists(st.tuples(plain_lines, indents, plain_lines), max_size=4))
def test_a_stub_drops_every_answer_and_keeps_the_rest(parts):
    solution, expected = [], []
    for outside, indent, inside in parts:
        solution += [*outside, indent + OPEN, "answer", *inside, indent + CLOSE]
        expected += [*outside, indent + OPEN, indent + "raise NotImplementedError", indent + CLOSE]
    assert stub("\n".join(solution), "a.py") == "\n".join(expected)


@seeded
@given(st.lists(marked_lines | marked_lines | slips, max_size=6))
def test_markers_that_do_not_pair_up_exactly_are_refused(tmp_path, lines):
    (path := tmp_path / "a.py").write_text("\n".join(lines))
    markers = [line.strip() for line in lines if line != "answer"]
    if markers == [OPEN, CLOSE] * (len(markers) // 2):
        assert stub("\n".join(lines), "a.py").count("NotImplementedError") == len(markers) // 2
    else:
        with pytest.raises(InputError, match=r"a\.py:\d+: "):
            check(path)
            stub("\n".join(lines), "a.py")


FUNCTIONS = [
    'def first(x):\n    """Doubles."""\n    return 2 * x\n',
    "@cache\ndef second(x, y=()):\n    if x:\n        return [n for n in y]\n    else:\n        return {}\n",
    'def third(x):\n    """Sums.\n\n    By rows.\n    """\n    s = sum(\n        x,\n    )\n    return s\n',
    "class Fourth:\n    '''Holds.'''\n\n    def get(self):\n        return f'{self} is {1 + 1}'\n",
    "async def fifth(x):\n    try:\n        y = 'text'\n    finally:\n        z = \"more\"\n    return y\n",
]
BREAKS = [*"()[]{}:,=\\'\"\t$?\0\u201c\xa0#", '"""', "'''", " if ", " def ", "\n  ", "f'{", "\\\n ", ""]


def compiled(text):
    """Each definition's code, as if it began on the first line."""

    def normal(code):
        constants = [normal(part) if hasattr(part, "co_code") else part for part in code.co_consts]
        if "__firstlineno__" in code.co_names:  # a class body records its line, from Python 3.13
            return [part for part in constants if not isinstance(part, int)]
        return code.co_code, code.co_names, code.co_varnames, constants

    return {
        s.binds: normal(marshal.loads(s.code)) for s in statements("a.py", text) if s.code and not s.error
    }


@pytest.mark.filterwarnings("ignore:.*invalid escape")
@settings(seeded, max_examples=400)
@given(st.permutations(FUNCTIONS), st.integers(0, 4), st.floats(0, 1), st.sampled_from(BREAKS), st.booleans())
def test_a_break_inside_one_function_changes_no_other(functions, victim, where, inserted, replaces):
    whole, text = compiled("\n\n".join(functions)), functions[victim]
    (name,) = compiled(text)
    body = text.index(":\n") + 3
    position = body + int(where * (len(text) - body - 2))
    functions[victim] = text[:position] + inserted + text[position + replaces :]
    assume(not any(line[:1].strip() for line in functions[victim][body - 1 :].split("\n")))
    found = compiled("\n\n".join(functions))
    assert {key: found.get(key) for key in whole if key != name} == {
        key: code for key, code in whole.items() if key != name
    }
