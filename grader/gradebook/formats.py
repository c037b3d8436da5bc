"""The gradebook's tables, and the step from each format to the next. A new gradebook takes every step."""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from grader.errors import InputError

TABLE = "CREATE TABLE {} (assignment TEXT, key TEXT, json TEXT, PRIMARY KEY (assignment, key))"


def _format_1(db: sqlite3.Connection) -> None:
    # Submissions and results are keyed by fingerprint, so that equal work is graded once.
    for name in "assignments", "enrolments", "students", "submissions", "results", "standings":
        db.execute(TABLE.format(name))
    db.execute("CREATE TABLE adjustments (assignment TEXT, key TEXT, json TEXT, n INTEGER)")
    db.execute("CREATE INDEX adjustments_by_student ON adjustments (assignment, key)")


FORMAT_2 = """
CREATE TABLE adjustments (
    assignment TEXT, student TEXT, kind TEXT, question TEXT, part TEXT, value TEXT, quote TEXT, reason TEXT,
    author TEXT, at TEXT, submission TEXT, answer TEXT, out_of REAL, number INTEGER
);
CREATE INDEX adjustments_by_student ON adjustments (assignment, student);
CREATE TABLE rubric_edits (
    number INTEGER PRIMARY KEY AUTOINCREMENT, assignment TEXT, question TEXT, item TEXT, text TEXT,
    points REAL, author TEXT, at TEXT
);
CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB);
CREATE TABLE files (
    assignment TEXT, fingerprint TEXT, place INTEGER, name TEXT, digest TEXT REFERENCES contents,
    PRIMARY KEY (assignment, fingerprint, place)
) WITHOUT ROWID;
CREATE TABLE answers (
    assignment TEXT, fingerprint TEXT, question TEXT, digest TEXT,
    PRIMARY KEY (assignment, fingerprint, question)
) WITHOUT ROWID;
CREATE TABLE markers (name TEXT PRIMARY KEY, token_hash TEXT) WITHOUT ROWID;
CREATE TABLE claims (
    marker TEXT, tab TEXT, assignment TEXT, question TEXT, work TEXT, until REAL, PRIMARY KEY (marker, tab)
) WITHOUT ROWID
"""


def _format_2(db: sqlite3.Connection) -> None:
    adjustments = db.execute("SELECT assignment, key, json, n FROM adjustments ORDER BY n").fetchall()
    tables = map(TABLE.format, ("pending_results", "course", "people", "receipts"))
    for statement in "DROP TABLE adjustments", *tables, *FORMAT_2.split(";"):
        db.execute(statement)  # `executescript` would commit half a step
    db.executemany(
        "INSERT INTO adjustments VALUES (:assignment, :student, :kind, :question, '', :value, '', :reason,"
        " :author, :at, :submission, '', :out_of, :number)",
        (
            json.loads(text) | {"assignment": assignment, "student": student, "number": number}
            for assignment, student, text, number in adjustments
        ),
    )
    _rewrite(db, "submissions", _with_typed_files)
    _rewrite(db, "assignments", lambda overview: _with_seed_and_tasks(db, overview))


def _with_seed_and_tasks(db: sqlite3.Connection, overview: dict[str, Any]) -> dict[str, Any]:
    """In format 1, only the results say which questions are manual."""
    query = "SELECT json FROM results WHERE assignment = ? ORDER BY rowid DESC LIMIT 1"
    results = [json.loads(text)["result"] for (text,) in db.execute(query, [overview["name"]]).fetchall()]
    tasks = {q["id"]: {"manual": q["manual"]} for result in results for q in result["questions"]}
    return overview | {"chosen_seed": overview["conditions"]["seed"], "tasks": tasks}


def _with_typed_files(submission: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept a notebook as marked text, and the reason for an unread file in place of its text."""
    files, notebooks, unread = {}, {}, {}
    for name, text in submission["files"].items():
        if text.startswith("# Not read: "):
            unread[name] = text.removeprefix("# Not read: ")
        elif name.lower().removesuffix(".txt").endswith(".ipynb"):
            _, *parts = re.split(r"(?m)^# %% cell (\d+)\n", text)
            notebooks[name] = dict(zip(parts[::2], (part[:-1] for part in parts[1::2]), strict=True))
        else:
            files[name] = text
    return submission | {"files": files, "notebooks": notebooks, "unread": unread}


def _rewrite(db: sqlite3.Connection, table: str, change: Callable[[Any], Any]) -> None:
    for row, text in db.execute(f"SELECT rowid, json FROM {table}").fetchall():
        db.execute(
            f"UPDATE {table} SET json = ? WHERE rowid = ?", [json.dumps(change(json.loads(text))), row]
        )


STEPS = (_format_1, _format_2)


def start(path: Path) -> None:
    """A new gradebook appears whole, so an empty file is always the remains of one that was lost."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(0o600)  # it holds the seed and everyone's work
    with closing(sqlite3.connect(draft)) as db:
        db.execute("PRAGMA journal_mode = MEMORY")
        _take_steps(db)
    draft.rename(path)


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged ({cause}), and was left as it is. Put back a copy of it. "
        "To start again without its adjustments, move it away."
    )


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _take_steps(db: sqlite3.Connection) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        for step in STEPS[_version(db) :]:  # read under the lock, since another run may have come first
            step(db)
        db.execute(f"PRAGMA user_version = {len(STEPS)}")


def bring_up_to_date(db: sqlite3.Connection, path: Path) -> None:
    if (version := _version(db)) < 1:
        raise damaged(path, "it is empty, or holds something else")
    if version > len(STEPS):
        raise InputError(f"{path} has schema version {version}, and this grader reads {len(STEPS)}.")
    # A broken index would hide adjustments with no error, and nothing could work them out again.
    if db.execute("PRAGMA integrity_check(adjustments)").fetchone() != ("ok",):
        raise damaged(path, "its adjustments cannot all be found")
    if version < len(STEPS):
        try:
            _take_steps(db)
        except (ValueError, KeyError, sqlite3.ProgrammingError) as error:
            raise damaged(path, f"a record cannot be read: {error}") from None
