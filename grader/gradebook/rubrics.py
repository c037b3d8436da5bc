"""Each question's rubric. Every edit is kept, and an item is its latest edit."""

import hashlib
import math
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from grader.course.assignment import MANIFEST
from grader.course.tasks import Task
from grader.errors import InputError
from grader.gradebook.database import Conflict, now, transaction
from grader.text import points

MAX_POINTS = 1e6
# Where a manual question's count starts is edited and recorded like an item.
START, FULL_MARKS, ZERO = "start", "full marks", "zero"


class Item(Struct, frozen=True):
    id: str
    text: str  # empty once it is removed
    points: float


class Edit(NamedTuple):
    number: int
    question: str
    item: str
    text: str
    points: float
    author: str
    at: str


class Rubric:
    def __init__(self, edits: list[Edit]) -> None:
        self.latest = {edit.item: edit for edit in edits}
        self._texts = {edit.item: edit.text for edit in edits if edit.text}
        self.items = {
            id: Item(id, edit.text, edit.points)
            for id, edit in self.latest.items()
            if edit.text and id != START
        }

    def name(self, item: str) -> str:
        """Its last text, even if it has been removed."""
        return self._texts.get(item, item)

    @property
    def counts_down(self) -> bool:
        """As it was set, or else whether the rubric does nothing but take points off."""
        if START in self.latest:
            return self.latest[START].text == FULL_MARKS
        worths = [item.points for item in self.items.values()]
        return min(worths, default=0) < 0 and max(worths) <= 0

    @property
    def has_start(self) -> bool:
        """Items worth 0 do not tell where the count starts: one may say "Correct", or "No answer"."""
        return START in self.latest or any(item.points for item in self.items.values())

    @property
    def can_score(self) -> bool:
        return self.counts_down or any(item.points > 0 for item in self.items.values())


class Rubrics:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def edits(self, assignment: str, question: str | None = None) -> list[Edit]:
        """Oldest first."""
        query = f"SELECT {', '.join(Edit._fields)} FROM rubric_edits WHERE assignment = ?"
        rows = self._db.execute(
            f"{query} AND question = coalesce(?, question) ORDER BY 1", (assignment, question)
        )
        return [Edit(*row) for row in rows]

    def of(self, assignment: str, question: str) -> Rubric:
        return Rubric(self.edits(assignment, question))

    def edit(self, assignment: str, question: str, item: Item, seen: int, author: str) -> Edit:
        """An item with no id is new. `seen` is the number of the item's last edit that the author knew of."""
        if not (math.isfinite(item.points) and abs(item.points) <= MAX_POINTS):
            raise InputError(f"An item's points must be from -{MAX_POINTS:,.0f} to {MAX_POINTS:,.0f}.")
        with transaction(self._db):
            edits = self.edits(assignment, question)
            last = Rubric(edits).latest.get(item.id)
            if last and last.number != seen:
                worth = "" if item.id == START else f" ({points(last.points)})"
                became = f"changed it to “{last.text}”{worth}" if last.text else "removed it"
                raise Conflict(f"{last.author} {became} while you had it open.")
            id = item.id or f"item-{max((edit.number for edit in edits), default=0) + 1}"
            self._add(assignment, question, Item(id, item.text.strip(), item.points), author)
            return self.of(assignment, question).latest[id]

    def fix_start(self, assignment: str, question: str, author: str) -> None:
        """Once an answer has an item, no new item may turn the count round and so change its score."""
        if not (rubric := self.of(assignment, question)).has_start:
            raise InputError(
                "An item worth 0 could mean full marks or none. "
                "Under the rubric, choose where the count starts. Then give the item."
            )
        if START not in rubric.latest:
            self._add(
                assignment, question, Item(START, FULL_MARKS if rubric.counts_down else ZERO, 0), author
            )

    def follow_manifest(self, assignment: str, tasks: Mapping[str, Task]) -> None:
        """Take over what has changed in the manifest. An item there is known by its text."""
        known = {(e.question, e.item): e for e in self.edits(assignment) if e.author == MANIFEST}
        for question, task in tasks.items():
            for written in {written.text: written for written in task.rubric}.values():
                item = Item(
                    hashlib.sha256(written.text.encode()).hexdigest()[:12], written.text, written.points
                )
                last = known.pop((question, item.id), None)
                if not last or (last.text, last.points) != (item.text, item.points):
                    self._add(assignment, question, item, MANIFEST)
        given = "SELECT 1 FROM adjustments WHERE assignment = ? AND kind = 'item' AND part = ? LIMIT 1"
        for (question, id), last in known.items():
            # An item that has been given stays, or rewording it would take it from everyone.
            if last.text and question in tasks and not self._db.execute(given, (assignment, id)).fetchall():
                self._add(assignment, question, Item(id, "", 0), MANIFEST)

    def move(self, assignment: str, old: str, new: str) -> None:
        """Follow a question's new id."""
        with transaction(self._db):
            query = "UPDATE rubric_edits SET question = ? WHERE assignment = ? AND question = ?"
            # The new id's copies of the manifest's items would undo what markers have made of them.
            self._db.execute(
                "DELETE FROM rubric_edits WHERE assignment = ?1 AND question = ?2 AND author = ?4 AND"
                " (item, points) IN (SELECT item, points FROM rubric_edits"
                " WHERE assignment = ?1 AND question = ?3 AND author = ?4)",
                (assignment, new, old, MANIFEST),
            )
            self._db.execute(query, (new, assignment, old))

    def _add(self, assignment: str, question: str, item: Item, author: str) -> None:
        with transaction(self._db):
            self._db.execute(
                "INSERT INTO rubric_edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (assignment, question, item.id, item.text, item.points, author, now()),
            )
