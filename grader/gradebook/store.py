"""The gradebook: one SQLite file for a course's assignments. Every write is one transaction."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import astuple, replace

from grader.errors import InputError
from grader.gradebook import formats
from grader.gradebook.course import Course
from grader.gradebook.database import transaction
from grader.gradebook.grades import Enrolment, Grade, Overview, StoredResult, settle
from grader.gradebook.markers import Markers
from grader.gradebook.marks import Adjustment, in_force
from grader.gradebook.originals import Originals
from grader.gradebook.rubrics import Rubrics
from grader.gradebook.term import Term
from grader.lms.student import Student
from grader.submission.model import Cells, Submission

FILE = "gradebook.sqlite"
PENDING = "pending"
COLUMNS = Adjustment.__struct_fields__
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
    with reopen_gradebook(folder) as book:
        formats.bring_up_to_date(book._db, path)
        yield book


@contextmanager
def reopen_gradebook(folder: Path) -> Iterator["Gradebook"]:
    """Once `open_gradebook` has checked the file. Any thread may use it, but only one at a time."""
    path = folder / FILE
    try:
        address = f"{path.absolute().as_uri()}?mode=rw"  # never start an empty one
        with closing(sqlite3.connect(address, timeout=60, uri=True, check_same_thread=False)) as db:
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
        self.originals, self.rubrics, self.markers = Originals(db), Rubrics(db), Markers(db)
        self.course = Course(db)
        self._term: tuple[tuple[int, int], Term] | None = None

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
        if not (term := self.term()).policy.slip_days:
            return self.grade_alone(overview, student)
        entries = term.standing_of(overview.name, student).entries
        return next(entry.grade for entry in entries if entry.grade and entry.column.name == overview.name)

    def term(self) -> Term:
        version = self.outside_version(), self._db.total_changes
        if not self._term or self._term[0] != version:
            self._term = version, Term(self)
        return self._term[1]

    def grade_alone(self, overview: Overview, student: Student) -> Grade:
        """Without slip days, which depend on the student's other assignments."""
        name, history = overview.name, self.history(overview.name, student.id)
        graded = self.graded_work(name, student.fingerprint)
        answers = self.originals.answers_of(name, student.fingerprint) if history else {}
        return settle(overview, student, graded, history, partial(self.rubrics.of, name), answers)

    def sources(self, assignment: str, student: str) -> dict[str, Cells]:
        """The code that was graded, by file name. Empty for a missing student."""
        submission = self.work_without_originals(assignment, self._fingerprint(assignment, student))
        return submission.code if submission else {}

    def students(self, assignment: str) -> list[Student]:
        rows = self._db.execute("SELECT json FROM students WHERE assignment = ? ORDER BY key", [assignment])
        return [self._decode(text, Student) for (text,) in rows]

    def student(self, assignment: str, id: str) -> Student | None:
        return self._get("students", assignment, id, Student)

    def submission(self, assignment: str, student: str) -> Submission | None:
        submission = self.work(assignment, self._fingerprint(assignment, student))
        return submission and replace(submission, student=student)

    def work(self, assignment: str, fingerprint: str) -> Submission | None:
        """Work is never deleted: a later download may build on an attempt that was replaced."""
        submission = self.work_without_originals(assignment, fingerprint)
        return submission and replace(
            submission, originals=dict(self.originals.files(assignment, fingerprint))
        )

    def work_without_originals(self, assignment: str, fingerprint: str) -> Submission | None:
        return self._get("submissions", assignment, fingerprint, Submission)

    def has_work(self, assignment: str, fingerprint: str) -> bool:
        query = "SELECT 1 FROM submissions WHERE assignment = ? AND key = ?"
        return bool(self._db.execute(query, (assignment, fingerprint)).fetchall())

    def keep_work(self, assignment: str, fingerprint: str, submission: Submission) -> None:
        with self.transaction():
            self._put("submissions", assignment, fingerprint, replace(submission, originals={}))
            self.originals.keep(assignment, fingerprint, submission.originals)

    def graded(self, assignment: str, student: str) -> StoredResult | None:
        return self.graded_work(assignment, self._fingerprint(assignment, student))

    def graded_work(self, assignment: str, fingerprint: str) -> StoredResult | None:
        return self._get("results", assignment, fingerprint, StoredResult)

    def result_versions(self, assignment: str) -> dict[str, int]:
        """For the fingerprint of each graded work, a number that changes whenever its result does."""
        return dict(self._db.execute("SELECT key, rowid FROM results WHERE assignment = ?", [assignment]))

    def pending_overview(self, assignment: str) -> Overview | None:
        """Of a regrade that has begun, and whose results do not count yet."""
        return self._get("assignments", assignment, PENDING, Overview)

    def pending_work(self, assignment: str, fingerprint: str) -> StoredResult | None:
        return self._get("pending_results", assignment, fingerprint, StoredResult)

    def history(self, assignment: str, student: str) -> list[Adjustment]:
        """Every adjustment ever made, oldest first."""
        return [adjustment for _, adjustment in self._adjustments(assignment, "student = ?", student)]

    def class_history(self, assignment: str, question: str | None = None) -> list[tuple[str, Adjustment]]:
        """Each with its student's id, oldest first."""
        return self._adjustments(assignment, "question = coalesce(?, question)", question)

    def _adjustments(self, assignment: str, where: str, value: str | None) -> list[tuple[str, Adjustment]]:
        query = f"SELECT student, {', '.join(COLUMNS)} FROM adjustments WHERE assignment = ? AND {where}"
        rows = self._db.execute(f"{query} ORDER BY number", (assignment, value))
        try:
            return [
                (id, msgspec.convert(dict(zip(COLUMNS, row, strict=True)), Adjustment)) for id, *row in rows
            ]
        except msgspec.ValidationError as error:
            raise formats.damaged(self.folder / FILE, f"a record cannot be read: {error}") from None

    def adjusted(self, assignment: str) -> list[str]:
        """The ids that have adjustments in force, whether or not they are still in the class."""
        query = "SELECT DISTINCT student FROM adjustments WHERE assignment = ? ORDER BY 1"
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
            self.save_overview(overview, is_pending=False)
            self._put("enrolments", name, "", source or Enrolment())
            self._db.execute("DELETE FROM students WHERE assignment = ?", [name])
            for student in students:
                self._put("students", name, student.id, student)
            self.rename_students(name, renamed)

    def rename_students(self, name: str, renamed: Mapping[str, Sequence[str]]) -> None:
        """Adjustments follow each old id to its new ones, and are never lost."""
        with self.transaction():
            moving = [
                (new, made) for old, ids in renamed.items() for made in self.history(name, old) for new in ids
            ]
            query = "DELETE FROM adjustments WHERE assignment = ? AND student = ?"
            self._db.executemany(query, [(name, old) for old in renamed])
            self._insert(name, [(new, made) for new, made in moving if made not in self.history(name, new)])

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
            if overview := self._get("assignments", assignment, PENDING if is_pending else "", Overview):
                self.originals.index_answers(assignment, graded.fingerprint, submission, overview.tasks)

    def save_overview(self, overview: Overview, is_pending: bool) -> None:
        with self.transaction():
            self._put("assignments", overview.name, PENDING if is_pending else "", overview)
            if not is_pending:
                self.rubrics.follow_manifest(overview.name, overview.tasks)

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

    def adjust(self, assignment: str, adjustments: Iterable[tuple[str, Adjustment]]) -> list[Adjustment]:
        """Returns them as they were stored, with their numbers."""
        with self.transaction():
            (last,) = self._db.execute("SELECT coalesce(max(number), 0) FROM adjustments").fetchone()
            rows = [(id, replace(made, number=n)) for n, (id, made) in enumerate(adjustments, last + 1)]
            self._insert(assignment, rows)
        return [made for _, made in rows]

    def _insert(self, assignment: str, rows: list[tuple[str, Adjustment]]) -> None:
        query = f"INSERT INTO adjustments (assignment, student, {', '.join(COLUMNS)})"
        values = [(assignment, id, *astuple(made)) for id, made in rows]
        self._db.executemany(f"{query} VALUES (?, ?{', ?' * len(COLUMNS)})", values)

    def note_reported(self, assignment: str, scores: dict[str, str]) -> dict[str, str]:
        """Store the scores that staff are being shown, and return those that they were shown before."""
        with self.transaction():
            before = self._get("standings", assignment, "", dict[str, str]) or {}
            if before != before | scores:
                self._put("standings", assignment, "", before | scores)
        return before

    def outside_version(self) -> int:
        """Changes whenever another connection has written."""
        return self._db.execute("PRAGMA data_version").fetchone()[0]

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def grading(self, assignment: str, on_wait: Callable[[], object]) -> AbstractContextManager[None]:
        """One run grades an assignment at a time."""
        return _locked(self.folder / f".{assignment}.lock", on_wait)

    def _fingerprint(self, assignment: str, student: str) -> str:
        found = self.student(assignment, student)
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
