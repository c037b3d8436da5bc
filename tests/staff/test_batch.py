"""Grading only what changed, and the late policy."""

import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from grader.gradebook import open_gradebook
from grader.gradebook.policy import Policy
from grader.lms.times import parse_time

POLICY = "--due", "2027-03-01 23:59 America/New_York", "--late-penalty", "10"


def test_json_is_one_line_per_submission_whether_graded_now_or_before(desk):
    desk.write(desk.pair(), desk.under("s3/", desk.wrong))
    roster = desk.file("roster.csv", "id\ns1\ns2\ns3\ns4\n")
    first = desk.lines("batch", "a1", "class", "--roster", roster)
    assert [(line["student"], line["score"]) for line in first] == [("s1", 10), ("s2", 6), ("s3", 6)]
    assert desk.lines("batch", "a1", "class") == first
    assert desk.graded == []
    assert desk.scores()["s4"] == "missing"


def test_grades_are_private(desk):
    desk.run("batch", "a1", desk.pair())
    assert Path("grades").stat().st_mode & 0o077 == 0


def test_fail_under(desk):
    desk.run("batch", "a1", desk.pair(), "--fail-under", "60")
    desk.run("batch", "a1", "class", "--fail-under", "60.1", status=1)


@pytest.mark.parametrize("option", [["--seed", "7"], ["--no-carry"], ["--no-sandbox"]])
def test_other_settings_regrade(desk, option):
    desk.run("batch", "a1", desk.pair())
    desk.run("batch", "a1", "class", *option)
    assert desk.graded == ["s1", "s2"]


def test_other_library_versions_regrade(desk, monkeypatch):
    desk.run("batch", "a1", desk.pair())
    monkeypatch.setattr("grader.judge.dependencies.versions", lambda assignment: {"numpy": "0.1"})
    desk.run("batch", "a1", "class")
    assert desk.graded == ["s1", "s2"]
    with open_gradebook(Path("grades")) as book:
        graded = book.graded("a1_week", "s1")
        assert graded.conditions.versions == {"numpy": "0.1"}
        assert graded.submission == book.submission("a1_week", "s1").digest()


def test_a_grader_error_has_no_score_and_is_graded_again(desk):
    desk.write(desk.pair(), {"s2/negate.py": "# negate: grader_error"})
    for expected in ["s1", "s2"], ["s2"]:
        desk.run("batch", "a1", "class", status=3)
        assert desk.graded == expected
        assert desk.scores() == {"s1": 10, "s2": "needs_review"}


def test_a_read_that_failed_once_is_tried_again(desk, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("grader.submission.files.source_text", lambda data: Path("gone").read_text())
        desk.run("batch", "a1", desk.pair())
    assert desk.scores() == {"s1": "needs_review", "s2": "needs_review"}
    desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": 10, "s2": 6}


def test_a_later_download_adds_to_the_class(desk):
    desk.run("batch", "a1", desk.pair())
    shutil.rmtree("class")
    desk.edit("assignment.toml", "points = 4", "points = 5")
    lines = desk.lines("batch", "a1", desk.write("late", desk.under("s3/", desk.right)))
    assert [line["student"] for line in lines] == ["s3"]
    assert desk.scores() == {"s1": 11, "s2": 6, "s3": 11}
    desk.run("batch", "a1", "late", "--prune")
    assert desk.scores() == {"s3": 11}
    assert [page.name for page in Path("grades/feedback/a1_week").iterdir()] == ["s3.html"]


def test_work_sent_another_way_replaces_the_lms_copy(desk):
    roster = desk.file("roster.csv", "Student,ID,SIS Login ID\nStudent One,4001,one\n")
    desk.run("batch", "a1", desk.write("all", desk.under("one_4001_901_", desk.wrong)), "--roster", roster)
    desk.run("adjust", "a1", "one", "--bonus", "1", "--reason", "found a typo")
    desk.run("batch", "a1", desk.write("emailed", desk.under("one/", desk.right)))
    assert desk.scores() == {"one": 11}


def test_assignments_share_a_gradebook(desk):
    shutil.copytree("solutions/a1_week", "solutions/a2_week")
    desk.run("batch", "a1", desk.pair())
    desk.run("batch", "a2", "class")
    desk.run("adjust", "a2", "s1", "--score", "1", "--reason", "copied")
    assert (desk.grades("a1")["s1"].score, desk.grades("a2")["s1"].score) == (10, 1)
    assert "a1_week, a2_week" in desk.run("export", status=2)


def test_a_gradebook_that_is_newer_or_broken_is_left_alone(desk):
    desk.run("batch", "a1", desk.pair())
    with closing(sqlite3.connect("grades/gradebook.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "schema version 99" in desk.run("batch", "a1", "class", status=2)
    path = Path(desk.file("grades/gradebook.sqlite", "something else" * 20))
    assert "not a database" in desk.run("batch", "a1", "class", status=2)
    assert path.read_text() == "something else" * 20


@pytest.mark.parametrize(
    ("submitted", "grace", "penalty"),
    [
        ("2027-03-13 23:59:59", 0, 0),
        ("2027-03-14 04:59 UTC", 0, 0),
        ("2027-03-14 00:00", 0, 4),
        ("2027-03-14 00:14", 15, 0),
        ("2027-03-14 00:15", 15, 4),
        ("2027-03-15 00:59", 0, 4),  # the clocks went forward in between
        ("2027-03-15 01:00", 0, 8),
        ("2028-01-01", 0, 10),
    ],
)
def test_late_penalty(submitted, grace, penalty):
    policy = Policy(due="2027-03-13 America/New_York", grace=grace, late_penalty=40)
    assert policy.penalty(10, policy.lateness(parse_time(submitted))) == pytest.approx(penalty)


def test_lateness_is_never_guessed(desk):
    files = desk.under("one_4001_901_", desk.right) | desk.under("two_LATE_4002_902_", desk.right)
    desk.run("batch", "a1", desk.write("all", files), *POLICY)
    desk.run("batch", "a1", desk.write("class", desk.under("s3/", desk.right)))
    assert desk.scores() == {"4001": 10, "4002": "needs_review", "s3": "needs_review"}
    desk.run("adjust", "a1", "4002", "--submitted", "2027-03-03 08:00", "--reason", "from Canvas")
    assert desk.scores()["4002"] == 8
    desk.run("batch", "a1", desk.write("all", {"two_LATE_4002_903_more.py": ""}))
    assert desk.scores()["4002"] == "needs_review"
    desk.run("batch", "a1", "all", "--due", "none")
    assert desk.scores() == {"4001": 10, "4002": 10, "s3": 10}
    assert desk.graded == []


def test_a_remembered_rosters_time_does_not_cover_newer_work(desk):
    roster = desk.file("roster.csv", "id,submitted\ns1,2027-03-01 10:00\ns2,2027-03-01 10:00\n")
    desk.run("batch", "a1", desk.pair(), "--roster", roster, *POLICY)
    desk.run("batch", "a1", desk.write("class", desk.under("s2/", desk.right)))
    assert desk.scores() == {"s1": 10, "s2": "needs_review"}


def test_an_extension_given_before_the_work_arrives(desk):
    roster = desk.file("roster.csv", "username,name\none,Student One\ntwo,Student Two\n")
    desk.write("all", desk.under("501-88 - Student One - Mar 3, 2027 900 AM/", desk.right))
    desk.run("batch", "a1", "all", "--roster", roster, *POLICY)
    desk.run("adjust", "a1", "two", "--due", "2027-03-04", "--reason", "ill")
    desk.run(
        "batch", "a1", desk.write("all", desk.under("502-88 - Student Two - Mar 5, 2027 900 AM/", desk.right))
    )
    assert desk.scores() == {"501": 8, "502": 9}
    assert desk.grades()["502"].lateness == timedelta(hours=9, minutes=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--due", "2027-03-01 23:59"], "needs a time zone"),
        (["--late-penalty", "10"], "need a due date"),
        ([*POLICY[:3], "nan"], "from 0 to 100"),
        (["--out", "class"], "a folder of their own"),
    ],
)
def test_bad_options(desk, options, cause):
    assert cause in desk.run("batch", "a1", desk.pair(), *options, status=2)


def test_names_cannot_drive_the_terminal(desk):
    out = desk.run("batch", "a1", desk.write("all.zip", {"[red]\x1b[2J\nNext: x/a.pdf": ""}))
    assert "[red]" in out and "\x1b" not in out and "\nNext: x" not in out
