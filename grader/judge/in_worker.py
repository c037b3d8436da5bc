"""Have the worker run tests beside the student's code, and believe a pass only once a control has failed."""

import random
from dataclasses import replace
from pathlib import PurePosixPath

from grader.judge import plugin
from grader.judge.failures import Failure
from grader.judge.outcome import Outcome
from grader.judge.suite import Suite
from grader.judge.tests import Test
from grader.judge.workers import IMPORT_SECONDS
from grader.limits import Limits
from grader.sandbox.supervisor import Supervisor
from grader.sandbox.watchdog import Stopped

CONTROL = """from grader.worker.controls import are_checks_intact

def {name}():
    assert not are_checks_intact()
"""
CONTROL_CHANCE = 0.1  # after each pass; one always comes last


class WorkerTests:
    """The public tests that run in the worker, or the hidden ones."""

    def __init__(self, suite: Suite, tests: list[Test], seed: str) -> None:
        self._suite, self._seed = suite, seed
        self._files = list(dict.fromkeys(test.file for test in tests))
        self._chance = random.Random(plugin.derived_seed(seed, "", "", "controls"))
        name = f"test_{self._chance.getrandbits(40):x}"
        self._control_file = str(PurePosixPath(tests[0].file).with_name(f"{name}.py"))
        self._control = replace(tests[0], id=f"{self._control_file}::{name}", name=name, case=0, cases=1)
        self.control_files = {self._control_file: CONTROL.format(name=name).encode()}
        self._collected: tuple[Supervisor, list[str]] | None = None
        self._are_apart = False
        self._unconfirmed: list[Test] = []  # passes since the last control
        self.is_tampered = False

    def can_run(self, worker: Supervisor, test: Test) -> bool:
        """False once this worker has collected other files than the test's."""
        return not self._collected or self._collected[0] is not worker or test.file in self._collected[1]

    def collect(self, worker: Supervisor, test: Test, limits: Limits) -> bool:
        """If student code stops that, each file gets a worker of its own: False means to try again."""
        if self._collected and self._collected[0] is worker:
            return True
        files = [test.file] if self._are_apart else self._files
        options = replace(self._suite.options, files=[*files, self._control_file])
        if not test.hidden and self._suite.assignment.roles.get(options.settings) != "public test":
            options.settings = ""
        worker.begin(Limits(limits.cpu_seconds + IMPORT_SECONDS, limits.memory_mb, limits.output_mb))
        try:
            worker.request(type(None), "collect", options, self._control.function)
        except Stopped as stop:
            if len(files) == 1 or stop.status == "grader_error":
                raise
            self._are_apart = True
            return False
        self._collected = worker, files
        return True

    def run(self, worker: Supervisor, test: Test, upcoming: Test | None = None) -> Failure | None:
        seeds = [str(test.seed(self._seed, purpose)) for purpose in ("generators", "rng")]
        search = plugin.search_order(self._suite.assignment, test.question)
        names = self._suite.assignment.questions[test.question].names
        places = [(each.function, each.case) for each in (test, upcoming) if each]
        command = "run", worker.banned, places, test.cases, search, names, seeds
        return worker.request(Failure | None, *command)  # type: ignore[arg-type]

    def after(self, test: Test, outcome: Outcome) -> list[Test]:
        """Returns the tests to run again, because their worker has ended before a control could run there."""
        if outcome.status == "passed" or outcome.credit:
            self._unconfirmed.append(test)
        if self._collected and self._collected[0].is_closed:
            again, self._unconfirmed = self._unconfirmed, []
            return again
        if self._chance.random() < CONTROL_CHANCE:
            self.confirm()
        return []

    def confirm(self) -> None:
        """Run a control in the worker that has reported these passes."""
        if not (self._unconfirmed and self._collected):
            return
        worker, self._unconfirmed = self._collected[0], []
        worker.begin(Limits(cpu_seconds=IMPORT_SECONDS, memory_mb=worker.memory_mb))
        try:
            failure = self.run(worker, self._control)
        except Stopped as stop:
            if stop.status == "grader_error":
                raise RuntimeError(stop.message) from None
            failure = None
        self.is_tampered |= failure is None or failure.kind != "check"
