"""The judge's side of one worker. Whatever arrives from it is hostile until it has been decoded."""

import gc
import io
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

import msgspec

from grader.limits import MB, Limits
from grader.program.model import Program
from grader.sandbox.conversation import Conversation, Heard
from grader.sandbox.launch import Template
from grader.sandbox.watchdog import Stopped, Watchdog, out_of_memory
from grader.submission.model import Submission
from grader.wire.channel import Channel, Oversized, decode, frame
from grader.wire.codec import TooComplex, Types
from grader.wire.handles import Remote
from grader.wire.link import Link, Operations
from grader.wire.randomness import seed_generators

MAX_REPLY_MB = 16
MAX_TEST_REPLIES_MB = 256
MAX_PROGRAM_MB = 64
PARSING = Limits(cpu_seconds=10)


class Banned(Stopped):
    pass


class TemplateDied(Stopped):
    pass


class JudgeLink(Link):
    is_judge = True
    worker: "Supervisor"
    conversation: Conversation
    unsent: bytes
    depth = 0

    def definition(self, name: str) -> Any:
        return self.codec.objects.get(name) or self.codec.remember(name, Remote(self.ask, name))

    def ask(self, operation: str, *args: Any) -> Any:
        if self.worker.stopped:
            raise self.worker.stopped
        return super().ask(operation, *args)

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        self.depth += -1 if operation in ("return", "raise") else 1
        try:
            self.unsent += self.write(operation, values)
        except BaseException as error:
            raise self.worker.stop(error, "The test's values could not be sent to your code.") from None

    def receive(self) -> tuple[str, bool, list[Any]]:
        try:
            said, self.unsent = self.unsent, b""
            reply, *output = self.conversation.exchange(said)
            for stream, printed in zip((sys.stdout, sys.stderr), output, strict=True):  # for `capsys`
                if printed:
                    stream.write(printed.decode(errors="replace"))
            operation, with_grad, values = self.read(self.worker.message(reply))
            self.depth += -1 if operation in ("return", "raise") else 1
            return str(operation), with_grad, values
        except BaseException as error:
            raise self.worker.stop(error) from None

    def answer(self, operation: str, with_grad: bool, args: list[Any]) -> None:
        watchdog = self.worker.watchdog
        before, started = watchdog.serving, time.process_time()
        super().answer(operation, with_grad, args)
        watchdog.serving = before + time.process_time() - started


class Supervisor:
    def __init__(self, template: Template, types: Types, memory_mb: float) -> None:
        self.template, self.types, self.memory_mb = template, types, memory_mb
        self.watchdog = Watchdog(process := template.start(memory_mb))
        self.channel = Channel(process.socket, self.watchdog.wait)
        self.stopped: Stopped | None = None
        self.is_closed = self.is_for_staff = False
        self._banned: Sequence[str] = ()

    def close(self, patience: float = 0) -> int | None:
        if self.is_closed:
            return None
        self.is_closed = True
        with self.channel.socket, closing(self.watchdog):
            return self.template.kill(patience)

    def stop(
        self, error: BaseException, otherwise: str = "Your code's reply was malformed."
    ) -> BaseException:
        """End the worker, and return the exception that says why."""
        if self.stopped:
            return self.stopped
        with suppress(Stopped, ValueError):
            self.watchdog.read_output()
        has_hung_up = isinstance(error, EOFError | ConnectionError)
        try:
            code = self.close(patience=5 * has_hung_up)
        except (OSError, RuntimeError):
            self.stopped = TemplateDied("grader_error", "The template has died.")
            return self.stopped
        if has_hung_up:
            error = _ending(code)
        elif isinstance(error, Oversized):
            error = Stopped("error", f"Your code returned more than {MAX_REPLY_MB} MB at once.")
        elif isinstance(error, TooComplex | RecursionError):
            error = Stopped(
                "error", "Your result contains itself, or is too large or too deeply nested to check."
            )
        elif isinstance(error, Exception):
            error = Stopped("error", otherwise)
        self.stopped = error if isinstance(error, Stopped) else None
        return error

    def talk(self, frames: bytes = b"") -> Heard:
        self.channel.send_frames(frames)
        reply = self.channel.receive_body()
        out, err = self.watchdog.take_output()
        if self.channel.received > MAX_TEST_REPLIES_MB * MB:
            raise Stopped("error", f"Your code returned more than {MAX_TEST_REPLIES_MB} MB in one test.")
        return reply, out, err

    def receive(self) -> list[Any]:
        return self.message(self.talk()[0])

    def message(self, reply: bytes) -> list[Any]:
        message = decode(reply)
        if message[0] == "banned" and message[1] in self._banned:
            raise Banned(
                "failed", f"This question asks you to do without `{message[1]}`, and your code calls it."
            )
        if message[0] == "gave up":
            if message[1]:
                raise Stopped("out_of_memory", out_of_memory(self.watchdog.limits))
            raise Stopped(
                "error", f"Your code's values could not be passed to the test ({str(message[2])[:200]})."
            )
        return message

    def _begin(self, limits: Limits, largest_mb: int = MAX_REPLY_MB) -> None:
        self.watchdog.begin(limits)
        self.channel.received, self.channel.largest = 0, largest_mb * MB

    def assemble(self, files: Submission) -> tuple[Program, bytes]:
        """Parse in the worker, where it can neither hang nor crash the judge. No student code has run yet."""
        self._begin(PARSING, MAX_PROGRAM_MB)
        try:
            self.channel.send(["assemble", files])
            encoded = self.receive()[1]
            return msgspec.msgpack.decode(encoded, type=Program), encoded
        except BaseException as error:
            raise self.stop(error) from None

    def load(
        self,
        program: bytes,
        limits: Limits,
        skipped: Collection[tuple[str, int]],
        swapped: Collection[str],
        on_statement: Callable[[str, int], Limits | None] | None,
    ) -> tuple[frozenset[str], list[str]]:
        """The graded names that can be called, and notes. `on_statement` may renew the limits."""
        self._begin(limits)
        try:
            self.channel.send(["load", program, list(skipped), list(swapped), bool(on_statement)])
            while (message := self.receive())[0] == "running" and on_statement:
                if fresh := on_statement(message[1], message[2]):
                    self._begin(fresh)
            self.watchdog.check_scratch()
            self._threads = self.watchdog.threads()
            _, names, notes = msgspec.convert(message, tuple[str, frozenset[str], list[str]])
            return names, [note[:400] for note in notes[:100]]
        except BaseException as error:
            raise self.stop(error) from None

    def converse(self, limits: Limits) -> Conversation:
        """Start one test's limits."""
        self._begin(limits)
        return Conversation(self.talk, self.watchdog)

    @contextmanager
    def test(
        self, conversation: Conversation, seed: int, banned: Sequence[str], operations: Operations
    ) -> Iterator[JudgeLink]:
        self._banned = banned
        seed_generators(seed)
        link = JudgeLink(self.types, operations)
        link.worker, link.conversation, link.unsent = self, conversation, frame(["begin", str(seed), banned])
        gc.disable()  # or chance would decide which message lets a twin go
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                yield link
        finally:
            gc.enable()
            link.is_open = False
            link.codec.undo()
            if link.depth:  # the test ended in the middle of a call
                self.close()

    def is_spent(self) -> bool:
        """Whether something left behind in it could cost a later question."""
        if self.is_closed or self.watchdog.total_printed > 4 * MB or self.watchdog.threads() > self._threads:
            return True
        try:
            self.watchdog.check_scratch()
        except Stopped:
            return True
        return False


def _ending(code: int | None) -> Stopped:
    if code is None:
        return Stopped("error", "Your code closed its connection to the grader.")
    if code >= 0:
        return Stopped("error", f"Your code ended the program (exit status {code}) instead of returning.")
    if code == -9:  # a confined worker cannot send this, even to itself
        return Stopped("grader_error", "The system killed the worker. Is the machine out of memory?")
    return Stopped("error", f"Your code crashed Python ({signal.strsignal(-code)}).")
