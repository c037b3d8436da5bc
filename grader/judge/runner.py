"""Run some questions' tests against one submission. It happens in a process of its own: see fresh.py."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from grader.course.assignment import Question
from grader.judge.failures import Failure
from grader.judge.folder import check_room, own_folder
from grader.judge.in_worker import WorkerTests
from grader.judge.outcome import Attempt, Outcome, explain, stopped
from grader.judge.progress import Progress
from grader.judge.sealed import SealedTest
from grader.judge.solution_code import swap_in
from grader.judge.suite import Suite
from grader.judge.tests import Test
from grader.judge.workers import Compiled, Purpose, Unloadable, Workers
from grader.limits import Limits
from grader.sandbox.launch import Template
from grader.sandbox.supervisor import Supervisor, TemplateDied
from grader.sandbox.watchdog import Stopped
from grader.submission.model import Submission
from grader.wire.inexact import Inexact


@dataclass
class Request:
    submission: Submission
    questions: list[str]
    seed: str
    compiled: Compiled | None = None  # from an earlier request
    swapped: list[str] = field(default_factory=list)  # prerequisites
    can_swap: bool = True  # or else calls to those are only noted
    in_one_process: bool = False  # the solution's sealed tests, with no worker


@dataclass
class Reply:
    attempts: dict[str, Attempt]  # less any question that would only have met a prerequisite's endless loop
    compiled: Compiled | None
    reads: set[str]


def _purpose(test: Test) -> Purpose:
    return "sealed" if not test.in_worker else "hidden" if test.hidden else "public"


class Runner:
    def __init__(self, suite: Suite, template: Template, request: Request) -> None:
        self._suite, self._template, self._request = suite, template, request
        self._assignment = assignment = suite.assignment
        self._progress = Progress(assignment, request.questions, request.can_swap and not request.swapped)
        self._workers = Workers(suite, template, request.submission)
        # Students read what a public test prints, so no worker runs one after a hidden test.
        tests = sorted(
            (t for t in suite.items if t.question in self._progress.attempts), key=lambda t: t.hidden
        )
        self._groups: dict[Purpose, list[Test]] = {"public": [], "hidden": [], "sealed": []}
        for test in tests:
            self._groups[_purpose(test)].append(test)
        self._in_worker: dict[Purpose, WorkerTests] = {
            purpose: WorkerTests(suite, group, request.seed)
            for purpose, group in self._groups.items()
            if group and purpose != "sealed"
        }
        self._swapped = frozenset(name for id in request.swapped for name in assignment.questions[id].names)
        self._stand_ins = self._swapped  # less any whose solution takes their place in the student's code
        # The reference cannot be called from a test in the worker, and a variable cannot be called at all.
        needs_source = bool(
            self._in_worker or suite.variables.keys() & {*request.swapped, *request.questions}
        )
        self._holds_solution = bool(request.swapped) and request.can_swap and needs_source

    def run(self) -> Reply:
        attempts, compiled = self._progress.attempts, None
        with own_folder(self._suite, Path(self._template.folder()), self._workers.run_as_nobody):
            try:
                if self._request.in_one_process:
                    self._run_in_one_process()
                else:
                    compiled = self._prepare()
                    self._run_in_workers()
            finally:
                self._workers.close()
        for id, attempt in attempts.items():
            attempt.outcomes = {
                t: attempt.outcomes[t] for t in self._suite.tests[id] if t in attempt.outcomes
            }
        return Reply(attempts, compiled, self._suite.accesses.reads)

    def _run_in_one_process(self) -> None:
        self._progress.put_first(self._groups["sealed"])
        while test := self._progress.next_test():
            sealed = SealedTest(self._suite, test, self._request.seed, self._limits(test))
            passes = sealed.passes_in_one_process(self._progress.upcoming)
            self._progress.record(test, Outcome("passed" if passes else "failed"))

    def _prepare(self) -> Compiled:
        """Returns the student's own program, which is the one to run unless the solution enters it."""
        first: Purpose = "public" if self._in_worker else "sealed"
        own = self._compiled = self._request.compiled or self._workers.compile(first)
        if self._assignment.answer_files and not (own.program.files or own.program.ambiguous):
            expected = ", ".join(self._assignment.answer_files)
            raise Unloadable(f"It holds none of {expected}, nor a notebook with their functions.")
        for id in self._request.questions:
            if self._assignment.questions[id].file in own.program.ambiguous:
                del self._progress.attempts[id]
        if own.notes is None:  # students read these, so they come from a worker that holds no secret
            self._worker(first, self._assignment.limits())
            own.notes = [*own.stopped, *self._workers.loaded.notes]
        if self._holds_solution:
            self._compiled = replace(own, program=swap_in(self._suite, own.program, self._request.swapped))
            self._stand_ins = frozenset(self._compiled.program.references)
        return own

    def _run_in_workers(self) -> None:
        for purpose, group in self._groups.items():
            self._progress.put_first(group)
            self._run_waiting(purpose)
        is_tampered = any(tests.is_tampered for tests in self._in_worker.values())
        for attempt in self._progress.attempts.values():
            attempt.called |= self._swapped - self._stand_ins
            for test in (test for test in attempt.outcomes if test.in_worker and is_tampered):
                attempt.outcomes[test] = Outcome("needs_review", "A test that must fail did not.", "tampered")

    def _run_waiting(self, purpose: Purpose) -> None:
        workers, in_worker, last = self._workers, self._in_worker.get(purpose), None
        while test := self._progress.next_test():
            if not self._can_keep_worker(test, last):
                if in_worker:
                    in_worker.confirm()
                workers.close()
            last = test
            if not (outcome := self._run(test)):
                self._progress.put_first([test])
                continue
            self._progress.record(test, outcome)
            if outcome.status == "out_of_memory":
                workers.close()
            if in_worker:
                self._progress.put_first(in_worker.after(test, outcome))
        if in_worker:
            in_worker.confirm()

    def _can_keep_worker(self, test: Test, last: Test | None) -> bool:
        worker, in_worker = self._workers.current, self._in_worker.get(_purpose(test))
        if not (worker and self._workers.is_ready(_purpose(test), self._limits(test).memory_mb)):
            return False
        if last and last.question != test.question and worker.is_spent():
            return False
        return not in_worker or in_worker.can_run(worker, test)

    def _limits(self, test: Test) -> Limits:
        limits = self._suite.limits[test.question]
        return msgspec.structs.replace(limits, cpu_seconds=test.timeout) if test.timeout else limits

    def _worker(self, purpose: Purpose, limits: Limits) -> Supervisor:
        extra = self._in_worker[purpose].control_files if purpose in self._in_worker else {}
        return self._workers.ready(self._compiled, purpose, limits.memory_mb, self._stand_ins, extra)

    def _run(self, test: Test) -> Outcome | None:
        """None means to try again."""
        limits, question = self._limits(test), self._assignment.questions[test.question]
        worker, in_worker = self._worker(_purpose(test), limits), self._in_worker.get(_purpose(test))
        called = self._progress.attempts[question.id].called
        try:
            if self._suite.variables:
                worker.channel.send(["view", question.id, question.file])
            if in_worker and not in_worker.collect(worker, test, limits):
                return None
            worker.imitations = set(self._workers.loaded.imitations)
            worker.begin(limits, question.banned, counts_sleep=bool(test.timeout))
            failure = (
                in_worker.run(worker, test, self._progress.upcoming)
                if in_worker
                else self._run_sealed(test, worker)
            )
            if test.timeout and not worker.is_closed:
                worker.watchdog.check_time()
            if self._stand_ins and (in_worker or self._holds_solution) and not worker.is_closed:
                called |= self._stand_ins & worker.request(set[str], "called")
            outcome = self._explain(failure, question, worker, limits) if failure else Outcome("passed")
        except TemplateDied as stop:
            raise RuntimeError(stop.message) from None
        except Stopped as stop:
            outcome = stopped(stop)
        except Inexact as reason:
            outcome = Outcome("needs_review", str(reason), "inexact")
        if outcome.status != "passed":
            outcome.printed, outcome.is_secret = worker.watchdog.printed, self._holds_solution
            check_room(outcome)
            may_be_ours = False in worker.imitations or worker.imitations and outcome.status == "error"
            if may_be_ours and outcome.status in ("failed", "error", "timeout") and outcome.cause != "banned":
                outcome.status, outcome.cause = "needs_review", outcome.cause or "processes"
        called |= self._swapped & {outcome.raised_in}
        return outcome

    def _run_sealed(self, test: Test, worker: Supervisor) -> Failure | None:
        sealed, workers = SealedTest(self._suite, test, self._request.seed, self._limits(test)), self._workers
        try:
            return sealed.run(
                worker,
                workers.loaded.callables,
                self._stand_ins,
                self._request.can_swap,
                workers.run_as_nobody,
                self._progress.upcoming,
            )
        finally:
            self._progress.attempts[test.question].called |= sealed.called

    def _explain(self, failure: Failure, question: Question, worker: Supervisor, limits: Limits) -> Outcome:
        """What the student's code lacked may have been the machine's to supply."""
        outcome, loaded = explain(failure, self._compiled.program, limits), self._workers.loaded
        if failure.kind == "undefined":
            outcome.library = loaded.missing.get(failure.name, "")[:100]
        elif failure.kind in ("student", "test") and not worker.is_closed:
            outcome.library = worker.request(str, "missing library")[:100]
        left_out = (name.rpartition("/")[2] for name in self._request.submission.too_large)
        said = "\n".join([outcome.message, *loaded.notes])
        if outcome.library:
            outcome.status, outcome.cause = "needs_review", "library"
        elif outcome.status != "not_attempted" and any(name in said for name in left_out):
            outcome.status, outcome.cause = "needs_review", "large file"
        elif failure.kind == "undefined" and loaded.unlike_jupyter:
            outcome.status, outcome.cause = "needs_review", "kernel"
        elif failure.is_from_collecting and self._is_unrelated(outcome.raised_in, question):
            outcome.status, outcome.cause = "needs_review", "collection"
        return outcome

    def _is_unrelated(self, name: str, question: Question) -> bool:
        """Whether it is an answer on which this question does not depend."""
        owner = self._assignment.owners.get(name)
        return bool(owner and owner.id not in (question.id, *self._assignment.prerequisites(question)))
