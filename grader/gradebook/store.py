"""The gradebook: one SQLite file for a course's assignments. Every write is one transaction."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from grader.errors import InputError
from grader.gradebook import formats
from grader.gradebook.grades import Adjustment, Enrolment, Grade, Overview, StoredResult, in_force, settle
from grader.lms.student import Student
from grader.submission.model import Cells, Submission

FILE = "gradebook.sqlite"
PENDING = "pending"
T = TypeVar("T")


@contextmanager
def open_gradebook(folder: Path, create: bool = False) -> Iterator["Gradebook"]:
    path = folder / FILE
    try:
        if create and not path.exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with _locked(folder / ".lock", lambda: None):
                if not path.exists():  # another run may have come first
                    formats.start(path)
        if not path.is_file():
            raise InputError(
                f"No gradebook in {folder}. Run `grader batch` first, or name its folder with --out."
            )
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(f"Cannot use {path}: {getattr(error, 'strerror', error)}.") from None
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            formats.bring_up_to_date(db, path)
            yield Gradebook(folder, db)
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot use {path}: {error}. Put that right and run the command again.") from None
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise formats.damaged(path, error) from None


@contextmanager
def _locked(path: Path, on_wait: Callable[[], object]) -> Iterator[None]:
    """SQLite's lock is portable, and dies with its process."""
    with closing(sqlite3.connect(path, timeout=0.2)) as lock:
        for attempt in count():
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.OperationalError as error:
                if "locked" not in str(error):
                    raise
                if attempt == 0:
                    on_wait()
        yield


class Gradebook:
    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = db

    def assignments(self) -> list[str]:
        return [
            name for (name,) in self._db.execute("SELECT DISTINCT assignment FROM assignments ORDER BY 1")
        ]

    def overview(self, wanted: str | None = None) -> Overview:
        """The assignment with this name, unique prefix or path; with None, the only one."""
        names, prefix = self.assignments(), Path(wanted or "").name
        matches = [prefix] if prefix in names else [name for name in names if name.startswith(prefix)]
        if len(matches) != 1:
            raise InputError(
                f"Name one assignment of those graded in {self.folder}: {', '.join(names) or 'none'}."
            )
        overview = self.last_overview(matches[0])
        assert overview
        return overview

    def last_overview(self, assignment: str) -> Overview | None:
        return self._get("assignments", assignment, "", Overview)

    def grades(self, overview: Overview) -> Iterator[Grade]:
        """One per student, by id, each read when it is asked for."""
        return (self.grade(overview, student) for student in self.students(overview.name))

    def grade(self, overview: Overview, student: Student) -> Grade:
        graded = self.graded_work(overview.name, student.fingerprint)
        return settle(overview, student, graded, self.history(overview.name, student.id))

    def sources(self, assignment: str, student: str) -> dict[str, Cells]:
        """The code that was graded, by file name. Empty for a missing student."""
        submission = self.submission(assignment, student)
        return submission.code if submission else {}

    def students(self, assignment: str) -> list[Student]:
        rows = self._db.execute("SELECT json FROM students WHERE assignment = ? ORDER BY key", [assignment])
        return [self._decode(text, Student) for (text,) in rows]

    def submission(self, assignment: str, student: str) -> Submission | None:
        submission = self.work(assignment, self._fingerprint(assignment, student))
        return submission and replace(submission, student=student)

    def work(self, assignment: str, fingerprint: str) -> Submission | None:
        """Work is never deleted: a later download may build on an attempt that was replaced."""
        return self._get("submissions", assignment, fingerprint, Submission)

    def has_work(self, assignment: str, fingerprint: str) -> bool:
        query = "SELECT 1 FROM submissions WHERE assignment = ? AND key = ?"
        return bool(self._db.execute(query, (assignment, fingerprint)).fetchall())

    def keep_work(self, assignment: str, fingerprint: str, submission: Submission) -> None:
        with self.transaction():
            self._put("submissions", assignment, fingerprint, submission)

    def graded(self, assignment: str, student: str) -> StoredResult | None:
        return self.graded_work(assignment, self._fingerprint(assignment, student))

    def graded_work(self, assignment: str, fingerprint: str) -> StoredResult | None:
        return self._get("results", assignment, fingerprint, StoredResult)

    def pending_overview(self, assignment: str) -> Overview | None:
        """Of a regrade that has begun, and whose results do not count yet."""
        return self._get("assignments", assignment, PENDING, Overview)

    def pending_work(self, assignment: str, fingerprint: str) -> StoredResult | None:
        return self._get("pending_results", assignment, fingerprint, StoredResult)

    def history(self, assignment: str, student: str) -> list[Adjustment]:
        """Every adjustment ever made, oldest first."""
        query = "SELECT json FROM adjustments WHERE assignment = ? AND key = ? ORDER BY n"
        return [self._decode(text, Adjustment) for (text,) in self._db.execute(query, (assignment, student))]

    def adjusted(self, assignment: str) -> list[str]:
        """The ids that have adjustments in force, whether or not they are still in the class."""
        query = "SELECT DISTINCT key FROM adjustments WHERE assignment = ? ORDER BY key"
        ids = [id for (id,) in self._db.execute(query, [assignment])]
        return [id for id in ids if in_force(self.history(assignment, id))]

    def enrolment(self, assignment: str) -> Enrolment:
        return self._get("enrolments", assignment, "", Enrolment) or Enrolment()

    def enrol(
        self,
        overview: Overview,
        students: list[Student],
        renamed: Mapping[str, Sequence[str]],
        source: Enrolment | None = None,
    ) -> None:
        """Replace the class list."""
        name = overview.name
        with self.transaction():
            self._put("assignments", name, "", overview)
            self._put("enrolments", name, "", source or Enrolment())
            self._db.execute("DELETE FROM students WHERE assignment = ?", [name])
            for student in students:
                self._put("students", name, student.id, student)
            self.rename_students(name, renamed)

    def rename_students(self, name: str, renamed: Mapping[str, Sequence[str]]) -> None:
        """Adjustments follow each old id to its new ones, and are never lost."""
        with self.transaction():
            where = "FROM adjustments WHERE assignment = ? AND key = ?"
            moving = [
                (name, new, *row)
                for old, ids in renamed.items()
                for row in self._db.execute(f"SELECT json, n {where}", (name, old))
                for new in ids
            ]
            self._db.executemany(f"DELETE {where}", [(name, old) for old in renamed])
            self._db.executemany(
                "INSERT INTO adjustments VALUES (?, ?, ?, ?) EXCEPT SELECT * FROM adjustments", moving
            )

    def rename_assignment(self, old: str, new: str) -> None:
        query = "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.name = 'assignment'"
        with self.transaction():
            for (table,) in self._db.execute(query).fetchall():
                self._db.execute(f"UPDATE {table} SET assignment = ? WHERE assignment = ?", [new, old])
            for key in "", PENDING:
                if overview := self._get("assignments", new, key, Overview):
                    self._put("assignments", new, key, replace(overview, name=new))

    def save(
        self, assignment: str, submission: Submission, graded: StoredResult, is_pending: bool = False
    ) -> None:
        with self.transaction():
            self.keep_work(assignment, graded.fingerprint, submission)
            self._put("pending_results" if is_pending else "results", assignment, graded.fingerprint, graded)

    def save_overview(self, overview: Overview, is_pending: bool) -> None:
        with self.transaction():
            self._put("assignments", overview.name, PENDING if is_pending else "", overview)

    def end_regrade(self, assignment: str, overview: Overview | None) -> None:
        """With an overview, the pending results now count. With none, they are dropped."""
        with self.transaction():
            pending = "FROM pending_results WHERE assignment = ?"
            if overview:
                self._db.execute(f"REPLACE INTO results SELECT * {pending}", [assignment])
                self.save_overview(overview, is_pending=False)
            self._db.execute(f"DELETE {pending}", [assignment])
            self._db.execute(
                "DELETE FROM assignments WHERE assignment = ? AND key = ?", [assignment, PENDING]
            )

    def adjust(self, assignment: str, adjustments: Iterable[tuple[str, Adjustment]]) -> None:
        with self.transaction():
            (last,) = self._db.execute("SELECT coalesce(max(n), 0) FROM adjustments").fetchone()
            rows = [
                (assignment, id, _json(change), n) for n, (id, change) in enumerate(adjustments, last + 1)
            ]
            self._db.executemany("INSERT INTO adjustments VALUES (?, ?, ?, ?)", rows)

    def note_reported(self, assignment: str, scores: dict[str, str]) -> dict[str, str]:
        """Store the scores that staff are being shown, and return those that they were shown before."""
        with self.transaction():
            before = self._get("standings", assignment, "", dict[str, str]) or {}
            if before != before | scores:
                self._put("standings", assignment, "", before | scores)
        return before

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is stored, or none of it, and no other run writes meanwhile."""
        if self._db.in_transaction:
            yield
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def grading(self, assignment: str, on_wait: Callable[[], object]) -> AbstractContextManager[None]:
        """One run grades an assignment at a time."""
        return _locked(self.folder / f".{assignment}.lock", on_wait)

    def _fingerprint(self, assignment: str, student: str) -> str:
        found = self._get("students", assignment, student, Student)
        return found.fingerprint if found else ""

    def _get(self, table: str, assignment: str, key: str, shape: type[T]) -> T | None:
        query = f"SELECT json FROM {table} WHERE assignment = ? AND key = ?"
        rows = self._db.execute(query, (assignment, key)).fetchall()
        return self._decode(rows[0][0], shape) if rows else None

    def _decode(self, text: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(text, type=shape)
        except (msgspec.DecodeError, TypeError) as error:
            raise formats.damaged(self.folder / FILE, f"a record cannot be read: {error}") from None

    def _put(self, table: str, assignment: str, key: str, value: Any) -> None:
        self._db.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", (assignment, key, _json(value)))


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
