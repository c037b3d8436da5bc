"""Grade one submission after another."""

import traceback
from collections.abc import Sequence

from grader.course.assignment import Assignment, Question
from grader.errors import InputError
from grader.judge import plugin
from grader.judge.bench import Bench, Unloadable
from grader.judge.carry import Verdict, verdicts
from grader.judge.hints import Hints, Staff
from grader.judge.outcome import Outcome
from grader.judge.runner import Runner
from grader.judge.scoring import score
from grader.judge.settings import Job, Settings, preloaded
from grader.judge.suite import Suite
from grader.result import QuestionResult, Result, Status, unscored
from grader.sandbox.launch import Template
from grader.wire.codec import Types

MAX_NOTES = 20


class Judge:
    def __init__(self, assignment: Assignment, settings: Settings, template: Template) -> None:
        self.assignment, self.settings = assignment, settings
        try:
            types = Types("torch" in preloaded(assignment))
        except ImportError:
            raise InputError(f"{assignment.name} needs PyTorch: pip install torch") from None
        self.bench = Bench(Suite(assignment), template, types)
        self.hints: dict[tuple[str, str], Hints] = {}  # by seed and question; a pool's judges share them
        self._staff: dict[str, Staff] = {}

    def staff(self, seed: str) -> Staff:
        self.bench.suite.config.stash[plugin.SEED] = seed
        return self._staff.setdefault(seed, Staff(self.bench))

    def grade(self, job: Job) -> Result:
        self.bench.template.ready()
        try:
            if job.submission.refused:
                return self.unsettled(job, "needs_review", job.submission.refused)
            return self._grade(job)
        except Unloadable as problem:
            return self.unsettled(job, "needs_review", f"The submission was not graded. {problem}")
        except InputError:
            raise
        except Exception as error:
            traceback.print_exc()
            return self.unsettled(job, "grader_error", f"The grader failed ({type(error).__name__}).")
        finally:
            self.bench.close_worker()

    def _wanted(self, job: Job) -> list[Question]:
        return [
            q for q in self.assignment.manifest.questions if job.questions is None or q.id in job.questions
        ]

    def _grade(self, job: Job) -> Result:
        staff, wanted = self.staff(seed := job.seed or self.settings.seed), self._wanted(job)
        runner = Runner(self.bench, job.submission)
        program = runner.program
        if self.assignment.answer_files and not (program.files or program.ambiguous):
            expected = ", ".join(self.assignment.answer_files)
            raise Unloadable(f"It holds none of {expected}, nor a notebook with their functions.")
        found = verdicts(runner, wanted, self.settings.carry)
        questions = []
        for question in wanted:
            if question.manual:
                questions.append(unscored(question, "needs_review", "Staff grade this question by hand."))
            elif question.file in program.ambiguous:
                questions.append(unscored(question, "needs_review", program.ambiguous[question.file]))
            elif self.bench.suite.tests[question.id]:
                verdict = found[question.id]
                if job.diagnose:
                    self._check_tests(question, verdict, staff)
                questions.append(scored := score(question, verdict, program))
                if job.diagnose and scored.behaviour:
                    if (key := (seed, question.id)) not in self.hints:
                        self.hints[key] = staff.hints(question)
                    scored.mistake, scored.hint = self.hints[key].get(scored.behaviour, (None, None))
        result = self._result(job, questions, program.notes + runner.notes)
        result.files, result.helpers = program.files, program.helpers
        return result

    def _check_tests(self, question: Question, verdict: Verdict, staff: Staff) -> None:
        """A test that the solution fails too, on this seed and through this boundary, is no evidence."""
        if self.assignment.is_authored and not (verdict.attempt.passed or verdict.is_unattempted):
            for test, outcome in staff.solution(question).outcomes.items():
                if outcome.status != "passed" and verdict.attempt.outcomes[test].status != "passed":
                    message = f"The solution does not pass this test either: {outcome.message}"
                    verdict.attempt.outcomes[test] = Outcome("grader_error", message, outcome.location)

    def unsettled(self, job: Job, status: Status, message: str) -> Result:
        return self._result(job, [unscored(question, status, message) for question in self._wanted(job)], ())

    def _result(self, job: Job, questions: list[QuestionResult], notes: Sequence[str]) -> Result:
        notes = list(dict.fromkeys([*job.submission.notes, *notes]))
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"and {len(notes) - MAX_NOTES} more notes"]
        result = Result.of(self.assignment.name, job.submission.student, questions, self._wanted(job))
        result.notes, result.confinement = notes, self.bench.template.ready()
        result.seed = (job.seed or self.settings.seed) if self.assignment.is_authored else ""
        return result
