"""Recognise known mistakes by how they fail. Each runs once for a class, and only if someone needs it."""

from functools import cached_property

import msgspec

from grader.course.assignment import Question
from grader.course.mistakes import Mistake, load_cases
from grader.judge.bench import Bench
from grader.judge.outcome import Attempt
from grader.judge.runner import Runner
from grader.submission.model import Submission

FILE = "hints.json"  # in a release: question -> behaviour on the public tests -> (name, hint)
Hints = dict[str, tuple[str, str]]


class Staff:
    """How the solution and its known mistakes fare under one seed."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.assignment = bench, bench.assignment
        self._solutions: dict[str, Attempt] = {}

    @cached_property
    def _mistakes(self) -> list[Mistake]:
        return load_cases(self.assignment).mistakes

    def _attempt(self, question: Question, sources: dict[str, str]) -> Attempt:
        return Runner(self.bench, Submission(student="", files=sources), is_staff=True).attempt([question])[
            question.id
        ]

    def solution(self, question: Question) -> Attempt:
        if question.id not in self._solutions:
            # This run is there to try the tests themselves.
            self._solutions[question.id] = self._attempt(question, self.assignment.sources)
        return self._solutions[question.id]

    def table(self, question: Question, public_only: bool = False) -> Hints:
        """By behaviour. Where two mistakes fail alike and their hints differ, there is none."""
        alike: dict[str, list[Mistake]] = {}
        for mistake in (mistake for mistake in self._mistakes if mistake.question == question.id):
            attempt = self._attempt(question, mistake.apply(self.assignment, self.assignment.sources))
            alike.setdefault(attempt.behaviour(public_only), []).append(mistake)
        return {
            behaviour: (first.name, first.hint)
            for behaviour, (first, *others) in alike.items()
            if behaviour and all(other.hint == first.hint for other in others)
        }

    @cached_property
    def _released(self) -> dict[str, Hints]:
        path = self.assignment.folder / FILE
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Hints]) if path.exists() else {}

    def hints(self, question: Question) -> Hints:
        return self.table(question) if self.assignment.is_authored else self._released.get(question.id, {})
