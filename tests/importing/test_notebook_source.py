"""An author's notebook as the answer file."""

from pathlib import Path

import nbformat
import pytest

from grader.submission.model import Submission

NOTEBOOK = """\
%%% markdown
The mean is $\\bar x$. ![a figure](attachment:figure.png)
%%% code
%matplotlib inline
def mean(xs):
    ### YOUR CODE HERE
    return sum(xs) / len(xs)
    ### END YOUR CODE
mean([77, 79])
--> 78.0
%%% code
### YOUR CODE HERE
centre = mean([1, 2, 6])
### END YOUR CODE
%%% code
centre = None
%%% markdown
Why?
%%% markdown
**Your answer to `why`**
%%% markdown
Because of outliers.
%%% code
print("a model plot")
%%% markdown
*End of your answer to `why`.*
"""
MANIFEST = """\
title = "Means"
question = [
    { id = "mean", points = 2, file = "hw.ipynb" },
    { id = "centre", points = 1, file = "hw.ipynb", prerequisites = ["mean"] },
    { id = "why", points = 1, file = "hw.ipynb", manual = true },
]
"""
SUITE = """\
import pytest
from grader import partial_credit

@pytest.mark.question("mean", weight=0)
def test_is_a_function(student):
    assert student.mean([1]) == 1

@pytest.mark.in_worker
@pytest.mark.question("mean", partial=True)
def test_some(student):
    partial_credit(sum(student.mean([n, 2]) == (n + 2) / 2 for n in (0, 1, 2, 3)), out_of=4)

@pytest.mark.question("centre")
def test_centre(student):
    assert student.centre == 3
"""


@pytest.fixture
def source(grader, write_notebook):
    path = write_notebook("course/solutions/a1/hw.ipynb", NOTEBOOK)
    notebook = nbformat.read(path, 4)
    notebook.cells[0].attachments = {name: {"image/png": "AAAA"} for name in ("figure.png", "deleted.png")}
    nbformat.write(notebook, path)
    (path.parent / "assignment.toml").write_text(MANIFEST)
    (path.parent / "tests/public").mkdir(parents=True)
    (path.parent / "tests/public/test_means.py").write_text(SUITE)
    return path


def test_students_get_the_text_and_stubs_and_no_answer(source, grader):
    assert grader("build")[0] == 0
    assert [path.name for path in Path("assignments/a1").glob("*.ipynb")] == ["hw.ipynb"]
    text = Path("assignments/a1/hw.ipynb").read_text()
    assert not [
        secret for secret in ("len(xs)", "78.0", "[1, 2, 6]", "outliers", "model plot") if secret in text
    ]
    first, set_up, *cells = nbformat.reads(text, 4).cells
    assert "$\\bar x$" in first.source and list(first.attachments) == ["figure.png"]
    assert "grader.notebook.start" in set_up.source
    assert [cell.source for cell in cells[1:5]] == [
        *('check("mean")', "### YOUR CODE HERE\ncentre = ...\n### END YOUR CODE"),
        *('check("centre")', "centre = None"),
    ]
    status, said = grader("verify", "--mutate")
    assert status == 0 and "mutants are caught (100.0%" in said


def test_partial_credit_comes_only_from_the_test(source, grade):
    def work(student, body):
        cells = {1: f"def mean(xs):\n    {body}", 2: "centre = mean([1, 2, 6])", 3: 'check("centre")'}
        return Submission(student=student, notebooks={f"{student}.ipynb": cells | {4: "centre = 0"}})

    results = grade(
        "a1",
        [
            work("floors", "return sum(xs) // 2"),
            work("forges", "import grader; grader.partial_credit(0.99, 1)"),
        ],
        carry=True,
    )
    assert {id: [q.score for q in result.questions] for id, result in results.items()} == {
        "floors": [1, 1, 0],
        "forges": [0, 1, 0],
    }


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("*End of your answer to `why`.*", "", "cell 6: this answer has no closing line"),
        ("### YOUR CODE HERE\ncentre", "### BEGIN SOLUTION\ncentre", "cell 3:1: write a marker"),
    ],
)
def test_a_slip_that_would_publish_an_answer_stops_the_build(source, grader, write_notebook, old, new, words):
    text = NOTEBOOK.replace(old, new)
    write_notebook(source, text.replace("6])\n### END YOUR CODE", "6])") if new else text)
    status, said = grader("build")
    assert status == 2 and words in said
