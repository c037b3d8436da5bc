"""Grade one submission after another. The judge runs no test itself: see fresh.py."""

import traceback
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from msgspec.structs import replace

from grader.course.assignment import Question
from grader.errors import InputError
from grader.judge.attempts import Attempts
from grader.judge.carry import Carry, is_better
from grader.judge.fresh import JudgeFailed
from grader.judge.outcome import Attempt, Outcome
from grader.judge.runner import Reply, Request
from grader.judge.scoring import score
from grader.judge.settings import Finished, Hints, Job, Settings
from grader.judge.solution import Solution
from grader.judge.suite import Suite
from grader.judge.workers import Unloadable
from grader.program.model import Program
from grader.result import QuestionResult, Result, Status, unscored

MAX_NOTES = 20


class Judge:
    def __init__(
        self, suite: Suite, settings: Settings, confinement: str, run: Callable[[Request], Reply | Exception]
    ) -> None:
        self.suite, self.assignment, self.settings = suite, suite.assignment, settings
        self.known: dict[Hashable, Any] = {}  # of the solution
        self.run_afresh, self._confinement = run, confinement
        self._reads = set(suite.accesses.reads)
        self._has_faulty_test = False

    def _run(self, request: Request) -> Reply:
        if isinstance(reply := self.run_afresh(request), Exception):
            raise reply
        self._reads |= reply.reads
        return reply

    def _solution(self, seed: str) -> Solution:
        return Solution(self.assignment, self._run, seed, self.known)

    def grade(self, job: Job) -> Finished:
        self._has_faulty_test = False
        try:
            if job.submission.refused:
                return self.unsettled(job, "needs_review", job.submission.refused)
            return Finished(self._grade(job), sorted(self._reads), self._has_faulty_test)
        except Unloadable as problem:
            return self.unsettled(job, "needs_review", f"The submission was not graded. {problem}")
        except JudgeFailed as failure:
            return self.unsettled(job, "grader_error", str(failure))
        except InputError:
            raise
        except Exception as error:
            traceback.print_exc()
            return self.unsettled(job, "grader_error", f"The grader failed ({type(error).__name__}).")

    def public_hints(self) -> dict[str, Hints]:
        """For a release, by question. Raises InputError unless the solution passes every test."""
        solution = self._solution(self.settings.seed)
        tested = [question for question in self.assignment.manifest.questions if not question.manual]
        if failed := [question.id for question in tested if solution.failures(question)]:
            raise InputError(
                f"Nothing was released, because the solution of {self.assignment.name} fails "
                f"{', '.join(failed)}. Run `grader verify`."
            )
        return {question.id: solution.hints_by_behaviour(question, public_only=True) for question in tested}

    def _wanted(self, job: Job) -> list[Question]:
        return [
            q for q in self.assignment.manifest.questions if job.questions is None or q.id in job.questions
        ]

    def _grade(self, job: Job) -> Result:
        solution, wanted = self._solution(seed := job.seed or self.settings.seed), self._wanted(job)
        attempts = Attempts(self._run, job.submission, seed)
        best = Carry(self.assignment, attempts, solution, self.settings.carry).best_attempts(wanted)
        program, notes, questions, libraries = attempts.program, attempts.notes, [], set[str]()
        for question in wanted:
            if question.manual:
                questions.append(unscored(question, "needs_review", "Staff grade this question by hand."))
            elif doubt := self._doubt(question, best.get(question.id), program):
                questions.append(unscored(question, "needs_review", doubt))
            elif self.suite.tests[question.id]:
                attempt, graded = self._at_check_cells(job, question, best[question.id], program, notes)
                if job.diagnose and self.assignment.is_authored:
                    self._compare_with(solution, question, attempt)
                questions.append(scored := score(question, attempt, graded))
                if job.diagnose and scored.behaviour:
                    scored.mistake, scored.hint = solution.hints(question).get(scored.behaviour, (None, None))
                libraries |= {
                    o.library for o in attempt.outcomes.values() if o.library and not attempt.is_blank
                }
        result = self._result(job, questions, notes)
        result.files, result.helpers, result.missing_libraries = (
            program.files,
            program.helpers,
            sorted(libraries),
        )
        return result

    def _doubt(self, question: Question, attempt: Attempt | None, program: Program) -> str:
        """Why it is unclear which code to grade. An unclear prerequisite matters unless it is swapped."""
        files = [question.file]
        is_replaced = question.names and self.settings.carry and self.assignment.is_authored
        if attempt and not (attempt.passed or attempt.is_blank or is_replaced):
            files += [self.assignment.questions[id].file for id in self.assignment.prerequisites(question)]
        return next((program.ambiguous[file] for file in files if file in program.ambiguous), "")

    def _at_check_cells(
        self, job: Job, question: Question, attempt: Attempt, program: Program, notes: list[str]
    ) -> tuple[Attempt, Program]:
        """A later cell may spoil a function that was right when it was checked. The better one counts."""
        submission, seed, best = job.submission, job.seed or self.settings.seed, (attempt, program)
        notebook = program.files.get(question.file, "")
        checks = [
            c.cell for c in program.checks if c.notebook == notebook and c.question in ("", question.id)
        ]
        for cell in sorted(set(checks)) if question.id not in self.suite.variables else ():
            if best[0].passed or attempt.is_blank:
                break
            above = {
                number: text for number, text in submission.notebooks[notebook].items() if number <= cell
            }
            earlier = Attempts(
                self._run, replace(submission, notebooks=submission.notebooks | {notebook: above}), seed
            )
            try:
                found = Carry(
                    self.assignment, earlier, self._solution(seed), self.settings.carry
                ).best_attempts([question])
            except Unloadable:
                continue
            if (
                earlier.program.files.get(question.file) == notebook
                and found[question.id].is_settled
                and is_better(found[question.id], best[0])
            ):
                best = found[question.id], earlier.program
                notes.append(
                    f"{question.id} was graded as at the check in cell {cell}; a later cell spoils it"
                )
        return best

    def _compare_with(self, solution: Solution, question: Question, attempt: Attempt) -> None:
        """A test that the solution fails too, on this seed and in this place, is no evidence."""
        if attempt.passed or attempt.is_blank:
            return
        for test, theirs in solution.failures(question).items():
            if theirs.cause == "rigged":  # the question asks for such an object
                if attempt.outcomes[test].cause == "rigged":
                    attempt.outcomes[test] = Outcome("passed")
            elif attempt.outcomes[test].status != "passed":
                message = f"The solution does not pass this test either: {theirs.message}"
                attempt.outcomes[test] = Outcome("grader_error", message, location=theirs.location)
                self._has_faulty_test = True

    def unsettled(self, job: Job, status: Status, message: str) -> Finished:
        return Finished(self._result(job, [unscored(q, status, message) for q in self._wanted(job)], ()))

    def _result(self, job: Job, questions: list[QuestionResult], notes: Sequence[str]) -> Result:
        notes = list(dict.fromkeys([*job.submission.notes, *notes]))
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"and {len(notes) - MAX_NOTES} more notes"]
        for question in questions:
            question.sealed = not any(test.in_worker for test in self.suite.tests[question.id])
        result = Result.of(self.assignment.name, job.submission.student, questions, self._wanted(job))
        result.notes, result.confinement = notes, self._confinement
        result.seed = (job.seed or self.settings.seed) if self.assignment.is_authored else ""
        return result
