"""Run some questions' tests against one submission. It happens in a process of its own: see fresh.py."""

import copy
import errno
import os
import re
import shutil
import tempfile
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.judge.failures import Failure
from grader.judge.in_worker import WorkerTests
from grader.judge.outcome import Attempt, Outcome, explain, stopped
from grader.judge.sealed import SealedTest
from grader.judge.solution_code import swap_in
from grader.judge.suite import Suite
from grader.judge.tests import Test
from grader.judge.workers import Compiled, Purpose, Unloadable, Workers
from grader.limits import MB, Limits
from grader.sandbox import folders, placement
from grader.sandbox.launch import Template
from grader.sandbox.supervisor import Supervisor, TemplateDied
from grader.sandbox.watchdog import MAX_SCRATCH_MB, Stopped
from grader.submission.model import Submission
from grader.wire.inexact import Inexact

MAX_RUNAWAYS = 2  # in one attempt at one question
NO_SPACE = re.compile(r"No space left on device|Disk quota exceeded")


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


class Runner:
    def __init__(self, suite: Suite, template: Template, request: Request) -> None:
        self._suite, self._template, self._request = suite, template, request
        self._assignment = suite.assignment
        self._attempts = {id: Attempt() for id in request.questions}
        self._runaways: dict[str, int] = dict.fromkeys(request.questions, 0)
        self._given_up: dict[str, Outcome] = {}  # for each question's remaining tests
        self._met_a_limit: set[str] = set()
        self._swapped = frozenset(
            name for id in request.swapped for name in self._assignment.questions[id].names
        )
        self._workers = Workers(suite, template, request.submission, bool(suite.variables))
        self._is_tampered = False

    def run(self) -> Reply:
        tests = [test for test in self._suite.items if test.question in self._attempts]
        folder = self._enter_own_folder()
        compiled = None
        try:
            if self._request.in_one_process:
                self._run_in_one_process([test for test in tests if not test.in_worker])
            else:
                compiled = self._run_in_workers(tests)
        finally:
            self._workers.close()
            self._suite.session.finish()
            self._leave_own_folder(folder)
        for id, attempt in self._attempts.items():
            attempt.outcomes = {
                t: attempt.outcomes[t] for t in self._suite.tests[id] if t in attempt.outcomes
            }
        return Reply(self._attempts, compiled, self._suite.accesses.reads)

    def _enter_own_folder(self) -> Path:
        """Tests find the assignment's files by relative paths, and whatever they write ends with this run."""
        folder, accesses = Path(self._template.folder()), self._suite.accesses
        own, shared = folder / "judge", folder / folders.SHARED
        for path in own, shared:
            path.mkdir(0o700)
        for entry in os.scandir(self._assignment.folder) if os.name != "nt" else ():
            os.symlink(entry.path, own / entry.name)
        if self._workers.is_confined_root:
            placement.hand_over(str(shared))
        os.chdir(own if os.name != "nt" else self._assignment.folder)
        os.environ["TMPDIR"] = tempfile.tempdir = accesses.own_folder = str(own)
        accesses.shared, accesses.has_moved = str(shared), False
        self._suite.session.use_temporary_folder(shared / "tmp")
        return folder

    def _leave_own_folder(self, folder: Path) -> None:
        self._suite.accesses.is_on = False
        os.chdir(self._assignment.folder)
        for name in "judge", folders.SHARED:
            folders.remove(str(folder / name))

    def _run_in_one_process(self, tests: list[Test]) -> None:
        for test in sorted(tests, key=lambda test: test.hidden):
            passes = SealedTest(
                self._suite, test, self._request.seed, self._limits(test)
            ).passes_in_one_process()
            self._attempts[test.question].outcomes[test] = Outcome("passed" if passes else "failed")

    def _run_in_workers(self, tests: list[Test]) -> Compiled:
        request, workers = self._request, self._workers
        first: Purpose = "public" if any(test.in_worker for test in tests) else "sealed"
        compiled = self._compiled = request.compiled or workers.compile(first)
        program = compiled.program
        if self._assignment.answer_files and not (program.files or program.ambiguous):
            expected = ", ".join(self._assignment.answer_files)
            raise Unloadable(f"It holds none of {expected}, nor a notebook with their functions.")
        for id in request.questions:
            if self._assignment.questions[id].file in program.ambiguous:
                del self._attempts[id]
        # Students read what a public test prints, so no worker runs one after a hidden test.
        groups = [[t for t in tests if t.in_worker and t.hidden == hidden] for hidden in (False, True)]
        beside = [
            WorkerTests(self._suite, group, request.seed, self._suite.variables) if group else None
            for group in groups
        ]
        if compiled.notes is None:  # students read these too
            workers.ready(
                compiled,
                first,
                self._assignment.limits().memory_mb,
                (),
                beside[0].control_files if beside[0] else {},
            )
            compiled.notes = [*compiled.stopped, *workers.loaded.notes]
        # The reference cannot be called from a test in the worker, and a variable cannot be called at all.
        needs_source = any(groups) or not self._suite.variables.keys().isdisjoint(request.swapped)
        self._holds_solution = bool(request.swapped) and request.can_swap and needs_source
        if self._holds_solution:
            self._compiled = copy.copy(compiled)
            self._compiled.program = swap_in(self._suite, program, request.swapped)
        for group, worker_tests in zip(groups, beside, strict=True):
            if worker_tests:
                self._run_all(group, worker_tests)
        self._run_all(
            sorted((test for test in tests if not test.in_worker), key=lambda test: test.hidden), None
        )
        for attempt in self._attempts.values():
            if self._holds_solution:
                attempt.called = set(self._swapped)
            for test in (test for test in attempt.outcomes if test.in_worker and self._is_tampered):
                attempt.outcomes[test] = Outcome("needs_review", "A test that must fail did not.", "tampered")
        return compiled

    def _limits(self, test: Test) -> Limits:
        limits = self._suite.limits[test.question]
        return replace(limits, cpu_seconds=test.timeout) if test.timeout else limits

    def _run_all(self, tests: list[Test], beside: WorkerTests | None) -> None:
        waiting, question = deque(tests), ""
        while waiting:
            test = waiting.popleft()
            if self._is_deferred(test.question):
                self._attempts.pop(test.question, None)
            if test.question not in self._attempts:
                continue
            if outcome := self._given_up.get(test.question):
                self._attempts[test.question].outcomes[test] = outcome
                continue
            purpose: Purpose = "sealed" if not beside else "hidden" if test.hidden else "public"
            worker, workers = self._workers.current, self._workers
            is_usable = worker and workers.is_ready(purpose, self._limits(test).memory_mb)
            if (
                not worker
                or not is_usable
                or beside
                and not beside.can_run(worker, test)
                or question not in ("", test.question)
                and worker.is_spent()
            ):
                self._confirm(beside)
                workers.close()
            question = test.question
            if not (outcome := self._run(test, purpose, beside)):
                waiting.appendleft(test)
                continue
            self._record(test, outcome)
            if beside and outcome.status == "passed":
                beside.unconfirmed.append(test)
            if outcome.status == "out_of_memory":
                workers.close()
            if beside and workers.current and workers.current.is_closed:  # before a control could run
                waiting.extendleft(reversed(beside.unconfirmed))
                beside.unconfirmed = []
            elif beside and beside.is_control_due():
                self._confirm(beside)
        self._confirm(beside)

    def _confirm(self, beside: WorkerTests | None) -> None:
        if beside and beside.unconfirmed and self._workers.current:
            self._is_tampered |= not beside.confirm(self._workers.current, self._assignment.limits())

    def _is_deferred(self, question: str) -> bool:
        """Whether it would only meet a prerequisite's endless loop, and can wait for the reference."""
        if not self._met_a_limit or self._request.swapped or not self._request.can_swap:
            return False
        return not self._met_a_limit.isdisjoint(
            self._assignment.prerequisites(self._assignment.questions[question])
        )

    def _record(self, test: Test, outcome: Outcome) -> None:
        question = test.question
        self._attempts[question].outcomes[test], outcome.is_secret = outcome, self._holds_solution
        if outcome.cause == "runaway" or outcome.status == "out_of_memory":
            self._met_a_limit.add(question)
        self._runaways[question] += outcome.cause == "runaway"
        if outcome.cause == "banned":
            self._given_up[question] = Outcome("failed", outcome.message, "banned")
        elif self._runaways[question] == MAX_RUNAWAYS:
            message = "Not run, because two tests of this question had to be stopped."
            self._given_up[question] = Outcome(outcome.status, message, "runaway")

    def _run(self, test: Test, purpose: Purpose, beside: WorkerTests | None) -> Outcome | None:
        """None means to try again."""
        limits, question = self._limits(test), self._assignment.questions[test.question]
        stand_ins = frozenset() if beside or self._holds_solution else self._swapped
        worker = self._workers.ready(
            self._compiled, purpose, limits.memory_mb, stand_ins, beside.control_files if beside else {}
        )
        try:
            if self._suite.variables:
                worker.channel.send(["view", question.id, question.file])
            if beside and not beside.collect(worker, test, limits):
                return None
            worker.begin(limits, question.banned, counts_sleep=bool(test.timeout))
            failure = beside.run(worker, test) if beside else self._run_sealed(test, worker, stand_ins)
            if test.timeout and not worker.is_closed:
                worker.watchdog.check_time()
            outcome = self._explain(failure, worker, limits) if failure else Outcome("passed")
        except TemplateDied as stop:
            raise RuntimeError(stop.message) from None
        except Stopped as stop:
            outcome = stopped(stop)
        except Inexact as reason:
            outcome = Outcome("needs_review", str(reason), "inexact")
        if outcome.status != "passed":
            outcome.printed = worker.watchdog.printed
            self._blame_a_full_disk(outcome)
        if outcome.raised_in in self._swapped:
            self._attempts[question.id].called.add(outcome.raised_in)
        return outcome

    def _run_sealed(self, test: Test, worker: Supervisor, stand_ins: frozenset[str]) -> Failure | None:
        sealed, workers = SealedTest(self._suite, test, self._request.seed, self._limits(test)), self._workers
        try:
            return sealed.run(
                worker, workers.loaded.callables, stand_ins, self._request.can_swap, workers.is_confined_root
            )
        finally:
            self._attempts[test.question].called |= sealed.called

    def _explain(self, failure: Failure, worker: Supervisor, limits: Limits) -> Outcome:
        """What the student's code lacked may be the machine's to supply."""
        outcome = explain(failure, self._compiled.program, limits)
        if failure.kind == "undefined":
            outcome.library = self._workers.loaded.missing.get(failure.name, "")[:100]
        elif failure.kind in ("student", "test") and not worker.is_closed:
            outcome.library = worker.request(str, "missing library")[:100]
        names = (name.rpartition("/")[2] for name in self._request.submission.too_large)
        said = "\n".join([outcome.message, *self._workers.loaded.notes])
        if outcome.library:
            outcome.status, outcome.cause = "needs_review", "library"
        elif outcome.status != "not_attempted" and any(name in said for name in names):
            outcome.status, outcome.cause = "needs_review", "large file"
        return outcome

    def _blame_a_full_disk(self, outcome: Outcome) -> None:
        """With less room than it is promised, code may raise anything. With none, even printing fails."""
        disk = shutil.disk_usage(self._suite.accesses.own_folder)
        needed = MAX_SCRATCH_MB * MB if outcome.status == "error" else MB
        if disk.free < needed or NO_SPACE.search(outcome.message):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
