"""The worker's side: compile a submission, load it, and answer the judge."""

import builtins
import contextlib
import marshal
import os
import shutil
import sys
from typing import TYPE_CHECKING, Any, NoReturn

import msgspec
import numpy as np

from grader.judge.warm_up import rehearse_torch
from grader.program import bans
from grader.program.assemble import assemble
from grader.program.loader import Loader
from grader.program.model import Layout, Program
from grader.program.statements import ANNOTATION, annotation, statements
from grader.program.stubs import Stubs
from grader.program.swaps import MISSING
from grader.sandbox.supervisor import Loaded
from grader.submission.model import Submission
from grader.wire.channel import Channel
from grader.wire.classes import clean
from grader.wire.link import Operations
from grader.wire.randomness import seed_generators
from grader.wire.registry import Types
from grader.worker import processes
from grader.worker.link import WorkerLink

if TYPE_CHECKING:
    from grader.worker.tests import Tests


class Worker:
    """Made once, in the template. Each fork then serves one submission."""

    channel: Channel
    link: WorkerLink
    loader: Loader
    tests: "Tests | None" = None  # those that run in here

    def __init__(self, layout: Layout) -> None:
        processes.install(self._on_imitation)
        _copy_without_modes()
        self.types = Types("torch" in layout.preload)
        for name in layout.preload:
            __import__(name)
        self.stubs = Stubs(layout)
        self.banned: list[str] = []
        self.is_linked = False
        self.streams = sys.stdout, sys.stderr
        self.called: set[str] = set()  # the stand-ins that the student's code has used
        vars(builtins)[ANNOTATION] = annotation
        if self.types.torch:
            _prepare_torch(self.types.torch)
        np.ones((64, 64)) @ np.ones((64, 64))  # BLAS takes its buffer now, outside the memory limit
        bans.install(layout.banned, self._on_banned_call)

    def rehearse(self) -> None:
        """Do once what each worker would otherwise do for the first time: imports, and compiling patterns."""
        statements("", "(")  # loads the error-tolerant parser
        assemble(Submission(student="", files=self.stubs.layout.handed_out), self.stubs)
        for statement in (s for found in self.stubs.statements.values() for s in found if s.kind == "import"):
            with contextlib.suppress(Exception):  # the assignment's own modules are not here
                exec(marshal.loads(statement.code), {})

    def serve(self, channel: Channel) -> NoReturn:
        self.channel = channel
        answered: Operations = {
            "assemble": self._assemble,
            "load": self._load,
            "collect": self._collect,
            "run": self._run,
            "called": self._take_called,
            "missing library": lambda: self.loader.missing.behind(self.loader.last_error),
        }
        unanswered: Operations = {"view": lambda *place: self.loader.view(*place), "begin": self._begin}
        try:
            while True:
                command, *args = message = channel.receive()
                if command in answered:
                    reply = answered[command](*args)
                    self.flush()
                    channel.send(["done", reply])
                elif command in unanswered:
                    unanswered[command](*args)
                else:
                    self.link.answer(*self.link.read(message))
        except BaseException as error:
            self.give_up(error)

    def flush(self) -> None:
        for stream in self.streams:
            try:  # noqa: SIM105  # suppress() is too slow for every message
                stream.flush()
            except (OSError, ValueError):
                pass

    def give_up(self, error: BaseException) -> NoReturn:
        with contextlib.suppress(BaseException):
            self.channel.send(
                ["gave up", isinstance(error, MemoryError), f"{type(error).__name__}: {error}"[:200]]
            )
        os._exit(1)

    def _assemble(self, submission: Any) -> Program:
        return assemble(msgspec.convert(submission, Submission), self.stubs)

    def _load(self, program: Any, swapped: list[str], is_watched: bool) -> Loaded:
        def on_statement(module: str, index: int) -> None:
            if is_watched:
                self.channel.send(["running", module, index])

        program = msgspec.convert(program, Program)
        self.loader = Loader(program, self.stubs.layout, swapped, self._ask_reference, on_statement)
        seed_generators(0)
        self.loader.load()
        self.called_in_loading = frozenset(self.called)
        functions = (pair for pair in self.stubs.file_of.items() if pair[0] not in self.stubs.variables)
        found = {name: self.loader.find(file, name) for name, file in functions}
        self.answers = {name: value for name, value in found.items() if callable(value)}
        notes = [clean(note) for note in self.loader.failures.values()]
        return Loaded(
            frozenset(self.answers), notes[:100], self.loader.missing.by_name, self.loader.is_unlike_jupyter
        )

    def _collect(self, *args: Any) -> None:
        from grader.worker.tests import Tests  # with pytest, which a sealed suite's workers do without

        self.tests = Tests(self.loader, *args)

    def _run(self, banned: list[str], *test: Any) -> Any:
        assert self.tests
        sys.stdout, sys.stderr = self.streams
        self.banned = banned
        return self.tests.run(*test)

    def _begin(self, seed: str, banned: list[str]) -> None:
        if self.is_linked:
            self.link.is_open = False
        sys.stdout, sys.stderr = self.streams
        self.loader.last_error = None
        seed_generators(int(seed))
        self.link = WorkerLink(self, {"find": self._find}, self.answers)
        self.is_linked, self.banned = True, banned

    def _find(self, files: tuple[str, ...], name: str) -> tuple[Any, ...]:
        found = (self.loader.find(file, name) for file in files)
        return next(((value,) for value in found if value is not MISSING), ())

    def _ask_reference(self, name: str, args: Any, kwargs: Any) -> Any:
        if self.tests and self.tests.is_calling(
            self.loader.origins
        ):  # what a test calls is the student's own
            return ()
        self.called.add(name)
        if name in self.loader.program.references:
            return (self.loader.reference(name, self.stubs.file_of[name])(*args, **dict(kwargs)),)
        return self.link.ask("reference", name, args, kwargs) if self.is_linked else ()

    def _take_called(self) -> list[str]:
        called, self.called = self.called, set(self.called_in_loading)
        return sorted(called)

    def _on_imitation(self, is_exact: bool) -> None:
        if hasattr(self, "channel"):  # a library may make a lock while the template imports it
            self.channel.send(["imitating", is_exact])

    def _on_banned_call(self, name: str) -> None:
        if name in self.banned and not (self.tests and self.tests.is_calling(self.loader.program.sources)):
            self.channel.send(["banned", name])
            os._exit(1)


def _copy_without_modes() -> None:
    """A worker may not set a file's mode or times, which `shutil.copy` tries to do last."""
    shutil.copymode = shutil.copystat = lambda *args, **kwargs: None


def _prepare_torch(torch: Any) -> None:
    torch.set_num_threads(1)
    rehearse_torch(torch)

    # A worker cannot start processes, and a loader gives the same batches without them.
    def iterate(loader: Any) -> Any:
        loader.num_workers, loader.timeout = 0, 0
        return loader._get_iterator()

    torch.utils.data.DataLoader.__iter__ = iterate
