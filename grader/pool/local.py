"""Grade on every core. The judges live in a process of their own: see host.py."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grader.course.assignment import Assignment
from grader.judge.settings import Finished, Hints, Job, Points, Settings
from grader.pool.process import Process
from grader.result import Result
from grader.submission.model import Submission


@dataclass
class Opening:
    """The host's first message."""

    folder: Path
    settings: Settings | None  # None only collects the tests
    processes: int | None = None  # None is one for each core
    temporary_course: bool = False  # the host deletes the course when it ends, and ends if it is left idle


class PoolDied(Exception):
    pass


class Pool:
    def __init__(self, opening: Opening) -> None:
        if opening.settings and any(arg.startswith("--se") for arg in sys.argv):  # --seed
            secrets = *opening.settings.secrets, Path(f"/proc/{os.getpid()}/cmdline")
            opening = replace(opening, settings=replace(opening.settings, secrets=secrets))
        self.host = Process("serve")
        self._send(opening)

    def _send(self, message: Any) -> None:
        try:
            self.host.send(message)
        except OSError:
            self._receive()  # it may have said why it ended
            raise PoolDied from None

    def _receive(self) -> Any:
        try:
            message = self.host.receive()
        except EOFError:
            raise PoolDied("the judges' process has ended; is the machine out of memory?") from None
        if isinstance(message, Exception):
            raise message
        return message

    def _ask(self, question: str) -> Any:
        self._send(question)
        return self._receive()

    def points(self) -> dict[str, Points]:
        """Of each question that has tests."""
        return self._ask("points")

    def set_aside(self) -> list[str]:
        return self._ask("set aside")

    def public_hints(self) -> dict[str, Hints]:
        return self._ask("public hints")

    def grade_all(self, jobs: Iterable[Job]) -> Iterator[Finished]:
        """In the order in which they finish. Jobs are taken only a little ahead of the judges."""
        waiting = iter(jobs)
        self._send("grade")
        while (message := self._receive()) != "done":
            if message == "next":
                self._send(next(waiting, None))
            else:
                yield message

    def grade(self, job: Job) -> Result:
        (finished,) = self.grade_all([job])
        return finished.result

    def close(self) -> None:
        self.host.close()


def open_pool(assignment: Assignment, settings: Settings, processes: int | None = 1) -> closing[Pool]:
    return closing(Pool(Opening(assignment.folder, settings, processes)))


def hidden_points(assignment: Assignment) -> dict[str, float]:
    """Raises InputError if the tests cannot be collected."""
    with closing(Pool(Opening(assignment.folder, None))) as pool:
        return {id: points.hidden for id, points in pool.points().items()}


def grade_class(
    assignment: Assignment, submissions: Iterable[Submission], settings: Settings, jobs: int | None
) -> Iterator[Finished]:
    with open_pool(assignment, settings, jobs) as pool:
        yield from pool.grade_all(map(Job, submissions))
