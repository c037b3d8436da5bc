import collections
import random

import numpy as np
import pytest

from grader import count_lines

pytestmark = pytest.mark.question("run")


def test_plain_values(student):
    values = (None, True, 1, 1.0, -(10**40), "é\ud800", b"x", 1j, range(3), slice(2), ..., frozenset({1}))
    values += (np.float32(1.5), np.int64(3), np.bool_(True), np.dtype("f4"), {(1, 2): [{3}]})
    result = student.run("import pickle; result = pickle.loads(pickle.dumps(values))", values=values)
    assert result == values
    assert list(map(type, result)) == list(map(type, values))


def test_constants(student):
    assert student.LIMIT == 7
    assert not hasattr(student, "absent")


def test_arrays_keep_their_kind(student):
    for array in np.eye(2, 3).T, np.zeros((0, 2)), np.array(3), np.array(["ab"]), np.array([True]):
        result = student.run("result = x.copy('K')", x=array)
        assert (result.dtype, result.shape, result.flags.fnc) == (array.dtype, array.shape, array.flags.fnc)
        assert (result == array).all()


def test_changes_in_place(student):
    x, items, table = np.zeros(2), [1], collections.defaultdict(list)
    source = "x += 1; items.append(x); table['a'].append(2); result = x"
    assert student.run(source, x=x, items=items, table=table) is x
    assert x.tolist() == [1, 1] and items[1] is x and table == {"a": [2]}


def test_changes_before_an_exception(student):
    x = np.zeros(1)
    with pytest.raises(KeyError, match="gone"):
        student.run("x[0] = 5; raise KeyError('gone')", x=x)
    assert x[0] == 5


def test_callbacks_see_and_make_changes(student):
    x, seen = np.zeros(1), []

    def f(point, *, step):
        seen.append((point is x, x[0]))
        point += step

    assert student.run("x[0] = 1; f(x, step=2); result = x[0]", x=x, f=f) == 3
    assert seen == [(True, 1)]


def test_a_view_handed_to_a_callback(student):
    assert student.run("x = np.zeros((2, 2)); f(x[1]); result = x.sum()", f=lambda row: row.fill(2)) == 4


def test_a_returned_value_changes_later(student):
    get, grow = student.run("kept = []; result = (lambda: kept, lambda: kept.append(1))")
    kept = get()
    grow()
    assert kept == [1]


def test_a_callbacks_exception_comes_back_itself(student):
    class Enough(Exception):
        pass

    def stop():
        raise Enough

    with pytest.raises(Enough):
        student.run("f()", f=stop)
    assert student.run("try: f()\nexcept ZeroDivisionError: result = 1", f=lambda: 1 / 0) == 1


def test_objects_and_generators(student):
    class Dataset:
        size = 4

        def sample(self):
            return 2

    assert student.run("result = d.size + d.sample() + sum(g)", d=Dataset(), g=(n for n in (1, 2))) == 9
    assert list(student.run("result = (n * n for n in range(3))")) == [0, 1, 4]
    queue = student.run("result = collections.deque([5, 6])")
    assert (len(queue), queue[1], 5 in queue, queue.pop()) == (2, 6, True, 6)


def test_printing_keeps_its_order(student, capsys):
    student.run("import sys; print('a'); f(); print('c'); print('e', file=sys.stderr)", f=lambda: print("b"))
    assert tuple(capsys.readouterr()) == ("a\nb\nc\n", "e\n")


def test_generators_are_shared(student):
    random.seed(1), np.random.seed(1)
    expected = [(random.random(), np.random.randn()) for _ in range(3)]
    random.seed(1), np.random.seed(1)
    draw = "(random.random(), np.random.randn())"
    found = student.run(f"result = [{draw}, f()]", f=lambda: (random.random(), np.random.randn()))
    assert [*found, (random.random(), np.random.randn())] == expected
    rng = np.random.default_rng(2)
    found = [student.run("result = rng.random()", rng=rng), rng.random()]
    assert found == np.random.default_rng(2).random(2).tolist()


def test_lines_are_counted(student):
    loop = student.run("def result(n):\n    for i in range(n):\n        pass")
    assert count_lines(loop, 30)[1] - count_lines(loop, 10)[1] == 40


def test_a_kept_view_of_a_temporary_view(student):
    table = np.zeros((2, 2))
    change = student.run("kept = row[:1]; del row; result = lambda: kept.fill(3)", row=table[1])
    student.run("pass")
    change()
    assert table.tolist() == [[0, 0], [3, 0]]


def test_two_arguments_that_are_views_of_one(student):
    x = np.zeros(3)
    assert student.run("whole += 1; result = part.sum()", whole=x, part=x[1:]) == 2


def test_a_long_test_keeps_what_is_still_used(student):
    kept = [{}]
    grow = student.run("result = lambda _: kept[0].update({len(kept[0]): 1})", kept=kept)
    for number in range(300):
        grow([{"number": number}, []])
    assert kept == [dict.fromkeys(range(300), 1)]


def test_a_dict_view_stays_current(student):
    keys, add = student.run("table = {}; result = table.keys(), lambda: table.update(a=1)")
    add()
    assert keys == {"a"}


def test_a_large_array_changes_in_place(student):
    x = np.ones(3 * 2**20)
    assert student.run("x[-1] = 5; result = x * 2", x=x)[-1] == 2 * x[-1] == 10


def test_the_codes_own_error_settings_hold(student):
    student.run("np.seterr(over='raise')")
    try:
        with np.errstate(divide="ignore"), pytest.raises(FloatingPointError):
            student.run("np.exp(1000.0)")
    finally:
        np.seterr(over="warn")


def test_a_warning_is_shown_each_time_it_is_expected(student):
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="divide by zero"):
            student.run("np.log(0.0)")
