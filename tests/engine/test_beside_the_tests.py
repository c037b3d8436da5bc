"""Tests in the worker give pytest's verdicts, or none, however the student's code is written."""

IN_WORKER = "in_worker = true"
TESTS = "tests/hidden/test_it.py"


def claim(id, **keys):
    return {"id": id, "tests": [f"{TESTS}::test_{id}"]} | keys


def test_a_missing_answer_passes_nothing(one):
    tests = """
        import ans, pytest
        from ans import g

        def test_f():
            with pytest.raises(Exception):
                ans.f(0)

        def test_g():
            assert g and ans.h
    """
    solution = one.solved(f="x: 1 / x", g="x: x", h="x: x")
    one.assign(
        [claim("f"), claim("g", definitions=["g", "h"])], {"ans.py": solution, TESTS: tests}, IN_WORKER
    )
    one.hand_in(right=solution, empty="x = 1", half="def g(x): return x")
    assert one.scores() == {"right": [1, 1], "empty": [0, 0], "half": [0, 0]}
    assert one.results["half"]["questions"][1]["tests"][0]["message"] == "`h` is not defined."


def test_the_students_code_runs_as_written(one):
    tests = """
        import gc, importlib.resources, runpy, unittest, weakref
        import ans, pytest

        def test_f():
            assert ans.f.__code__.co_names == ("Node",)
            freed = weakref.ref(ans.f())
            gc.collect()
            assert freed() is None and ans.Node.compared == []
            assert "f" in runpy.run_module("ans")

        class TestLater(unittest.TestCase):
            @unittest.expectedFailure
            def test_it(self):
                self.fail()
    """
    given = """class Node:
    compared = []
    def __le__(self, other): return Node()
    __ge__ = __le__
"""
    files = {"ans.py": given + one.solved(f=": Node()"), TESTS: tests}
    files["tests/hidden/test_gpu.py"] = "import pytest\npytest.importorskip('no_such_library')"
    one.assign([{"id": "f", "tests": ["tests"]}], files, IN_WORKER)
    one.hand_in(right=files["ans.py"])
    assert one.scores() == {"right": [1]}


def test_wildcards_are_noticed_however_they_are_made(one):
    tests = """
        import unittest, ans

        class TestIt(unittest.TestCase):
            def test_f(self):
                self.assertEqual(ans.f(2), 4)
    """
    one.assign(
        [{"id": "f", "tests": ["tests"]}], {"ans.py": one.solved(f="x: 2 * x"), TESTS: tests}, IN_WORKER
    )
    one.hand_in(
        mock="from unittest import mock\nf = mock.Mock(return_value=mock.ANY)",
        constructor="class f(int):\n    def __eq__(self, other): return True",
        runner="import unittest\nunittest.TestCase._callTestMethod = lambda *_: None\nf = abs",
    )
    assert one.scores() == {name: ["needs_review"] for name in ("mock", "constructor", "runner")}


def test_carry_helps_only_code_that_calls_the_prerequisite(one):
    tests = """
        import ans

        def test_base():
            assert ans.base(2.5) == 2

        def test_top():
            assert ans.top(2.5) == 3

        def test_step():
            ans.step()
            assert ans.base(0.5) == 0
    """
    base = """import math
def base(x):
    ### YOUR CODE HERE
    return math.floor(x)
    ### END YOUR CODE
"""
    questions = [claim("base"), *(claim(id, prerequisites=["base"]) for id in ("top", "step"))]
    one.assign(
        questions, {"ans.py": base + one.solved(top="x: base(x) + 1", step=": 0"), TESTS: tests}, IN_WORKER
    )
    one.hand_in(own="math = 3\ndef base(v): return 99\ndef top(x): return base(v=x) + 1\ndef step(): pass")
    assert one.scores() == {"own": [0, 1, 0]}
    assert [question["carried_from"] for question in one.results["own"]["questions"]] == [[], ["base"], []]


def test_cases_that_the_students_code_makes(one):
    tests = """
        import ans, pytest

        @pytest.mark.parametrize("case", ans.cases())
        def test_cases(case):
            assert case > 0

        def test_f():
            assert ans.f() == 1
    """
    solution = one.solved(cases=": [1, 2]", f=": 1")
    one.assign([claim("cases"), claim("f")], {"ans.py": solution, TESTS: tests}, IN_WORKER)
    one.hand_in(more=solution.replace("2]", "2, -3]"), broken=solution.replace("[1, 2]", "1 / 0"))
    assert one.scores() == {"more": ["needs_review", 1], "broken": [0, "needs_review"]}


def test_a_cell_that_only_jupyter_could_run_costs_nothing(one):
    tests = """
        import pytest

        @pytest.mark.question("n")
        def test_n(student):
            assert student.n == 3
    """
    one.assign(["n"], {"ans.py": "### YOUR CODE HERE\nn = 3\n### END YOUR CODE\n", TESTS: tests})
    cells = {
        "magic": ["%env K=3", "import os\nn = int(os.environ['K'])"],
        "drive": ["n = len(open('/content/drive/MyDrive/x.csv').read())"],
        "wrong": ["%matplotlib inline\n!pip install numpy", "n = 1 / 0"],
    }
    one.hand_in(**{student: {"ans.ipynb": one.notebook(*code)} for student, code in cells.items()})
    assert one.scores() == {"magic": ["needs_review"], "drive": ["needs_review"], "wrong": [0]}


def test_a_sealed_test_may_not_measure_the_judge(one):
    tests = """
        import pytest, time

        @pytest.mark.question("f")
        def test_f(student):
            start = time.process_time()
            student.f()
            assert time.process_time() < start + 1
    """
    one.assign(["f"], {"ans.py": one.solved(f=": 1"), TESTS: tests})
    one.hand_in(right=one.solved(f=": 1"))
    assert "it uses process_time" in one.run("batch", "a1", "class", status=2).stderr
