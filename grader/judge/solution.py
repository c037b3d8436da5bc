"""How the solution, its stubs and its known mistakes fare. Each runs once for a class, if needed."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import msgspec

from grader.course import markers
from grader.course.assignment import Assignment, Question
from grader.course.mistakes import Mistake, load_cases
from grader.errors import InputError
from grader.judge.attempts import Attempts, Run
from grader.judge.fresh import JudgeFailed
from grader.judge.outcome import Attempt, Outcome
from grader.judge.runner import Request
from grader.judge.settings import HINTS, Hints
from grader.judge.tests import Test
from grader.submission.model import Submission

T = TypeVar("T")


class Solution:
    def __init__(self, assignment: Assignment, run: Run, seed: str, known: dict[Hashable, Any]) -> None:
        """A pool's judges share what is `known`."""
        self._assignment, self._run, self._seed, self._known = assignment, run, seed, known
        self._tested = [question for question in assignment.manifest.questions if not question.manual]

    def _once(self, work: Callable[..., T], *ids: str) -> T:
        if (key := (self._seed, work.__name__, *ids)) not in self._known:
            self._known[key] = work(*(self._assignment.questions[id] for id in ids))
        return self._known[key]

    def _attempts(self, sources: dict[str, str]) -> Attempts:
        return Attempts(self._run_soundly, Submission(student="", files=sources), self._seed)

    def _run_soundly(self, request: Request) -> Any:
        """A passing fault of the machine's must not be remembered for the whole class."""
        reply = self._run(request)
        for outcome in (o for attempt in reply.attempts.values() for o in attempt.outcomes.values()):
            if outcome.status == "grader_error":
                raise JudgeFailed(outcome.message)
        return reply

    def _alone(self, question: Question) -> Attempt:
        return self._attempts(self._assignment.sources).at(question)

    def _together(self) -> dict[Test, Outcome]:
        """Its failures in a run of the whole suite. Raises InputError if any test cannot be sealed."""
        attempts = self._attempts(self._assignment.sources).at_all(self._tested, can_swap=False)
        failures = {
            t: o for attempt in attempts.values() for t, o in attempt.outcomes.items() if o.status != "passed"
        }
        refused = {test: outcome.message for test, outcome in failures.items() if outcome.cause == "inexact"}
        if doubtful := [
            t
            for t, o in failures.items()
            if o.status in ("failed", "error") and not (t.in_worker or o.cause in ("runaway", "banned"))
        ]:
            request = Request(Submission(student=""), list(attempts), self._seed, in_one_process=True)
            direct = self._run(request).attempts
            for test in (
                test for test in doubtful if direct[test.question].outcomes[test].status == "passed"
            ):
                said = " ".join(failures[test].message.split())[:300]
                refused[test] = f"the solution passes it in one process, but not from a worker ({said})"
        if refused:
            raise InputError(self._refusal(refused))
        return failures

    def _refusal(self, refused: dict[Test, str]) -> str:
        reasons = {test.function: reason for test, reason in refused.items()}
        return "\n".join(
            [
                f"These tests of {self._assignment.name} cannot be sealed:",
                *(f"  {function}: {reason}" for function, reason in reasons.items()),
                "Mark each with @pytest.mark.in_worker, or set `in_worker = true` in the manifest. "
                "If one only needs a file, list that under `given`.",
            ]
        )

    def failures(self, question: Question) -> dict[Test, Outcome]:
        """The tests that it does not pass. One may need what another question's test has left behind."""
        if self._once(self._alone, question.id).passed:
            return {}
        return {
            test: outcome
            for test, outcome in self._once(self._together).items()
            if test.question == question.id
        }

    def _passed_by_stub(self, question: Question) -> set[Test]:
        swapped = [
            id for id in self._assignment.prerequisites(question) if self._assignment.questions[id].names
        ]
        handed_out = markers.stubs(self._assignment) | dict.fromkeys(
            markers.unmarked(self._assignment).values(), ""
        )
        attempt = self._attempts(handed_out).at(question, swapped)
        return {test for test, outcome in attempt.outcomes.items() if outcome.status == "passed"}

    def passed_by_stub(self, question: Question) -> set[Test]:
        """The tests that right prerequisites pass by themselves, with no answer to the question."""
        return self._once(self._passed_by_stub, question.id)

    def hints_by_behaviour(self, question: Question, public_only: bool = False) -> Hints:
        """Where two mistakes fail alike and their hints differ, there is none."""
        alike: dict[str, list[Mistake]] = {}
        for mistake in self._once(self._mistakes):
            if mistake.question == question.id:
                attempt = self._attempts(mistake.apply(self._assignment, self._assignment.sources)).at(
                    question
                )
                alike.setdefault(attempt.behaviour(public_only), []).append(mistake)
        return {
            behaviour: (first.name, first.hint)
            for behaviour, (first, *others) in alike.items()
            if behaviour and all(other.hint == first.hint for other in others)
        }

    def _mistakes(self) -> list[Mistake]:
        return load_cases(self._assignment).mistakes

    def _released_hints(self) -> dict[str, Hints]:
        path = self._assignment.folder / HINTS
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Hints]) if path.exists() else {}

    def hints(self, question: Question) -> Hints:
        if self._assignment.is_authored:
            return self._once(self.hints_by_behaviour, question.id)
        return self._once(self._released_hints).get(question.id, {})
