"""Damaged gradebooks, and things that are renamed."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

BOOK = Path("grades/gradebook.sqlite")


@pytest.fixture
def desk(desk):
    desk.run("batch", "a1", desk.pair())
    desk.run("adjust", "a1", "s2", "-q", "negate", "--score", "1", "--reason", "appeal")
    return desk


def without_the_index_entry(data):
    with closing(sqlite3.connect(BOOK)) as db:
        (size,) = db.execute("PRAGMA page_size").fetchone()
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name LIKE '%by_student'").fetchone()
    start = (page - 1) * size
    return data[:start] + data[start:].replace(b"a1_weeks2", b"a1_weeks3", 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data.replace(b'{"result":', b'{"result"!'),
        lambda data: data.replace(b"scorenegate", b"scoranegate"),
        without_the_index_entry,
    ],
)
def test_a_damaged_gradebook_is_reported_and_not_started_again(desk, damage):
    BOOK.write_bytes(damaged := damage(BOOK.read_bytes()))
    assert "is damaged" in desk.run("export", status=2)
    assert BOOK.read_bytes() == damaged
    assert "is damaged" in desk.run("batch", "a1", "class", status=2)


@pytest.mark.parametrize("in_two_steps", [False, True])
def test_a_renamed_folder_keeps_its_adjustments(desk, in_two_steps):
    Path("class/s2").rename("class/two")
    if in_two_steps:
        assert "the very work of s2" in desk.run("batch", "a1", "class")
        assert desk.scores() == {"s1": 10, "s2": 7, "two": "needs_review"}
    assert "s2 -> two" in desk.run("batch", "a1", "class", "--prune")
    assert desk.scores() == {"s1": 10, "two": 7}


def test_a_folder_that_became_a_zip_of_another_name(desk):
    shutil.rmtree("class/s2")
    desk.write("class/two.zip", desk.wrong)
    desk.run("batch", "a1", "class", "--prune")
    assert desk.scores() == {"s1": 10, "two": 7}


def test_a_latecomer_with_the_same_work_is_someone_else(desk):
    desk.run("batch", "a1", desk.write("late", desk.under("s3/", desk.wrong)))
    assert desk.scores() == {"s1": 10, "s2": 7, "s3": 6}


def test_adjustments_that_nobody_has_now_are_pointed_out_and_kept(desk):
    Path("class/s2").rename("s2")
    assert "--rename` gives their adjustments to a new id (1)\n  s2" in desk.run(
        "batch", "a1", "class", "--prune"
    )
    Path("s2").rename("class/s2")
    desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": 10, "s2": 7}


def test_a_new_roster_with_other_ids(desk):
    roster = "id,username,name\n1,s1,A\n2,s2,B\n{},s3,C\n"
    desk.run("batch", "a1", "class", "--roster", desk.file("r.csv", roster.format(3)))
    desk.run("adjust", "a1", "s3", "--score", "5", "--reason", "oral exam")
    desk.run("batch", "a1", "class", "--roster", desk.file("r.csv", roster.format("x3")))
    assert desk.scores() == {"s1": 10, "s2": 7, "x3": 5}


def test_a_renamed_assignment_keeps_its_adjustments(desk):
    Path("solutions/a1_week").rename("solutions/a1_signs")
    desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": 10, "s2": 7}
    assert [folder.name for folder in Path("grades/feedback").iterdir()] == ["a1_signs"]


@pytest.mark.parametrize(
    ("told", "students"), [("a1_week", {"s1": 10, "s2": 7, "s3": 10}), ("none", {"s3": 10})]
)
def test_staff_are_asked_when_the_work_does_not_show_a_rename(desk, told, students):
    Path("solutions/a1_week").rename("solutions/a2_week")
    late = desk.write("late", desk.under("s3/", desk.right))
    assert "--renamed-from a1_week" in desk.run("batch", "a2", late, status=2)
    desk.run("batch", "a2", late, "--renamed-from", told)
    assert {id: grade.score for id, grade in desk.grades("a2").items()} == students
