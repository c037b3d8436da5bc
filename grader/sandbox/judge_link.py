"""The judge's end of the link, for the length of one sealed test."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from grader.sandbox.supervisor import Supervisor
from grader.wire.channel import frame
from grader.wire.handles import Remote
from grader.wire.link import Link, Operations


class JudgeLink(Link):
    is_judge = True

    def __init__(self, worker: Supervisor, operations: Operations, opening: bytes) -> None:
        super().__init__(worker.types, operations)
        self.worker = worker
        self.depth = 0  # of calls that have not returned
        self._unsent = opening

    def definition(self, name: str) -> Any:
        return self.codec.objects.get(name) or self.codec.remember(name, Remote(self.ask, name))

    def ask(self, operation: str, *args: Any) -> Any:
        if self.worker.stopped:
            raise self.worker.stopped
        return super().ask(operation, *args)

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        self.depth += -1 if operation in ("return", "raise") else 1
        try:
            self._unsent += self.write(operation, values)
        except BaseException as error:
            raise self.worker.stop(error, "The test's values could not be sent to your code.") from None

    def receive(self) -> tuple[str, bool, list[Any]]:
        try:
            frames, self._unsent = self._unsent, b""
            message = self.worker.talk(frames)
            output = self.worker.watchdog.take_output()
            for stream, printed in zip((sys.stdout, sys.stderr), output, strict=True):  # for `capsys`
                if printed:
                    stream.write(printed.decode(errors="replace"))
            operation, with_grad, values = self.read(message)
            self.depth += -1 if operation in ("return", "raise") else 1
            return str(operation), with_grad, values
        except BaseException as error:
            raise self.worker.stop(error) from None

    def answer(self, operation: str, with_grad: bool, args: list[Any]) -> None:
        watchdog = self.worker.watchdog
        before, started = watchdog.serving, time.process_time()
        super().answer(operation, with_grad, args)
        watchdog.serving = before + time.process_time() - started


@contextmanager
def sealed_test(worker: Supervisor, seed: int, operations: Operations) -> Iterator[JudgeLink]:
    """Entered before the test's fixtures are set up, and after this side's generators have been seeded."""
    link = JudgeLink(worker, operations, frame(["begin", str(seed), worker.banned]))
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield link
    finally:
        link.is_open = False
        link.codec.undo()
        if link.depth:  # the test ended in the middle of a call
            worker.close()
