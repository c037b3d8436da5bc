"""The judge's end of the link, for the length of one sealed test."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NoReturn

from grader.limits import MB
from grader.sandbox.supervisor import Supervisor
from grader.sandbox.watchdog import Stopped
from grader.wire.channel import Bulk, Oversized, frame
from grader.wire.link import Link, Operations
from grader.wire.settings import show_warnings
from grader.wire.sizes import TooComplex
from grader.wire.unshared import Unshared

BULK_FACTOR = 16  # the large arrays of one test's replies may add up to this many times a worker's memory


class JudgeLink(Link):
    is_judge = True

    def __init__(self, worker: Supervisor, operations: Operations, opening: bytes) -> None:
        super().__init__(worker.types, operations)
        self.worker = worker
        self.unshared = Unshared(self, self.codec.knows)
        self.depth = 0  # of calls that have not returned
        self._unsent: list[Any] = [opening]
        self._has_begun = False
        self._shown: Any = ()  # the warnings in the message that is being read
        self._definitions: dict[str, Any] = {}
        self._bulk_left = BULK_FACTOR * worker.memory_mb * MB

    def definition(self, name: str) -> Any:
        if name not in self._definitions:
            self._definitions[name] = self.ask("definition", name)
        return self._definitions[name]

    def ask(self, operation: str, *args: Any) -> Any:
        if self.worker.stopped and self.is_open:
            raise self.worker.stopped
        if operation in ("call", "special", "count_lines") and self.is_open:
            self.unshared.check()
        return super().ask(operation, *args)

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        self.depth += -1 if operation in ("return", "raise") else 1
        try:
            self._unsent += self.write(operation, values)
        except Exception as error:
            self._abandon(f"the test's values cannot be sent ({type(error).__name__}: {error})")
        except BaseException as error:
            raise self.worker.stop(error) from None

    def receive(self) -> tuple[str, list[Any]]:
        try:
            operation, values = self.read(self._exchange())
            self.depth += -1 if operation in ("return", "raise") else 1
            if operation == "raise" and not isinstance(values[0], BaseException):
                raise ValueError("malformed exception")
            return operation, values
        except Oversized:
            self._abandon(f"a reply holds more than {self.worker.channel.largest // MB} MB besides arrays")
        except (TooComplex, RecursionError):
            self._abandon("a result contains itself, or is too large or too deeply nested to check")
        except BaseException as error:
            raise self.worker.stop(error) from None

    def _exchange(self) -> list[Any]:
        frames, self._unsent, self._has_begun = b"".join(self._unsent), [], True
        self.worker.allow(len(frames))  # what it was given, it may give back
        message = self.worker.talk(frames)
        if message[0] == "refused":
            self.refuse(str(message[1]))
        if type(message[-1]) is tuple:
            self._receive_bulks(message.pop())
        output = self.worker.watchdog.take_output()
        for stream, printed in zip((sys.stdout, sys.stderr), output, strict=True):  # for `capsys`
            if printed:
                stream.write(printed.decode(errors="replace"))
        return message

    def _receive_bulks(self, bulks: tuple[Bulk, ...]) -> None:
        size = sum(bulk.size for bulk in bulks)
        self._bulk_left -= size
        if size > 2 * self.worker.memory_mb * MB or self._bulk_left < 0:
            self.refuse("the arrays in the replies are too large to cross")
        for bulk in bulks:
            self.worker.channel.receive_bulk(bulk)

    def _abandon(self, reason: str) -> NoReturn:
        """Refuse in the middle of a message, after which the worker is of no more use."""
        self.worker.close()
        self.refuse(reason)

    def hear(self, *news: Any) -> None:
        self._shown, has_figures = news
        if has_figures:
            self.unshared.note_figures()

    def read(self, message: list[Any]) -> tuple[str, list[Any]]:
        found = super().read(message)
        show_warnings(self._shown)
        self._shown = ()
        return found

    def answer(self, operation: str, args: list[Any]) -> None:
        watchdog = self.worker.watchdog
        before, started = watchdog.serving, time.process_time()
        super().answer(operation, args)
        watchdog.serving = before + time.process_time() - started

    def end(self) -> None:
        self.is_open = False
        self.settings.restore()
        if self.depth:  # the test ended in the middle of a call
            self.worker.close()
        elif self._has_begun and not self.worker.is_closed:
            try:
                self.worker.channel.send(["end"])
            except (OSError, Stopped):
                self.worker.close()


@contextmanager
def sealed_test(worker: Supervisor, seed: int, operations: Operations) -> Iterator[JudgeLink]:
    """Entered before the test's fixtures are set up, and after this side's generators have been seeded."""
    link = JudgeLink(worker, operations, frame(["begin", str(seed), worker.banned]))
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), link.unshared.watching():
            yield link
    finally:
        link.end()
