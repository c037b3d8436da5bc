"""What happened in one test, in words for the student. No frame of pytest's or ours appears."""

import hashlib
import re
from dataclasses import dataclass, field

import pytest

from grader.judge.suite import Test
from grader.limits import Limits
from grader.program.model import Program
from grader.result import Status
from grader.sandbox.supervisor import Banned
from grader.sandbox.watchdog import Stopped, out_of_memory
from grader.submission.model import locate
from grader.wire.handles import RemoteError
from grader.wire.inexact import Inexact
from grader.wire.link import clean

MAX_MESSAGE = 2000


class Undefined(AttributeError):
    """The test asked for a name that the student's code does not define."""


@dataclass
class Outcome:
    status: Status
    message: str = ""
    location: str = ""
    code: str = ""  # the student's line that raised
    printed: str = ""
    is_banned: bool = False
    is_undefined: bool = False
    raised_in: str = ""  # the definition


@dataclass
class Attempt:
    """One run of a question's tests."""

    outcomes: dict[Test, Outcome] = field(default_factory=dict)
    carried_from: list[str] = field(default_factory=list)
    called: set[str] = field(default_factory=set)  # those of the swapped definitions that the code used

    @property
    def share(self) -> float:
        if any(outcome.is_banned for outcome in self.outcomes.values()) or not self.outcomes:
            return 0
        earned = sum(test.weight for test, outcome in self.outcomes.items() if outcome.status == "passed")
        return earned / sum(test.weight for test in self.outcomes)

    @property
    def passed(self) -> bool:
        return all(outcome.status == "passed" for outcome in self.outcomes.values())

    def count(self, status: Status) -> int:
        return sum(outcome.status == status for outcome in self.outcomes.values())

    def behaviour(self, public_only: bool = False) -> str:
        """Equal for two answers that fail the same tests in the same way. Empty if none fails."""
        shown = [(test, o) for test, o in self.outcomes.items() if not (public_only and test.hidden)]
        # Wrong values identify a mistake. An exception's wording depends on how the mistake was spelt.
        has_values = any(outcome.status == "failed" for _, outcome in shown)
        failures = sorted(
            (test.item.name, test.item.path.name, test.hidden, outcome.status)
            + (
                outcome.message.partition(":")[0]
                if has_values and outcome.status == "error"
                else outcome.message,
            )
            for test, outcome in shown
            if outcome.status != "passed"
        )
        return hashlib.sha256(repr(failures).encode(errors="replace")).hexdigest()[:16] if failures else ""


def explain(error: BaseException, program: Program, limits: Limits) -> Outcome:
    if isinstance(error, Stopped):
        return Outcome(error.status, error.message, is_banned=isinstance(error, Banned))
    if isinstance(error, Inexact):
        return Outcome("needs_review", str(error))
    if isinstance(error, Undefined):
        return Outcome("error", str(error), is_undefined=True)
    name, text = getattr(error, "type_name", type(error).__name__), str(error)
    text = clean(text).strip()[:MAX_MESSAGE]
    frames = vars(error).get("frames", ())
    if isinstance(error, pytest.fail.Exception) and text.startswith("Timeout"):
        return Outcome("timeout", "Checking your result never ended.")
    if isinstance(error, AssertionError | pytest.fail.Exception) and not isinstance(error, RemoteError):
        # After the author's message, or the one-line comparison, pytest explains each sub-expression.
        return Outcome("failed", re.split(r"\nassert |\n +\+ +(?:where|and) ", text)[0] or "A check failed.")
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return Outcome("failed", "The test did not run to its end.")
    if not frames and not isinstance(error, RemoteError):
        return Outcome("failed", f"Your result is not of the kind that the test expects ({name}: {text}).")
    outcome = Outcome("error", f"{name}: {text}" if text else name)
    if isinstance(error, MemoryError) or "can't allocate memory" in text:
        outcome = Outcome("out_of_memory", out_of_memory(limits))
    elif isinstance(error, NotImplementedError):
        outcome.status = "not_attempted"
    if frames:
        outcome.raised_in = frames[-1][2]
    for origin, line, _ in frames:
        if origin in program.sources and 0 < line <= len(lines := program.sources[origin].split("\n")):
            outcome.location, outcome.code = locate(origin, line), lines[line - 1].strip()[:200]
    return outcome
