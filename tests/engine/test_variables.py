"""Variables as answers, and where in a notebook an answer is read."""

import pytest

SOLUTION = """
import numpy as np

### YOUR CODE HERE
rows = np.loadtxt("data/rows.txt").tolist()
rows.sort()
### END YOUR CODE
### YOUR CODE HERE
middle = rows[len(rows) // 2]
### END YOUR CODE
### YOUR CODE HERE
choice = "b"
### END YOUR CODE
"""
SUITE = """
import pytest
@pytest.mark.question("rows")
def test_rows(student): assert student.rows == [1, 2, 9]
@pytest.mark.question("middle")
def test_middle(student): assert student.middle == 2
@pytest.mark.question("choice")
def test_choice(student): assert student.choice == "b"
"""
ROWS, MIDDLE, CHOICE = (
    "rows = sorted(np.loadtxt('data/rows.txt').tolist())",
    "middle = rows[1]",
    "choice = 'b'",
)


@pytest.fixture
def lab(one):
    def make(top=""):
        suite = SUITE
        if "in_worker" in top:
            suite = "from ans import choice, rows" + SUITE.replace("student.choice", "choice").replace(
                "student.rows", "rows"
            )
        files = {"ans.py": SOLUTION, "data/rows.txt": "9 1 2", "tests/hidden/test_all.py": suite}
        one.assign(["rows", {"id": "middle", "prerequisites": ["rows"]}, "choice"], files, top)
        return one

    return make


@pytest.mark.parametrize("top", ["", "in_worker = true"])
def test_a_notebook_runs_from_top_to_bottom(lab, top):
    course = lab(f"{top}\nlimits = {{ cpu_seconds = 0.3, run_seconds = 1 }}")
    slow = "import time\nend = time.process_time() + 0.5\nwhile time.process_time() < end: pass"
    notebooks = {
        "right": [ROWS, MIDDLE, CHOICE],
        "slow": [slow, ROWS, f"if __name__ == '__main__':\n    {MIDDLE}", "choice, other = 'b', 'c'"],
        "spoiled_after_its_check": [
            ROWS,
            "check('rows')",
            MIDDLE,
            CHOICE,
            'grader.check("choice")',
            "rows.pop(); choice = 'c'",
        ],
        "right_only_after_its_check": [ROWS, MIDDLE, "choice = 'a'", "check('choice')", CHOICE],
        "spoiled": [ROWS, MIDDLE, CHOICE, "choice = 'c'"],
        "out_of_order": [MIDDLE, ROWS, CHOICE],
        "carried": [ROWS.replace("sorted", "list"), MIDDLE, CHOICE],
        "loops": [ROWS, "while True: pass", MIDDLE, CHOICE],
        "blank": [ROWS, MIDDLE, "choice = ..."],
    }
    course.hand_in(**{name: {"lab.ipynb": course.notebook(*cells)} for name, cells in notebooks.items()})
    course.hand_in(script=SOLUTION)
    assert course.scores() == {
        **dict.fromkeys(["right", "slow", "spoiled_after_its_check", "loops", "script"], [1, 1, 1]),
        **dict.fromkeys(["right_only_after_its_check", "spoiled", "blank"], [1, 1, 0]),
        "out_of_order": [1, 0, 1],
        "carried": [0, 1, 1],
    }
    assert course.results["blank"]["questions"][2]["status"] == "not_attempted"


def test_the_stubs_can_be_imported_and_score_nothing(lab):
    course = lab()
    course.run("build"), course.run("verify", "--seeds", 1)
    assert "choice = ...\n" in (course.root / "assignments/a1/ans.py").read_text()
    course.write("solutions/a1", {"ans.py": SOLUTION.rpartition("### YOUR")[0] + CHOICE})
    assert "`choice` has no" in course.run("build", status=2).stderr


def test_a_function_keeps_what_it_earned_at_its_check(one):
    suite = "import pytest\n@pytest.mark.question('scaled')\n"
    suite += "def test_it(student): assert student.scaled(2) == 2"
    one.assign(["scaled"], {"ans.py": one.solved(scaled="x: x"), "tests/hidden/test_it.py": suite})
    right, wrong, check = "def scaled(x): return k * x", "def scaled(x): return 0", "check('scaled')"
    notebooks = {
        "constant": ["k = 1", right, check, "k = 0"],
        "redefined": ["k = 1", right, "check()", wrong],
        "mended": ["k = 1", wrong, check, right],
        "never_right": ["k = 2", right, check, "k = 0"],
    }
    one.hand_in(**{name: {"hw.ipynb": one.notebook(*cells)} for name, cells in notebooks.items()})
    one.hand_in(
        deletes="def scaled(x): return x\nkept = scaled\ndel scaled\n"
        "assert 'scaled' not in globals()\nscaled = kept"
    )
    assert one.scores() == dict.fromkeys(["constant", "redefined", "mended", "deletes"], [1]) | {
        "never_right": [0]
    }
    noted = {name for name, result in one.results.items() if "a later cell" in "".join(result["notes"])}
    assert noted == {"constant", "redefined"} and not one.results["deletes"]["notes"]
