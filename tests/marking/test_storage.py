"""What the gradebook keeps, and how it opens one of the released format."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grader.cli import main
from grader.gradebook import open_gradebook
from grader.gradebook.piles import Piles
from grader.marking.reading import Work

HERE = Path(__file__).parent


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as db:
        db.executescript((HERE / "format_1.sql").read_text("utf-8"))
    return tmp_path


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_format_1_gradebook_gives_the_grades_that_it_gave(old):
    assert main(["export", "--out", str(old)]) == 0
    for before, after in zip(rows(HERE / "format_1.csv"), rows(old / "a1_tiny.csv"), strict=True):
        assert before.items() <= after.items()


def test_a_format_1_gradebook_keeps_its_history_and_code_and_can_be_marked(old):
    with open_gradebook(old) as book:
        history = [(id, a.kind, a.value, a.reason, a.author) for id, a in book.class_history("a1_tiny")]
        assert history[:2] == [
            ("s1", "score", "4", "first", "teacher"),
            ("s1", "score", "3", "second", "teacher"),
        ]
        assert (len(history), history[-1][:3]) == (8, ("s3", "bonus", ""))
        assert book.grade(book.overview(), book.students("a1_tiny")[0]).comments == {"why": "Très clair."}
        assert book.sources("a1_tiny", "s3") == {
            "s3.ipynb": {2: "def centre(x):\n    return x - x.mean(axis=0)"}
        }
        pile = Piles(book).get("a1_tiny", "why")
        assert pile.task.manual and (len(pile.done), len(pile.entries)) == (2, 3)
        assert "Run `grader batch`" in Work(pile, pile.entries[0].students[0].fingerprint).answer.missing


def test_every_file_comes_back_as_it_was_and_equal_files_are_stored_once(graded_course):
    handed_in = {path: path.read_bytes() for path in (graded_course / "class").rglob("*") if path.is_file()}
    with open_gradebook(graded_course / "grades") as book:
        kept = {
            graded_course / "class" / student.id / name: data
            for student in book.students("a1_tiny")
            for name, data in book.submission("a1_tiny", student.id).originals.items()
        }
        assert kept == handed_in
        assert book._db.execute("SELECT count(*) FROM contents").fetchone() == (len(set(handed_in.values())),)


def test_reports_read_no_file(root, monkeypatch):
    monkeypatch.setattr(
        "grader.gradebook.originals.Originals.content", lambda *_: pytest.fail("a file was read")
    )
    assert main(["report", "--out", str(root / "grades")]) == 0
