"""The files that were handed in, byte for byte. Equal files are stored once."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping

from grader.course.tasks import Task
from grader.gradebook.answers import Answers, code_digest
from grader.gradebook.database import transaction
from grader.submission.model import Submission

OF_WORK = "WHERE assignment = ? AND fingerprint = ?"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Files(Mapping[str, bytes]):
    """One submission's files by name, each read when it is asked for."""

    def __init__(self, originals: "Originals", digests: dict[str, str]) -> None:
        self._originals, self.digests = originals, digests

    def __getitem__(self, name: str) -> bytes:
        return self._originals.content(self.digests[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)


class Originals:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def keep(self, assignment: str, fingerprint: str, files: Mapping[str, bytes]) -> None:
        with transaction(self._db):
            self._db.execute(f"DELETE FROM files {OF_WORK}", (assignment, fingerprint))
            for place, (name, data) in enumerate(files.items()):
                self._db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (key := digest(data), data))
                self._db.execute(
                    "INSERT INTO files VALUES (?, ?, ?, ?, ?)", (assignment, fingerprint, place, name, key)
                )

    def files(self, assignment: str, fingerprint: str) -> Files:
        query = f"SELECT name, digest FROM files {OF_WORK} ORDER BY place"
        return Files(self, dict(self._db.execute(query, (assignment, fingerprint))))

    def content(self, digest: str) -> bytes:
        for (data,) in self._db.execute("SELECT data FROM contents WHERE digest = ?", [digest]).fetchall():
            return data
        raise KeyError(digest)

    def index_answers(
        self, assignment: str, fingerprint: str, work: Submission, tasks: Mapping[str, Task]
    ) -> None:
        """With each answer's digest at hand, no notebook is read to group answers or see a change."""
        if work.originals and any(task.manual for task in tasks.values()):
            answers, of_code = Answers(work.originals, tasks), code_digest(work)
            rows = [
                (assignment, fingerprint, id, answers.digest(id) if task.manual else of_code)
                for id, task in tasks.items()
            ]
            with transaction(self._db):
                self._db.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)

    def answers_of(self, assignment: str, fingerprint: str) -> dict[str, str]:
        """Digests by question."""
        query = f"SELECT question, digest FROM answers {OF_WORK}"
        return dict(self._db.execute(query, (assignment, fingerprint)))

    def answers_to(self, assignment: str, question: str) -> dict[str, str]:
        """Digests by fingerprint."""
        query = "SELECT fingerprint, digest FROM answers WHERE assignment = ? AND question = ?"
        return dict(self._db.execute(query, (assignment, question)))
