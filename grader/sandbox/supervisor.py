"""The judge's side of one worker. Whatever arrives from it is hostile until it has been decoded."""

import signal
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from typing import Any, TypeVar

import msgspec

from grader.limits import MB, Limits
from grader.program.model import Program
from grader.sandbox.launch import Template
from grader.sandbox.watchdog import Stopped, Watchdog, out_of_memory
from grader.submission.model import Submission
from grader.wire.channel import Channel, Oversized, decode, frame
from grader.wire.inexact import Inexact
from grader.wire.registry import Types

MAX_REPLY_MB = 16
MAX_TEST_REPLIES_MB = 256
MAX_PROGRAM_MB = 64
PARSING = Limits(cpu_seconds=10)
T = TypeVar("T")


class Loaded(msgspec.Struct):
    callables: frozenset[str]  # among the graded names
    notes: list[str]
    missing: dict[str, str]  # the names that were left unset, each with the library that it needed
    unlike_jupyter: bool  # a statement failed that might have run there
    imitations: set[bool] = set()


class Banned(Stopped):
    pass


class TemplateDied(Stopped):
    pass


class Supervisor:
    def __init__(
        self,
        template: Template,
        types: Types,
        memory_mb: float,
        readable: Sequence[str],
        writable: Sequence[str],
    ) -> None:
        """Beside the libraries and its scratch folder, the worker may read and write these paths."""
        self.template, self.types, self.memory_mb = template, types, memory_mb
        self.watchdog = Watchdog(process := template.start(memory_mb))
        self.channel = Channel(process.socket, self.watchdog.wait)
        self.stopped: Stopped | None = None
        self.is_closed = False
        self.banned: Sequence[str] = ()
        self.before_talking: Callable[[], None] = lambda: None
        self.folder = process.folder
        self.imitations: set[bool] = set()  # of processes, by whether each was exact: see worker/processes.py
        self.begin(PARSING)
        self.channel.send([readable, writable])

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
            error = Stopped("error", f"Your code returned more than {self.channel.largest // MB} MB at once.")
        elif isinstance(error, Inexact):
            error = Stopped("needs_review", str(error))
        elif isinstance(error, Exception):
            error = Stopped("error", otherwise)
        self.stopped = error if isinstance(error, Stopped) else None
        return error

    def talk(self, frames: bytes = b"") -> list[Any]:
        """Send these frames, and return the next message."""
        self.before_talking()
        self.channel.send_frames(frames)
        while True:
            reply = self.channel.receive_body()
            self.watchdog.read_output()
            if self.channel.received > self._most_received:
                raise Inexact(f"the replies in one test add up to more than {self._most_received // MB} MB")
            if (message := self._message(reply))[0] != "imitating":
                return message
            self.imitations.add(bool(message[1]))

    def _message(self, reply: bytes) -> list[Any]:
        message = decode(reply)
        if message[0] == "banned" and message[1] in self.banned:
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

    def begin(
        self,
        limits: Limits,
        banned: Sequence[str] = (),
        largest_mb: int = MAX_REPLY_MB,
        counts_sleep: bool = False,
    ) -> None:
        """Start the limits of one test, or of one step in loading."""
        self.banned, self._most_received = banned, MAX_TEST_REPLIES_MB * MB
        self.watchdog.begin(limits, counts_sleep)
        self.channel.received, self.channel.largest = 0, largest_mb * MB

    def request(self, shape: type[T], *command: Any) -> T:
        """Under the limits that are running. If the reply is not of that shape, the worker is stopped."""
        try:
            return msgspec.convert(self.talk(frame(command))[1], shape)
        except BaseException as error:
            raise self.stop(error) from None

    def assemble(self, submission: Submission) -> Program:
        """Parse in the worker, where it can neither hang nor crash the judge. No student code has run yet."""
        self.begin(PARSING, largest_mb=MAX_PROGRAM_MB)
        return self.request(Program, "assemble", submission.sampled())

    def load(
        self,
        program: Program,
        limits: Limits,
        swapped: Collection[str],
        on_statement: Callable[[str, int], Limits | None] | None,
    ) -> Loaded:
        """`on_statement` is told of each statement before it runs, and may renew the limits."""
        self.begin(limits)
        try:
            message = self.talk(frame(["load", program, sorted(swapped), bool(on_statement)]))
            while message[0] == "running" and on_statement:
                if fresh := on_statement(message[1], message[2]):
                    self.begin(fresh)
                message = self.talk()
            self.watchdog.check_scratch()
            self._threads = self.watchdog.threads()
            loaded = msgspec.convert(message[1], Loaded)
            loaded.notes = [note[:400] for note in loaded.notes[:100]]
            loaded.imitations = set(self.imitations)
            return loaded
        except BaseException as error:
            raise self.stop(error) from None

    def allow(self, size: int) -> None:
        """Raise this test's limits on replies by this many bytes."""
        self.channel.largest += size
        self._most_received += size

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
