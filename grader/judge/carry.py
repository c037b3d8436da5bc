"""Error carried forward: a question does not pay again for the mistakes of its prerequisites."""

from collections.abc import Sequence

from grader.course.assignment import Assignment, Question
from grader.judge.attempts import Attempts
from grader.judge.outcome import Attempt
from grader.judge.solution import Solution

MAX_LEFT_IN = 3  # how many of the student's own prerequisites are tried, one at a time, among the right ones


def is_better(attempt: Attempt, than: Attempt) -> bool:
    """One with no verdict might be worth anything, so only full marks can replace it."""
    if attempt.passed or than.passed:
        return not than.passed
    return than.is_settled and (not attempt.is_settled or attempt.share > than.share)


class Carry:
    def __init__(self, assignment: Assignment, attempts: Attempts, solution: Solution, is_on: bool) -> None:
        self._assignment, self._attempts, self._solution, self._is_on = assignment, attempts, solution, is_on
        self._can_swap = is_on and assignment.is_authored

    def best_attempts(self, wanted: Sequence[Question]) -> dict[str, Attempt]:
        """At each wanted question, and at the prerequisites of those that fail."""
        assignment, attempts = self._assignment, self._attempts
        own = attempts.at_all([question for question in wanted if not question.manual], self._can_swap)
        order = [
            q
            for q in assignment.in_dependency_order
            if not q.manual and q.file not in attempts.program.ambiguous
        ]
        asked = {question.id for question in wanted}
        failing = (q for q in wanted if self._is_on and not (q.id in own and own[q.id].passed))
        needed = asked.union(*map(assignment.prerequisites, failing))
        own |= attempts.at_all([q for q in order if q.id in needed - asked], self._can_swap)

        found: dict[str, Attempt] = {}
        for question in (question for question in order if question.id in needed):
            broken = [
                id
                for id in assignment.prerequisites(question)
                if assignment.questions[id].names and not (id in found and found[id].passed)
            ]
            found[question.id] = best = self._best(question, own.get(question.id), broken)
            best.is_blank = self._is_blank(question, best)
        return found

    def _best(self, question: Question, own: Attempt | None, broken: list[str]) -> Attempt:
        if own and (own.passed or own.count("tampered") or self._is_blank(question, own)):
            return own
        if broken and self._can_swap:
            return self._carried(question, own, broken)
        own = own or self._attempts.at(question)
        if broken and self._is_on and own.is_settled:
            own.blocked_by = self._blocking(question, own, broken)
        return own

    def _is_blank(self, question: Question, attempt: Attempt) -> bool:
        outcomes, definitions = attempt.outcomes.values(), self._attempts.program.definitions
        if attempt.share or attempt.passed or attempt.count("inexact") or attempt.count("tampered"):
            return False
        own = [definitions[name] for name in question.names]
        if own and all(d.is_stub or not (d.location or d.likely_match) for d in own):
            is_variable = any(name in self._attempts.program.variables for name in question.names)
            if is_variable or all(d.is_stub for d in own):  # a stub need not raise
                return True
            return all(o.status == "not_attempted" or o.cause == "undefined" for o in outcomes)
        others = self._assignment.owners.keys() - set(question.names) if own else set()
        return all(o.status == "not_attempted" and o.raised_in not in others for o in outcomes)

    def _used(self, attempt: Attempt, ids: list[str]) -> list[str]:
        return [id for id in ids if attempt.called.intersection(self._assignment.questions[id].names)]

    def _swapping(self, question: Question, ids: list[str]) -> Attempt:
        attempt = self._attempts.at(question, ids)
        attempt.carried_from = self._used(attempt, ids)
        return attempt

    def _carried(self, question: Question, own: Attempt | None, broken: list[str]) -> Attempt:
        best = self._swapping(question, broken)
        # The student's code may rely on one prerequisite's quirks, and suffer from another's fault.
        for kept in (
            best.carried_from[-MAX_LEFT_IN:]
            if len(best.carried_from) > 1 and not best.count("runaway")
            else ()
        ):
            if not best.passed and is_better(
                other := self._swapping(question, [id for id in broken if id != kept]), best
            ):
                best = other
        # A test that right prerequisites pass by themselves says nothing about this answer.
        passed = {test for test, outcome in best.outcomes.items() if outcome.status == "passed"}
        gained = {test for test in passed if not own or own.outcomes[test].status != "passed"}
        unearned = gained & self._solution.passed_by_stub(question) if gained and best.called else set()
        if own is None and not unearned and (best.passed or not best.called or best.count("runaway")):
            return best
        own = own or self._attempts.at(question)
        best.outcomes |= {test: own.outcomes[test] for test in unearned}
        # On a tie, the run with sound prerequisites shows what is wrong with this question itself.
        if is_better(best, own) or not is_better(own, best) and best.behaviour() != own.behaviour():
            best.carried_from = best.carried_from or broken
            return best
        return own

    def _blocking(self, question: Question, own: Attempt, broken: list[str]) -> list[str]:
        if own.count("runaway") or own.count("out_of_memory"):
            return broken
        noted = self._attempts.at(question, broken, can_swap=False)
        return self._used(noted, broken) or (broken if noted.behaviour() != own.behaviour() else [])
