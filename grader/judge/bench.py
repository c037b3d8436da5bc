"""What all of a judge's runs share: the suite, the reference, the template, and one worker at a time."""

from functools import cached_property

import msgspec

from grader.judge import plugin
from grader.judge.direct import Answers, Modules
from grader.judge.settings import layout
from grader.judge.suite import Suite
from grader.program.assemble import Stubs, assemble
from grader.program.cells import TRANSFORMER
from grader.program.model import Program
from grader.sandbox.launch import Template
from grader.sandbox.supervisor import Supervisor
from grader.sandbox.watchdog import Stopped
from grader.submission.model import Submission
from grader.wire.codec import Types

# Students import these unasked, and each takes longer to import than a submission takes to grade.
POPULAR = ("matplotlib.pyplot", "scipy.special", "tqdm")


class Unloadable(Exception):
    """No part of this submission can be run, so a person must look at it."""


class Bench:
    def __init__(self, suite: Suite, template: Template, types: Types) -> None:
        self.suite, self.template, self.types = suite, template, types
        self.assignment = suite.assignment
        self.limits = {id: self.assignment.limits(q) for id, q in self.assignment.questions.items()}
        self.owners = {
            name: question for question in self.assignment.manifest.questions for name in question.names
        }
        solution = Modules(self.assignment.folder, self.assignment.sources)
        self.references = {
            id: Answers(solution, plugin.search_order(self.assignment, id)) for id in self.limits
        }
        self._worker: Supervisor | None = None

    def new_worker(self, memory_mb: float) -> Supervisor:
        self.close_worker()
        self._worker = Supervisor(self.template, self.types, memory_mb)
        return self._worker

    @cached_property
    def _stubs(self) -> Stubs:
        return Stubs(layout(self.assignment))

    def compile(self, files: Submission, is_staff: bool) -> tuple[Supervisor, Program, bytes]:
        """A worker that is ready to load these files, their program, and that program encoded."""
        memory_mb, worker = self.assignment.limits().memory_mb, self._worker
        if is_staff:  # trusted to be safe to parse here, and to leave nothing behind in a worker
            if not (worker and worker.is_for_staff and not worker.is_closed):
                (worker := self.new_worker(memory_mb)).is_for_staff = True
            program = assemble(files, self._stubs)
            return worker, program, msgspec.msgpack.encode(program)
        if files.notebooks:
            self.template.preload(TRANSFORMER)
        for module in POPULAR:
            if any(module.partition(".")[0] in text for text in files.files.values()):
                self.template.preload(module)
        worker = self.new_worker(memory_mb)
        try:
            return worker, *worker.assemble(msgspec.structs.replace(files, originals={}))
        except Stopped as stop:
            if stop.status == "grader_error" or worker.watchdog.printed:
                raise RuntimeError(f"{stop.message}\n{worker.watchdog.printed}") from None
            raise Unloadable(f"Its code could not be parsed. {stop.message}") from None

    def close_worker(self) -> None:
        if self._worker:
            self._worker.close()
