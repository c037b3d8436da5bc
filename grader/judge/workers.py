"""Keep one worker at a time loaded with a submission, starting another whenever it cannot be used again."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from msgspec.structs import replace

from grader.course.roles import PYTEST_SETTINGS, is_within
from grader.judge.suite import Suite
from grader.limits import Limits
from grader.program.cells import TRANSFORMER
from grader.program.model import Program, Statement
from grader.sandbox import folders, placement
from grader.sandbox.launch import Template
from grader.sandbox.supervisor import Loaded, Supervisor
from grader.sandbox.watchdog import Stopped
from grader.submission.model import Submission

IMPORT_SECONDS = 20
# After this many statements have been stopped, those of these kinds are no longer tried.
GIVE_UP_ON = {3: "other", 6: "assignment"}
MAX_STOPPED_STATEMENTS, MAX_LOAD_FACTOR = 10, 10
MAX_STOPPED_IN_ORDER = 2  # each costs a whole run of the notebook
# Students import these unasked, and each takes longer to import than a submission takes to grade.
POPULAR = {"matplotlib": "matplotlib.pyplot", "scipy": "scipy.special", "tqdm": "tqdm", "pandas": "pandas"}

# For sealed tests, or for the public or hidden ones that run in the worker. It decides which files are there.
Purpose = Literal["sealed", "public", "hidden"]


class Unloadable(Exception):
    """No part of this submission can be run, so a person must look at it."""


@dataclass
class Compiled:
    """A submission's program, and what loading it has shown so far."""

    program: Program
    stopped: list[str] = field(default_factory=list)  # a note on each statement that is no longer run
    is_slow: bool = False  # it needs a limit for each statement
    notes: list[str] | None = None  # from its first loading, in a worker that held no secret


class Workers:
    current: Supervisor | None = None
    loaded: Loaded

    def __init__(self, suite: Suite, template: Template, submission: Submission) -> None:
        self._suite, self._template, self._submission = suite, template, submission
        self._limits, self._runs_in_order = suite.assignment.limits(), bool(suite.variables)
        self._kind: tuple[Purpose, float] | None = None
        self._is_loaded = False
        self.run_as_nobody = template.ready() != "none" and os.geteuid() == 0

    def close(self) -> None:
        if self.current:
            self.current.close()

    def _start(self, purpose: Purpose, memory_mb: float) -> Supervisor:
        self.close()
        shared = [os.path.join(self._template.folder(), folders.SHARED)] if purpose == "sealed" else []
        readable = self._suite.data[purpose].readable
        self.current = Supervisor(self._template, self._suite.types, memory_mb, readable, shared)
        self._kind, self._is_loaded = (purpose, memory_mb), False
        return self.current

    def compile(self, purpose: Purpose) -> Compiled:
        self._template.preload([TRANSFORMER] if self._submission.notebooks else [])
        worker = self._start(purpose, self._limits.memory_mb)
        try:
            program = worker.assemble(self._submission)
        except Stopped as stop:
            if stop.status == "grader_error" or worker.watchdog.printed:
                raise RuntimeError(f"{stop.message}\n{worker.watchdog.printed}") from None
            raise Unloadable(f"Its code could not be parsed. {stop.message}") from None
        if self._template.preload([POPULAR[name] for name in sorted(program.imports & POPULAR.keys())]):
            self.close()
        return Compiled(program)

    def is_ready(self, purpose: Purpose, memory_mb: float) -> bool:
        """Whether `ready` would keep the present worker."""
        return bool(self.current and not self.current.is_closed and self._kind == (purpose, memory_mb))

    def ready(
        self,
        compiled: Compiled,
        purpose: Purpose,
        memory_mb: float,
        stand_ins: Collection[str],
        extra: dict[str, bytes],
    ) -> Supervisor:
        while not (self.is_ready(purpose, memory_mb) and self._is_loaded):
            if not self.is_ready(purpose, memory_mb):
                self._start(purpose, memory_mb)
            self._place_files(compiled.program, purpose, extra)
            self._load(compiled, stand_ins)
        assert self.current
        return self.current

    def _own_files(self, program: Program) -> dict[str, bytes]:
        """The student's data, at the same paths from their answers as it had on their machine."""
        found: dict[str, bytes] = {}
        for root in program.roots:
            for name, content in self._submission.originals.items():
                place = name.removeprefix(root)
                is_for_pytest = place in PYTEST_SETTINGS or is_within(place, "tests")
                if name.startswith(root) and not (
                    is_for_pytest or PurePosixPath(name).suffix.lower() in (".py", ".pyc", ".so")
                ):
                    found.setdefault(place, content)
        return found

    def _place_files(self, program: Program, purpose: Purpose, extra: dict[str, bytes]) -> None:
        assert self.current
        code = {
            name: text.encode(errors="replace")
            for name, text in program.texts.items()
            if PurePosixPath(name).name != "conftest.py"
        }
        tests = self._suite.test_code.get(purpose, {}) | extra
        contents: dict[str, bytes] = {}
        for name, content in (*tests.items(), *code.items(), *self._own_files(program).items()):
            contents.setdefault(name, content)
        scratch, watchdog = os.path.join(self.current.folder, folders.SCRATCH), self.current.watchdog
        watchdog.placed_bytes, watchdog.placed_files = placement.place(
            scratch, self._suite.data[purpose].links, contents
        )
        if self.run_as_nobody:
            placement.hand_over(scratch)

    def _load(self, compiled: Compiled, stand_ins: Collection[str]) -> None:
        """At first under one limit. If that is too little, under one for each statement."""
        assert self.current
        watchdog, limits = self.current.watchdog, self._limits
        running: Statement | None = None
        seen: set[tuple[str, int]] = set()
        began = 0.0

        def on_statement(module: str, index: int) -> Limits | None:
            nonlocal running, began
            running, is_new = compiled.program.modules[module].statements[index], (module, index) not in seen
            seen.add((module, index))
            began = watchdog.spent()
            if (
                self._runs_in_order
                or not is_new
                or began > MAX_LOAD_FACTOR * limits.cpu_seconds + IMPORT_SECONDS
            ):
                return None
            return replace(limits, cpu_seconds=IMPORT_SECONDS) if running.kind == "import" else limits

        is_watched = compiled.is_slow or self._runs_in_order
        whole = replace(limits, cpu_seconds=limits.run_seconds) if self._runs_in_order else limits
        try:
            self.loaded = self.current.load(
                compiled.program, whole, stand_ins, on_statement if is_watched else None
            )
        except Stopped as stop:
            if stop.status == "grader_error":
                raise RuntimeError(stop.message) from None
            if self._runs_in_order and stop.status == "timeout" and began > limits.run_seconds / 2:
                raise Unloadable(
                    f"It runs for more than {limits.run_seconds:g} s, which `run_seconds` can raise."
                ) from None
            if is_watched:
                self._skip(compiled, running, stop)
            compiled.is_slow = True
        else:
            self._is_loaded = True

    def _skip(self, compiled: Compiled, statement: Statement | None, stop: Stopped) -> None:
        most = MAX_STOPPED_IN_ORDER if self._runs_in_order else MAX_STOPPED_STATEMENTS
        if not (statement and statement.code) or len(compiled.stopped) == most:
            raise Unloadable(f"Its code cannot be imported. {stop.message}")
        statement.code = b""
        compiled.stopped.append(f"{statement.quoted} was skipped. {stop.message}")
        if kind := GIVE_UP_ON.get(len(compiled.stopped)):
            compiled.stopped[-1] += " So were the top-level statements like it."
            for module in compiled.program.modules.values():
                start = next((n for n, other in enumerate(module.statements) if other is statement), 0)
                for later in module.statements[start:]:
                    later.code = b"" if later.kind == kind else later.code
