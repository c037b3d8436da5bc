"""What the gradebook keeps about the course as a whole."""

import sqlite3
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from grader.errors import InputError
from grader.gradebook.course_policy import CoursePolicy
from grader.gradebook.database import transaction
from grader.lms.people import Person
from grader.lms.posts import Receipt
from grader.lms.student import Student

T = TypeVar("T")


class Course:
    """The policy and the roster are copies of the course's files, so that a gradebook is whole alone."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def policy(self) -> CoursePolicy:
        return self._get("course", "", "policy", CoursePolicy) or CoursePolicy()

    def roster(self) -> list[Student]:
        return self._get("course", "", "roster", list[Student]) or []

    def folder(self) -> str:
        """Of the course that was last graded into this gradebook."""
        return self._get("course", "", "folder", str) or ""

    def keep_folder(self, folder: str) -> None:
        self._put("course", [("", "folder", folder)])

    def keep(self, policy: CoursePolicy, roster: list[Student]) -> None:
        self._put("course", [("", "policy", policy), ("", "roster", roster)])

    def person(self, assignment: str, student: str) -> Person | None:
        return self._get("people", assignment, student, Person)

    def index(self, people: Iterable[Person]) -> None:
        """So that one student's slip days can be worked out without matching the whole class."""
        with transaction(self._db):
            self._db.execute("DELETE FROM people")
            self._put("people", ((name, id, person) for person in people for name, id in person.ids.items()))

    def receipt(self, assignment: str, key: str) -> Receipt:
        return self._get("receipts", assignment, key, Receipt) or Receipt()

    def keep_receipts(self, assignment: str, receipts: dict[str, Receipt]) -> None:
        self._put("receipts", ((assignment, key, receipt) for key, receipt in receipts.items()))

    def _get(self, table: str, assignment: str, key: str, shape: type[T]) -> T | None:
        query = f"SELECT json FROM {table} WHERE assignment = ? AND key = ?"
        rows = self._db.execute(query, (assignment, key)).fetchall()
        try:
            return msgspec.json.decode(rows[0][0], type=shape) if rows else None
        except msgspec.DecodeError as error:
            raise InputError(f"The gradebook's table {table!r} cannot be read: {error}.") from None

    def _put(self, table: str, rows: Iterable[tuple[str, str, Any]]) -> None:
        encoded = [(name, key, msgspec.json.encode(value).decode()) for name, key, value in rows]
        with transaction(self._db):
            self._db.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", encoded)
