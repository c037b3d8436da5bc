"""One submission's attempts at its questions."""

from collections.abc import Callable, Sequence

from grader.course.assignment import Question
from grader.judge.outcome import Attempt
from grader.judge.runner import Reply, Request
from grader.judge.workers import Compiled
from grader.program.model import Program
from grader.submission.model import Submission

Run = Callable[[Request], Reply]


class Attempts:
    """It is compiled for the first, and each has a fresh suite and fresh workers."""

    def __init__(self, run: Run, submission: Submission, seed: str) -> None:
        self._run, self._submission, self._seed = run, submission, seed
        self._compiled: Compiled | None = None

    def at_all(
        self, questions: Sequence[Question], can_swap: bool, swapped: Sequence[str] = ()
    ) -> dict[str, Attempt]:
        """With `can_swap`, a question whose prerequisite runs away may be left for an attempt of its own."""
        if self._compiled and not questions:
            return {}
        ids = [question.id for question in questions]
        reply = self._run(Request(self._submission, ids, self._seed, self._compiled, list(swapped), can_swap))
        self._compiled = self._compiled or reply.compiled
        return reply.attempts

    def at(self, question: Question, swapped: Sequence[str] = (), can_swap: bool = True) -> Attempt:
        if swapped:
            self.at_all([], can_swap)  # its notes must come from a worker without them
        return self.at_all([question], can_swap, swapped)[question.id]

    @property
    def program(self) -> Program:
        assert self._compiled
        return self._compiled.program

    @property
    def notes(self) -> list[str]:
        assert self._compiled
        return self.program.notes + (self._compiled.notes or [])
