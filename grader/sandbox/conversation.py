"""The bytes that cross in one test, and the conversations in which that test has passed before.

A test that hears the same replies says the same things and reaches the same verdict. So the judge first
sends what it sent before, and runs the test itself only from the first reply that is new to it.
The student's code runs in full either way.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from grader.limits import MB
from grader.sandbox.watchdog import Stopped, Watchdog

MAX_KEPT_MB = 16  # of one conversation

Heard = tuple[bytes, bytes, bytes]  # a reply, and what was printed before it to each stream


def _fingerprint(heard: Heard) -> Heard:
    return hashlib.sha256(heard[0]).digest(), heard[1], heard[2]


@dataclass(slots=True)
class Script:
    """What the test says next, and how it goes on after each known reply. Saying nothing is a pass."""

    says: bytes = b""
    serving: float = 0  # what the worker's callbacks have cost by now, which counts towards its limit
    replies: dict[Heard, "Script"] = field(default_factory=dict)
    called: frozenset[str] = frozenset()  # at the end: the swapped definitions that were used on the way


class Conversation:
    def __init__(self, talk: Callable[[bytes], Heard], watchdog: Watchdog) -> None:
        self._talk, self._watchdog = talk, watchdog
        self._turns: list[tuple[bytes, Heard | BaseException, float]] = []
        self._position = 0  # how far the test itself has come
        self._size = 0

    def _turn(self, said: bytes) -> Heard | BaseException:
        heard: Heard | BaseException
        try:
            heard = self._talk(said)
            self._size += len(said) + sum(map(len, heard))
        except (Exception, Stopped) as error:  # raised when the test gets this far
            heard = error
        self._turns.append((said, heard, self._watchdog.serving))
        return heard

    def follow(self, script: Script | None) -> Script | None:
        """The script's end, if the worker gives known replies all the way."""
        while script and script.says:
            self._watchdog.serving = script.serving
            heard = self._turn(script.says)
            script = None if isinstance(heard, BaseException) else script.replies.get(_fingerprint(heard))
        self._watchdog.serving = 0  # the test itself starts from the beginning
        return script

    @property
    def is_ahead(self) -> bool:
        """Whether the worker has been told something that the test has not said."""
        return self._position < len(self._turns)

    def exchange(self, said: bytes) -> Heard:
        """For the test itself, which first catches up with what `follow` did."""
        if not self.is_ahead:
            if self._size > MAX_KEPT_MB * MB:
                return self._talk(said)
            self._turn(said)
        expected, heard, _ = self._turns[self._position]
        if said != expected:
            raise Stopped("grader_error", "The test is not repeatable.")
        self._position += 1
        if isinstance(heard, BaseException):
            raise heard
        return heard

    def add_to(self, script: Script, called: frozenset[str], sayings: dict[bytes, bytes]) -> int:
        """After a pass. `sayings` keeps one copy of each. Returns about how many bytes this adds."""
        added = 0
        if self._size <= MAX_KEPT_MB * MB:
            for said, heard, serving in self._turns:
                assert not isinstance(heard, BaseException)
                if (key := _fingerprint(heard)) not in script.replies:
                    added += 500 + len(said) * (said not in sayings) + sum(map(len, key))
                    script.says, script.replies[key] = sayings.setdefault(said, said), Script()
                    script.serving = serving
                script = script.replies[key]
            script.called = called
        return added
