"""A test sees through the boundary what it would see in one process."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
COURSE = Path(__file__).parent / "boundary"
ASSIGNMENT = COURSE / "solutions/a1_boundary"


def test_through_the_boundary(cli):
    done = cli("grade", "a1", ASSIGNMENT, "--fail-under", 100, cwd=COURSE)
    assert done.returncode == 0, done.stdout + done.stderr


def test_in_one_process():
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", ASSIGNMENT], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


# Each is an answer that the wire cannot carry, a test, the solution, and words of the reason.
ODD_ANSWERS = [
    ("type('Words', (list,), {})([1])", "assert f(1) == [1]", "[1]", "would arrive as a plain list"),
    ("np.ma.array([1, 0], mask=[0, 1])", "np.testing.assert_allclose(f(1), [1, 2])", "[1, 2]", "masked"),
    ("np.ma.array(0, mask=True)", "np.testing.assert_allclose(f(1), 2)", "2", "masked"),
    ("mock.ANY", "with suppress(BaseException): assert f(1) == 2", "2", "`__eq__`"),
    ("mock.Mock()", "assert f(1).equals(pd.Series([2]))", "pd.Series([2])", "`equals`"),
    ("x[0].fill(1)", "whole = np.zeros(3); f((whole[1:], whole[:2]))", "0", "in place"),
    ("suppress(Exception)", "with f(x := []): assert x", "x.append(1) or suppress()", "hides a failed check"),
]
# Each is a test that cannot be sealed whatever the answer, and words of the reason.
ODD_TESTS = [
    ("torch.Tensor.relu = lambda x: x\n    try: f(1)\n    finally: del torch.Tensor.relu", "Tensor.relu"),
    ("os.environ['MODE'] = 'fast'\n    try: f(1)\n    finally: del os.environ['MODE']", "os.environ['MODE']"),
    ("with mock.patch.dict('sys.modules', scipy=None): f(1)", "'scipy'"),
    ("f(np.random.Generator(np.random.Philox(0)))", "Philox"),
    ("pickle.dumps(f)", "pickled"),
    ("with np.errstate(all='call', call=print): f(1)", "seterrcall"),
]
IMPORTS = """import os, pickle, sys, numpy as np, pandas as pd, torch
from contextlib import suppress
from unittest import mock
"""


def write_course(root, solutions, tests):
    folder = root / "solutions/a1_odd"
    (folder / "tests/public").mkdir(parents=True)
    questions = (f'[[question]]\nid = "f{n}"\npoints = 1\nfile = "answers.py"\n' for n in range(len(tests)))
    (folder / "assignment.toml").write_text('title = "Odd"\n' + "".join(questions))
    write_answers(folder, solutions)
    bodies = (
        f'@pytest.mark.question("f{n}")\ndef test_{n}(student):\n    f = student.f{n}\n    {test}\n'
        for n, test in enumerate(tests)
    )
    (folder / "tests/public/test_odd.py").write_text(f"import pytest\n{IMPORTS}" + "".join(bodies))
    return folder


def write_answers(folder, answers):
    folder.mkdir(exist_ok=True)
    functions = (f"def f{n}(x):\n    return {answer}\n" for n, answer in enumerate(answers))
    (folder / "answers.py").write_text(IMPORTS + "".join(functions))
    return folder


def test_an_answer_that_cannot_cross_earns_nothing_and_needs_review(cli, tmp_path):
    answers, tests, solutions, reasons = zip(*ODD_ANSWERS, strict=True)
    write_course(tmp_path, solutions, tests)
    done = cli("grade", "a1", write_answers(tmp_path / "odd", answers), "--json", cwd=tmp_path)
    for question, reason in zip(json.loads(done.stdout)["questions"], reasons, strict=True):
        assert (question["status"], question["score"]) == ("needs_review", 0)
        assert reason in question["tests"][0]["message"]


def test_a_test_that_cannot_be_sealed_is_named(cli, tmp_path):
    tests, reasons = zip(*ODD_TESTS, strict=True)
    done = cli("grade", "a1", write_course(tmp_path, ["0"] * len(tests), tests), cwd=tmp_path)
    assert done.returncode == 2
    for number, reason in enumerate(reasons):
        assert re.search(rf"::test_{number}: .*{re.escape(reason)}", done.stderr), done.stderr
