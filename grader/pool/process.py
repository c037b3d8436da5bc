"""A trusted process of our own, in a new interpreter whose hashing is seeded."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any

from grader.sandbox.launch import REPEATABLE


class Pipes:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self.outgoing = incoming, outgoing

    def send(self, message: Any) -> None:
        pickle.dump(message, self.outgoing)
        self.outgoing.flush()

    def receive(self) -> Any:
        """Raises EOFError if the other side has gone."""
        try:
            return pickle.load(self.incoming)
        except pickle.UnpicklingError:
            raise EOFError from None


class Process(Pipes):
    """Runs `function` of grader.pool.host, which is to end when its input does."""

    def __init__(self, function: str) -> None:
        start = f"import sys; sys.path[:] = sys.argv[1:]; from grader.pool import host; host.{function}()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", start, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | REPEATABLE,
            start_new_session=True,  # it outlives Ctrl-C or a kill for long enough to clean up
        )
        assert self._process.stdin and self._process.stdout
        super().__init__(self._process.stdout, self._process.stdin)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> None:
        for stream in self.outgoing, self.incoming:
            with suppress(OSError):
                stream.close()
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def parent() -> Pipes:
    """The other end, in that process. Whatever else uses its standard input or output gets nothing."""
    pipes = Pipes(open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115
    for number in 0, 1:
        os.dup2(null := os.open(os.devnull, os.O_RDWR), number)
        os.close(null)
    return pipes
