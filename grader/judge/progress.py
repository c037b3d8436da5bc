"""The outcomes of one run so far, and which of its tests need not be run because of them."""

from collections import Counter, deque
from collections.abc import Iterable

from grader.course.assignment import Assignment
from grader.judge.outcome import Attempt, Outcome
from grader.judge.tests import Test

MAX_RUNAWAYS = 2  # in one attempt at one question


class Progress:
    def __init__(self, assignment: Assignment, questions: Iterable[str], can_wait: bool) -> None:
        """With `can_wait`, a question whose prerequisite meets a limit is left for a later run."""
        self.attempts = {id: Attempt() for id in questions}
        self._assignment, self._can_wait = assignment, can_wait
        self._waiting: deque[Test] = deque()
        self._runaways: Counter[str] = Counter()
        self._met_a_limit: set[str] = set()
        self._given_up: dict[str, Outcome] = {}  # for each question's remaining tests

    def put_first(self, tests: list[Test]) -> None:
        self._waiting.extendleft(reversed(tests))

    def next_test(self) -> Test | None:
        while self._waiting:
            test = self._waiting.popleft()
            prerequisites = self._assignment.prerequisites(self._assignment.questions[test.question])
            if self._can_wait and not self._met_a_limit.isdisjoint(prerequisites):
                self.attempts.pop(test.question, None)
            elif outcome := self._given_up.get(test.question):
                self.attempts[test.question].outcomes[test] = outcome
            elif test.question in self.attempts:
                return test
        return None

    @property
    def upcoming(self) -> Test | None:
        """The next in line. A wide fixture that it does not share ends with the present test."""
        return self._waiting[0] if self._waiting else None

    def record(self, test: Test, outcome: Outcome) -> None:
        question = test.question
        self.attempts[question].outcomes[test] = outcome
        if outcome.cause == "banned":
            self._given_up[question] = Outcome("failed", outcome.message, "banned")
        if outcome.cause == "runaway" or outcome.status == "out_of_memory":
            if not self._met_a_limit:
                self._put_prerequisites_first()
            self._met_a_limit.add(question)
        if outcome.cause == "runaway":
            self._runaways[question] += 1
            if self._runaways[question] == MAX_RUNAWAYS:
                message = "Not run, because two tests of this question had to be stopped."
                self._given_up[question] = Outcome(outcome.status, message, "runaway")

    def _put_prerequisites_first(self) -> None:
        """In pytest's order, one endless loop could be met by each question that calls it."""
        rank = {question.id: number for number, question in enumerate(self._assignment.in_dependency_order)}
        self._waiting = deque(sorted(self._waiting, key=lambda test: (test.hidden, rank[test.question])))
