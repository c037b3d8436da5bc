"""Who may mark, and which answers they have open."""

import hashlib
import secrets
import sqlite3
import time
from typing import NamedTuple

from grader.errors import InputError
from grader.gradebook.database import transaction

CLAIM_SECONDS = 180  # an open page renews its claim, and a browser may let it do so only once a minute
MAX_NAME = 60


class Seat(NamedTuple):
    """One marker's one browser tab."""

    marker: str
    tab: str


def new_token() -> str:
    return secrets.token_hex(16)


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Markers:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def invited(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM markers ORDER BY name")]

    def invite(self, name: str) -> str:
        """Returns the token of their link, which is not stored. An earlier link of theirs stops working."""
        if not (0 < len(name) <= MAX_NAME and name.isprintable()):
            raise InputError(f"Give the marker a name of 1 to {MAX_NAME} characters.")
        with transaction(self._db):
            self._db.execute("REPLACE INTO markers VALUES (?, ?)", (name, _hashed(token := new_token())))
        return token

    def revoke(self, name: str) -> None:
        with transaction(self._db):
            self._db.execute("DELETE FROM markers WHERE name = ?", [name])
            self._db.execute("DELETE FROM claims WHERE marker = ?", [name])

    def with_token(self, token: str) -> str | None:
        found = self._db.execute("SELECT name FROM markers WHERE token_hash = ?", [_hashed(token)]).fetchall()
        return found[0][0] if found else None

    def open_elsewhere(self, assignment: str, question: str, seat: Seat) -> dict[str, str]:
        """Who has each piece of work open at this question."""
        query = "SELECT work, marker FROM claims WHERE assignment = ? AND question = ? AND until > ?"
        rows = self._db.execute(
            f"{query} AND (marker, tab) != (?, ?)", (assignment, question, time.time(), *seat)
        )
        return dict(rows)

    def claim(self, assignment: str, question: str, work: str, seat: Seat) -> None:
        """In place of whatever the seat had open."""
        with transaction(self._db):
            row = *seat, assignment, question, work, time.time() + CLAIM_SECONDS
            self._db.execute("REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?)", row)

    def release(self, seat: Seat) -> None:
        with transaction(self._db):
            self._db.execute(
                "DELETE FROM claims WHERE (marker, tab) = (?, ?) OR until < ?", (*seat, time.time())
            )
