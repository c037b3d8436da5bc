"""Which of a student's attempts is graded, within one download and across several."""

import json
import tarfile
from itertools import permutations
from pathlib import Path

import pytest

from grader.gradebook import open_gradebook
from grader.submission.model import Submission

POLICY = "--due", "2027-03-01 23:59 UTC", "--late-penalty", "10"
WHY = "--reason", "appeal"
DOUBLE, NEGATE = "def double(x):\n    return 2 * x\n", "def negate(x):\n    return -x\n"
FORMAT_1_FINGERPRINT = "2bb7811036177ab763238b36d5c366d7a45802f747896ed2efd071ad5897ab91"  # of desk.wrong
ESSAY = 'question = [{ id = "essay", points = 5, manual = true, file = "report.pdf" },'


def attempt(day, files, lms="Blackboard"):
    prefix = {
        "Blackboard": f"HW_s1_attempt_2027-03-0{day}-10-00-00_",
        "Brightspace": f"1-88 - Student One - Mar {day}, 2027 1000 AM/",
        "Canvas": f"onestudent_4001_90{day}_",
    }[lms]
    return {prefix + name: content for name, content in files.items()}


def graded_files():
    with open_gradebook(Path("grades")) as book:
        (student,) = book.students("a1_week")
        submission = book.submission("a1_week", student.id)
    assert set(submission.code) <= set(submission.originals)
    return {path: content.decode() for path, content in submission.originals.items()}


def notebook(code):
    cell = {"cell_type": "code", "metadata": {}, "source": code, "outputs": [], "execution_count": None}
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]})


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (  # an answer brings its helper and its data
            {"double.py": "1", "negate.py": "1", "util.py": "1", "w.npy": "1"},
            {"negate.py": "2"},
            {"double.py": "1", "negate.py": "2", "util.py": "1", "w.npy": "1"},
        ),
        (  # a file that is no answer does not make an attempt whole
            {"double.py": "1", "negate.py": "1"},
            {"negate (1).py": "2", "run.py": "double = 2"},
            {"double.py": "1", "negate.py": "2", "run.py": "double = 2"},
        ),
        (
            {"double.py": "1", "negate.py": "1", "util.py": "1"},
            {"double.py": "import util", "negate.py": "2"},
            {"double.py": "import util", "negate.py": "2", "util.py": "1"},
        ),
        (
            {"double.py": "1", "negate.py": "1", "w.npy": "1"},
            {"w-1.npy": "2"},
            {"double.py": "1", "negate.py": "1", "w.npy": "2"},
        ),
        (  # a whole attempt takes nothing
            {"double.py": "1", "negate.py": "1", "scratch.py": "1"},
            {"double.py": "2", "negate.py": "2"},
            {"double.py": "2", "negate.py": "2"},
        ),
        (
            {"double.py": "1", "negate.py": "1"},
            {"all.ipynb": notebook(DOUBLE + NEGATE)},
            {"all.ipynb": notebook(DOUBLE + NEGATE)},
        ),
        (
            {"a.ipynb": notebook(DOUBLE), "b.ipynb": notebook(NEGATE)},
            {"c.ipynb": notebook(NEGATE + "# new")},
            {"a.ipynb": notebook(DOUBLE), "c.ipynb": notebook(NEGATE + "# new")},
        ),
    ],
)
def test_what_two_attempts_come_to(desk, first, second, expected):
    desk.run("batch", "a1", desk.write("all", attempt(1, first) | attempt(2, second)))
    assert graded_files() == expected


def test_a_loose_file_takes_its_place_in_an_earlier_zip(desk):
    desk.write("hw.zip", {"pkg/__init__.py": "", "pkg/double.py": "1", "pkg/negate.py": "1"})
    files = attempt(1, {"hw.zip": Path("hw.zip").read_bytes()}) | attempt(2, {"negate.py": "2"})
    desk.run("batch", "a1", desk.write("all", files))
    assert graded_files() == desk.under(
        "hw.zip/pkg/", {"__init__.py": "", "double.py": "1", "negate.py": "2"}
    )


def test_half_of_a_notebook_is_not_replaced(desk):
    files = attempt(1, {"hw.ipynb": notebook(DOUBLE + NEGATE)}) | attempt(2, {"negate.py": NEGATE})
    assert "replaces only some" in " ".join(desk.run("batch", "a1", desk.write("all", files)).split())
    assert desk.scores() == {"s1": "needs_review"}


@pytest.mark.parametrize("essay_day", [1, 3])
@pytest.mark.parametrize("essay", ["My report.pdf", "report.docx"])
def test_an_essay_is_an_attempt_if_a_question_asks_for_it(desk, essay_day, essay):
    desk.edit("assignment.toml", "question = [", ESSAY)
    files = attempt(2, desk.right) | attempt(essay_day, {essay: "essay"})
    desk.run("batch", "a1", desk.write("all", files))
    assert graded_files() == desk.right | {essay: "essay"}
    assert desk.grades()["s1"].submitted_at.day == max(2, essay_day)


def test_an_essay_alone_is_a_submission(desk):
    desk.edit("assignment.toml", "question = [", ESSAY)
    desk.run("batch", "a1", desk.write("class", {"s1.pdf": "essay", "README.pdf": ""}))
    assert graded_files() == {"s1.pdf": "essay"}


@pytest.mark.parametrize("lms", ["Blackboard", "Brightspace", "Canvas"])
@pytest.mark.parametrize("order", list(permutations((1, 2, 3))))
def test_downloads_give_the_same_work_in_any_order(desk, lms, order):
    attempts = {1: {"double.py": "1", "negate.py": "1"}, 2: {"double.py": DOUBLE}, 3: {"negate.py": NEGATE}}
    for day in order:
        desk.run("batch", "a1", desk.write(f"d{day}", attempt(day, attempts[day], lms)))
    assert "Older than the work already graded" in desk.run("batch", "a1", "d1")
    assert desk.graded == []
    assert graded_files() == desk.right


def test_older_work_is_taken_when_staff_say_so(desk):
    desk.run("batch", "a1", desk.write("new", attempt(2, desk.right)))
    desk.run("batch", "a1", desk.write("old", attempt(1, desk.wrong)), "--prune")
    assert desk.scores() == {"s1": 10}
    desk.run("batch", "a1", "old", "--replace")
    assert desk.scores() == {"s1": 6}


@pytest.mark.parametrize("prefix", ["s1/", "Student One_31_assignsubmission_file/"])
def test_a_download_with_no_times_is_known_when_it_comes_again(desk, prefix):
    for name, files in ("old", desk.wrong), ("new", desk.right), ("old", desk.wrong):
        desk.run("batch", "a1", desk.write(name, desk.under(prefix, files)))
    assert list(desk.scores().values()) == [10]
    # In a third download, the same files may be the student's own step back.
    desk.run("batch", "a1", desk.write("third", desk.under(prefix, desk.wrong)))
    assert list(desk.scores().values()) == ["needs_review"]
    desk.run("batch", "a1", "new")
    assert list(desk.scores().values()) == [10]


def test_a_folder_may_be_edited_back(desk):
    for files in desk.wrong, desk.right, desk.wrong:
        desk.run("batch", "a1", desk.write("class", desk.under("s1/", files)))
    assert desk.scores() == {"s1": 6}


def test_work_sent_by_email_outlasts_the_download_that_it_replaced(desk):
    desk.run("batch", "a1", desk.write("all", attempt(1, desk.wrong)))
    desk.run("batch", "a1", desk.write("emailed", desk.under("s1/", desk.right)))
    desk.run("batch", "a1", "all")
    assert desk.scores() == {"s1": 10}


def timed(desk, download, files, day):
    roster = desk.file("r.csv", f"id,submitted\ns1,2027-03-0{day} 10:00\n")
    desk.run("batch", "a1", desk.write(download, desk.under("s1/", files)), "--roster", roster, *POLICY)
    return desk.scores()["s1"]


def test_a_rosters_time_covers_only_the_work_that_it_came_with(desk):
    assert timed(desk, "class", desk.wrong, 1) == 6
    assert timed(desk, "class", desk.right, 1) == timed(desk, "class", desk.right, 1) == "needs_review"
    assert timed(desk, "class", desk.right, 2) == timed(desk, "class", desk.right, 1) == 9


def test_a_rosters_time_shows_that_a_download_is_older(desk):
    assert timed(desk, "new", desk.right, 2) == 9
    assert timed(desk, "old", desk.wrong, 1) == "needs_review"
    desk.run("batch", "a1", "new")
    assert desk.scores() == {"s1": 9}


@pytest.mark.parametrize(
    ("first", "second", "score"),
    [
        ("27 februari 2027 1000", "1 maart 2027 1000", 10),
        ("Feb 27, 2027 1000 AM", "1 maaliskuuta 2027 1000", "needs_review"),
        ("2027年2月27日 1000", "2027年3月1日 1000", "needs_review"),
    ],
)
def test_a_time_that_cannot_be_read_is_not_the_oldest(desk, first, second, score):
    files = desk.under(f"1-88 - A B - {first}/", desk.wrong) | desk.under(
        f"1-88 - A B - {second}/", desk.right
    )
    desk.run("batch", "a1", desk.write("all", files | desk.under(f"2-88 - C D - {second}/", desk.wrong)))
    assert desk.scores() == {"1": score, "2": 6}
    english = attempt(1, desk.wrong, "Brightspace") | attempt(2, desk.right, "Brightspace")
    desk.run("batch", "a1", desk.write("english", english))
    assert desk.scores()["1"] == 10


def test_the_same_files_packed_another_way_keep_their_score(desk):
    receipt = "HW_s1_attempt_2027-03-01-10-00-00.txt"
    desk.run("batch", "a1", desk.write("d1", attempt(1, desk.wrong) | {receipt: "Needs Grading"}))
    desk.run("adjust", "a1", "s1", "-q", "negate", "--score", "1", *WHY)
    desk.run("batch", "a1", desk.write("d1", {receipt: "Current Grade: 7"}))
    assert desk.scores() == {"s1": 7}
    desk.write("hw.zip", desk.wrong)
    desk.run("batch", "a1", desk.write("d2", attempt(2, {"hw.zip": Path("hw.zip").read_bytes()})))
    assert desk.scores() == {"s1": 7}


def test_an_essay_added_later_is_new_work(desk):
    desk.run("batch", "a1", desk.pair())
    desk.run("adjust", "a1", "s2", "--score", "7", *WHY)
    desk.run("batch", "a1", desk.write("class", {"s2/report.pdf": "essay"}))
    assert desk.scores()["s2"] == "needs_review"


@pytest.mark.parametrize("days", [[1], [1, 2]])
def test_work_stored_in_format_1_has_not_been_replaced(desk, days):
    """That format kept no attempts and no file but code, and its fingerprints covered only the code."""
    files = {}
    for day in days:
        files |= attempt(
            day, desk.wrong | {"notes.txt": "mine"}, "Canvas" if len(days) == 1 else "Blackboard"
        )
    roster = desk.file("r.csv", "id,name,submitted\ns1,Student One,2027-03-03 10:00\n")
    desk.run("batch", "a1", desk.write("all", files), "--roster", roster, *POLICY)
    with open_gradebook(Path("grades")) as book:
        (student,), enrolment = book.students("a1_week"), book.enrolment("a1_week")
        old = FORMAT_1_FINGERPRINT if len(days) == 1 else "a digest of both attempts"
        book.keep_work("a1_week", old, Submission(student="", files={} if len(days) == 1 else desk.wrong))
        for known in student, *enrolment.handed_in:
            known.fingerprint, known.attempts, known.source = old, [], ""
        book.enrol(book.overview(), [student], {}, enrolment)
    desk.run("adjust", "a1", "s1", "-q", "negate", "--score", "4", *WHY)
    for _ in range(2):
        desk.run("batch", "a1", "all")
        assert list(desk.scores().values()) == [8]


def test_format_1_cannot_say_whether_a_canvas_download_is_older(desk):
    desk.run("batch", "a1", desk.write("new", attempt(2, desk.right, "Canvas")))
    with open_gradebook(Path("grades")) as book:
        students, enrolment = book.students("a1_week"), book.enrolment("a1_week")
        for known in *students, *enrolment.handed_in:
            known.attempts, known.source = [], ""
        book.enrol(book.overview(), students, {}, enrolment)
    desk.run("batch", "a1", desk.write("old", attempt(1, desk.wrong, "Canvas")))
    assert desk.scores() == {"4001": "needs_review"}
    for download in "new", "old":
        desk.run("batch", "a1", download)
        assert desk.scores() == {"4001": 10}


def stub(code):
    return code.partition("    return")[0] + "    raise NotImplementedError\n"


def written(code, prose):
    book = json.loads(notebook(code))
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"**Your answer to `essay`**\n{prose}"}
    return json.dumps(book | {"cells": [*book["cells"], cell]})


CODE = {"double.py": DOUBLE, "negate.py": NEGATE}
STUBS = {name: stub(code) for name, code in CODE.items()}
PROSE_ONLY, CODE_ONLY = written(stub(DOUBLE) + stub(NEGATE), "Mine"), written(DOUBLE + NEGATE, "")
BLANK = "# Essay\n"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (CODE, {"hw.ipynb": PROSE_ONLY}, CODE | {"hw.ipynb": PROSE_ONLY}),
        ({"hw.ipynb": PROSE_ONLY}, CODE, CODE | {"hw.ipynb": PROSE_ONLY}),
        (CODE, STUBS | {"essay.md": "Mine"}, CODE | {"essay.md": "Mine"}),
        ({"essay.md": "Mine"}, CODE | {"essay.md": BLANK}, CODE | {"essay.md": "Mine"}),
        ({"essay.md": BLANK}, CODE | {"mine.md": "Mine"}, CODE | {"mine.md": "Mine"}),
        ({"essay.md": "Draft"}, CODE | {"essay final.md": "Mine"}, CODE | {"essay final.md": "Mine"}),
        ({"essay.pdf": "Mine"}, CODE, CODE | {"essay.pdf": "Mine"}),
        (
            {"essay.md": "![](p.png)", "p.png": "1"},
            CODE | {"essay.md": "See ![](p.png)"},
            CODE | {"essay.md": "See ![](p.png)", "p.png": "1"},
        ),
        (
            {"hw.ipynb": CODE_ONLY},
            {"hw.ipynb": PROSE_ONLY},
            {"earlier attempt/hw.ipynb": CODE_ONLY, "hw.ipynb": PROSE_ONLY},
        ),
        (
            {"hw.ipynb": PROSE_ONLY},
            {"hw.ipynb": CODE_ONLY},
            {"earlier attempt/hw.ipynb": PROSE_ONLY, "hw.ipynb": CODE_ONLY},
        ),
        ({"essay.md": "Draft"}, CODE | {"other.md": "Mine?"}, {}),
        ({"hw.ipynb": CODE_ONLY}, {"hw.ipynb": written(DOUBLE + stub(NEGATE), "")}, {}),
    ],
)
def test_a_stub_or_a_blank_replaces_no_answer(desk, first, second, expected):
    essay = '{ id = "essay", points = 5, manual = true, file = "essay.md" },'
    desk.edit("assignment.toml", "question = [", f'given = ["essay.md"]\nquestion = [{essay}')
    desk.write("solutions/a1_week", {"essay.md": BLANK})
    desk.run("batch", "a1", desk.write("all", attempt(1, first) | attempt(2, second)))
    assert graded_files() == expected


def test_a_notebook_that_is_kept_for_its_prose_is_not_run(desk):
    desk.edit("assignment.toml", "question = [", 'question = [{ id = "essay", points = 5, manual = true },')
    files = attempt(1, {"hw.ipynb": written(DOUBLE + NEGATE, "Mine")}) | attempt(2, CODE)
    desk.run("batch", "a1", desk.write("all", files))
    with open_gradebook(Path("grades")) as book:
        assert set(book.sources("a1_week", "s1")) == set(CODE) == set(graded_files()) - {"hw.ipynb"}
    assert "hw.ipynb" in graded_files()


@pytest.mark.parametrize(("given", "is_taken"), [("1", True), ("2", False)])
def test_a_classs_given_methods_are_no_answer(desk, given, is_taken):
    layer = "class double:\n    def given(self):\n        return {}\n    def asked(self):\n        {}\n"
    first, second = layer.format(1, "return 2"), layer.format(given, "raise NotImplementedError")
    files = attempt(1, {"double.py": first}) | attempt(2, {"double.py": second})
    desk.run("batch", "a1", desk.write("all", files))
    assert graded_files() == ({"double.py": first} if is_taken else {})


@pytest.mark.parametrize("report", ["report.pdf", "report.pages", "plot.svg"])
def test_a_late_report_that_nobody_asked_for_costs_nothing(desk, report):
    desk.run("batch", "a1", desk.write("all", attempt(1, desk.right) | attempt(3, {report: "x"})), *POLICY)
    assert desk.scores() == {"s1": 10}


def test_any_archive_that_can_be_read_is_a_students_work(desk):
    with tarfile.open(Path(desk.pair(), "s3.txz"), "w:xz") as archive:
        archive.add("class/s1", "work")
    desk.run("batch", "a1", "class")
    assert desk.scores()["s3"] == 10
