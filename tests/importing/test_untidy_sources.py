"""What real notebooks do besides the usual."""

from pathlib import Path

import pytest

from grader.course import markers
from grader.course.assignment import Assignment
from grader.course.importers import sources
from grader.course.importers.differences import marked
from grader.course.importers.sealing import without
from grader.errors import InputError
from grader.submission.model import Submission

UNTIDY = '''\
%%% code
from nose.tools import assert_equal, assert_raises
import unittest
from typing import List
tc = unittest.TestCase()
def expect(a, b):
    assert a == b + offset
offset = 0
%%% code solution id=double
def double(x):
    #--- SOLUTION ---
    return 2 * x
    #--- DONE ---
%%% code solution id=quad
def quad(x):
    #--- SOLUTION ---
    return double(double(x))
    #--- DONE ---
%%% code grade id=a points=1
%timeit double(2)
def twice(xs: List[int]):
    return [double(x) for x in xs]
student = "a name that the fixture has too"
assert_equal(twice([1]), [2])
tc.assertEqual(double("""a
"""), "a\\na\\n")
%%% code grade id=b points=1
real = double
double = lambda x: 7
try:
    assert quad(1) == 7
finally:
    double = real
%%% code grade id=c points=1
expect(quad(1), 4)
%%% code solution id=saves
with open("out.txt", "w") as f:
    f.write(str(quad(2)))
stack = [double(1)]
%%% code grade id=d points=1
assert open("out.txt").read() == "8"
stack.append(3)
%%% code solution id=total
total = sum(stack)
%%% code grade id=e points=1
assert total == 5
%%% code grade id=shell points=2
!pytest more_tests.py
%%% code grade id=stale points=1
assert double(1) == 3
'''


def test_an_untidy_nbgrader_notebook(tmp_path, grader, grade, write_notebook):
    source = write_notebook("old/source/hw/pandas.ipynb", UNTIDY).parent
    (source / "out.txt").write_text("8")
    (tmp_path / "old/nbgrader_config.py").write_text(
        "c.ClearSolutions.begin_solution_delimeter = '--- SOLUTION'\n"
        'c.ClearSolutions.end_solution_delimeter = "--- DONE"\n'
    )
    status, said = grader("import", tmp_path / "old")
    assert status == 1
    assert "pandas.ipynb, cell 11: shell is now marked by hand" in said
    assert "out.txt was left out, because the notebook writes it" in said
    assert "Mend them before you grade: pandas.ipynb, cell 12:" in said and "cell 9" not in said
    assert "untouched" not in said
    suite = Path("solutions/hw/tests/public/test_pandas.py").read_text()
    assert 'in_worker\n@pytest.mark.question("quad")\ndef test_c(' in suite  # `expect` is the student's
    assert '\n\n@pytest.mark.question("quad")\ndef test_a(' in suite

    code = Assignment.load(Path("solutions/hw")).sources["pandas.ipynb"]
    assert "lambda" not in code and "nose" not in code
    forged = code.replace("2 * x", "3 * x").replace("unittest.TestCase()", "unittest.mock.Mock()")
    result = grade("hw", [Submission(student="forger", files={"pandas.ipynb": forged})])["forger"]
    assert [test.status for test in result.questions[0].tests] == ["failed", "passed", "error"]


def question(settings, solution, *tests):
    cells = [f"%%% raw\n# BEGIN QUESTION\nname: q\n{settings}", "%%% raw\n# BEGIN SOLUTION"]
    cells += [f"%%% code\n{solution}", "%%% raw\n# END SOLUTION", "%%% raw\n# BEGIN TESTS"]
    cells += [f"%%% code\n{test}" for test in tests]
    return "\n".join([*cells, "%%% raw\n# END TESTS", "%%% raw\n# END QUESTION\n"])


def drafted(path, folder):
    sources.draft(path, "a", None).write(folder / "solutions/a")
    return Assignment.load(folder / "solutions/a")


@pytest.mark.parametrize(
    ("solution", "stub"),
    [
        ("x = 5 # SOLUTION", "x = ..."),
        ("x, y = 1, 2 #SOLUTION\nz = 3 # SOLUTION NO PROMPT", "x, y = ..."),
        ("x = {}\nx['a'] = 1 # SOLUTION", "x = {}\nx['a'] = ..."),
        ("seed(1) # SEED\nx = draw() # SOLUTION", "x = ..."),
        ("x = 1 # SOLUTION\ny = 2 # IGNORE\n# BEGIN IGNORE\nz = 3\n# END IGNORE", "x = ..."),
        (
            "def x():\n    #BEGIN SOLUTION\n    return 1\n    #END SOLUTION",
            "def x():\n    raise NotImplementedError",
        ),
        ("x = f(\n    a_very_long_name_of_a_variable_that_is_passed # SOLUTION\n)", "x = f(\n    ...\n)"),
        ("import otter\ngrader = otter.Notebook()\nx = 1 # SOLUTION\ngrader.check('q')", "x = ..."),
    ],
)
def test_otters_forms_of_solution(tmp_path, write_notebook, solution, stub):
    assignment = drafted(write_notebook("hw.ipynb", question("", solution, "x\n--> 1")), tmp_path)
    lines = assignment.handed_out("hw.ipynb").split("\n")
    assert "\n".join(line for line in lines if line.strip()[:1] not in ("", "#")) == f'{stub}\ncheck("q")'


@pytest.mark.parametrize(
    ("settings", "own", "weights"),
    [
        ("", [None, None], [0.5, 0.5]),
        ("", [2, None], [2, 0]),
        ("", [0, None], [0, 1]),
        ("points: 5", [2, None, None], [2, 1.5, 1.5]),
        ("points: [1, 3]", [None, None], [1, 3]),
        ("points: {each: 2}", [None, None], [2, 2]),
        ("points: 2\nall_or_nothing: true", [None, None], [0, 0, 2]),
    ],
)
def test_otters_points(write_notebook, settings, own, weights):
    config = '""" # BEGIN TEST CONFIG\npoints: {}\n""" # END TEST CONFIG\n'
    tests = [(config.format(points) if points is not None else "") + "assert x" for points in own]
    draft = sources.draft(
        write_notebook("hw.ipynb", question(settings, "x = 1 # SOLUTION", *tests)), "a", None
    )
    assert [test.case.weight for test in draft.trials["q"]] == weights
    assert draft.manifest.questions[0].points == sum(weights)


def test_otters_files_keep_their_roles(tmp_path, write_notebook):
    config = "%%% raw\n# ASSIGNMENT CONFIG\nfiles: [data/train.csv]\nautograder_files: [data/labels.csv]\n"
    text = config + "%%% markdown\n![plot](fig.png)\n" + question("", "x = 1 # SOLUTION", "assert x")
    path = write_notebook("old/hw.ipynb", text)
    (path.parent / "data").mkdir()
    for name in ("data/train.csv", "data/labels.csv", "fig.png", "notes.txt"):
        (path.parent / name).write_text(name)
    roles = drafted(path, tmp_path).roles
    assert [roles.get(name) for name in ("data/train.csv", "data/labels.csv", "fig.png", "notes.txt")] == [
        *("given", "secret", "given", None)
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("%%% code\nx = 1\n", "holds no nbgrader source notebook"),
        ("%%% markdown\n```\nBEGIN QUESTION\nname: q\n```\n", "before version 4"),
        ("%%% code solution id=a\n### BEGIN SOLUTION\nx = 1\n", "cell 1: 'END SOLUTION' is missing"),
        ("%%% code solution id=a\n# YOUR CODE HERE\nraise NotImplementedError()\n", "is a released copy"),
        ("%%% code solution id=a\nx = 1\n", "has nothing to grade"),
        ("%%% raw\n# BEGIN QUESTION\nname: q\n", "cell 1: this question has no end"),
        (question("points: [", "x = 1"), "cell 1: its settings are not valid YAML"),
        (question("points: [1]", "x = 1", "x", "x"), "the points of q do not fit"),
        (question("", "x = 1", "x ==="), "cell 6: this test cannot be read"),
    ],
)
def test_a_source_that_cannot_be_imported_leaves_nothing(grader, write_notebook, text, words):
    status, said = grader("import", write_notebook("hw.ipynb", text))
    assert status == 2 and words in said
    assert not list(Path().iterdir())


def test_it_replaces_nothing_and_writes_nothing_in_its_source(grader, write_notebook):
    Path("solutions/hw").mkdir(parents=True)
    assert "exists already" in grader("import", write_notebook("hw.ipynb", UNTIDY))[1]
    assert "would write inside" in grader("import", ".", "--name", "other")[1]


def test_a_course_with_several_assignments_names_them(tmp_path, write_notebook):
    for name in ("a", "b"):
        write_notebook(f"old/source/{name}/hw.ipynb", UNTIDY)
    with pytest.raises(InputError, match="one assignment at a time.*source.a.*source.b"):
        sources.assignment_in(tmp_path / "old")


@pytest.mark.parametrize(
    ("starter", "solved"),
    [
        ("def f():\n    pass\n", "import os\ndef f():\n    return g()\ndef g():\n    return os.sep\n"),
        ('TEXT = """\n"""\n', 'TEXT = """\nan answer\n"""\n'),
        ("def f():\n    x = None\n    return x\n", "def f():\n    x = 1 + \\\n        2\n    return x\n"),
        ("def f():\n    x = # fill in\n    return x\n", "def f():\n    x = 3\n    return x\n"),
        ('def f():\n    """Do it."""\n', 'def f():\n    """Secretly."""\n    return 1\n'),
        ("", "def f():\n    return 1\n"),
    ],
)
def test_a_marked_file_is_the_solution_and_its_stub_the_starter(starter, solved):
    def code(text):
        return [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("###")]

    text = marked(starter, solved)
    assert code(markers.stub(text, "a.py")) == code(starter)
    assert code(text) == code(solved.replace("Secretly", "Do it"))


def test_a_test_whose_data_the_starter_lacks_is_kept_as_a_hidden_one():
    starter = "CASES = [1]\ndef test_a():\n    assert f(CASES)\ndef test_b():\n    assert f([])\n"
    assert without(starter, starter) == ""
    hidden = without(starter.replace("[1]", "[1, 2]"), starter)
    assert hidden == "CASES = [1, 2]\ndef test_a():\n    assert f(CASES)\n"


def test_a_project_need_not_fit_in_one_notebook(tmp_path, grader):
    for version, answer in ("solved", "1"), ("starter", "# fill in"):
        (tmp_path / version).mkdir()
        for name in "ab":
            (tmp_path / version / f"{name}.py").write_text(
                f"def f():\n    x = {answer}\n    return x, '{name}'\n"
            )
            (tmp_path / version / f"test_{name}.py").write_text(
                f"import {name}\ndef test_f():\n    assert {name}.f()\n"
            )
    assert grader("import", tmp_path / "solved", "--starter", tmp_path / "starter")[0] == 0
    assert list(Assignment.load(Path("solutions/solved")).questions) == ["a_f", "b_f"]
    assert grader("build")[0] == 0
