"""Damaged gradebooks, and things that are renamed."""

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
        lambda data: data.replace(b'"question":"negate"', b'"questiom":"negate"'),
        without_the_index_entry,
    ],
)
def test_a_damaged_gradebook_is_reported_and_not_started_again(desk, damage):
    BOOK.write_bytes(damaged := damage(BOOK.read_bytes()))
    assert "is damaged" in desk.run("export", status=2)
    assert BOOK.read_bytes() == damaged
    assert "is damaged" in desk.run("batch", "a1", "class", status=2)
