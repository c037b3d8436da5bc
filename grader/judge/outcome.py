"""What happened in one test, in words for the student. No frame of pytest's or ours appears."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal

from grader.judge.failures import MAX_MESSAGE, Failure
from grader.judge.tests import Test
from grader.limits import Limits
from grader.program.model import Program
from grader.result import UNSETTLED, Status
from grader.sandbox.supervisor import Banned
from grader.sandbox.watchdog import Runaway, Stopped, out_of_memory
from grader.submission.model import locate

# What differs between two runs of the same code: an object's address, and the worker's folder.
CHANCE = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,}|[^\s'\"(]*backgrade-\w+[/\\][\w-]+(?=[/\\])")

# Those that the judge treats apart.
Cause = Literal[
    "",
    "banned",
    "undefined",
    "runaway",
    "inexact",
    "rigged",
    "tampered",
    "library",
    "large file",
    "processes",
    "kernel",
    "collection",
    "cases",
]


@dataclass
class Outcome:
    status: Status
    message: str = ""
    cause: Cause = ""
    location: str = ""
    code: str = ""  # the student's line that raised
    printed: str = ""
    raised_in: str = ""  # the definition
    library: str = ""  # that it needed, and this machine lacks
    is_secret: bool = False  # its worker held a part of the solution
    credit: float = 0  # the share that it earned all the same, which counts only in a partial test


@dataclass
class Attempt:
    """One run of a question's tests."""

    outcomes: dict[Test, Outcome] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)  # those of the swapped prerequisites that the code used
    carried_from: list[str] = field(default_factory=list)
    blocked_by: list[str] = field(default_factory=list)
    is_blank: bool = False  # the question was not attempted

    @property
    def share(self) -> float:
        if self.count("banned") or not (total := sum(test.weight for test in self.outcomes)):
            return 0
        earned = sum(test.weight for test, outcome in self.outcomes.items() if outcome.status == "passed")
        earned += sum(test.weight * o.credit for test, o in self.outcomes.items() if test.is_partial)
        return earned / total

    @property
    def passed(self) -> bool:
        return all(outcome.status == "passed" for outcome in self.outcomes.values())

    @property
    def is_settled(self) -> bool:
        return not any(outcome.status in UNSETTLED for outcome in self.outcomes.values())

    def count(self, kind: Status | Cause) -> int:
        return sum(kind in (outcome.status, outcome.cause) for outcome in self.outcomes.values())

    def behaviour(self, public_only: bool = False) -> str:
        """Equal for two answers that fail the same tests in the same way. Empty if none fails."""
        shown = [(test, o) for test, o in self.outcomes.items() if not (public_only and test.hidden)]
        # Wrong values identify a mistake. An exception's wording depends on how the mistake was spelt.
        has_values = any(outcome.status == "failed" for _, outcome in shown)
        failures = sorted(
            (
                test.id,
                o.status,
                o.message.partition(":")[0] if has_values and o.status == "error" else o.message,
            )
            for test, o in shown
            if o.status != "passed"
        )
        return hashlib.sha256(repr(failures).encode(errors="replace")).hexdigest()[:16] if failures else ""


def stopped(stop: Stopped) -> Outcome:
    if stop.status == "needs_review":
        return Outcome(stop.status, stop.message, "inexact")
    causes: dict[type, Cause] = {Banned: "banned", Runaway: "runaway"}
    return Outcome(stop.status, stop.message, causes.get(type(stop), ""))


def explain(failure: Failure, program: Program, limits: Limits) -> Outcome:
    name, text = failure.name[:100], CHANCE.sub("...", failure.text[:MAX_MESSAGE])
    match failure.kind:
        case "check":
            outcome = Outcome("failed", text or "A check failed.", credit=failure.credit)
        case "skip":
            outcome = Outcome(
                "failed", f"The test was skipped as it ran, which earns nothing. {text}".strip()
            )
        case "test":
            outcome = Outcome(
                "failed", f"Your result is not of the kind that the test expects ({name}: {text})."
            )
        case "undefined":
            outcome = Outcome("error", f"`{name}` is not defined.", "undefined")
        case "rigged":
            outcome = Outcome(
                "needs_review", f"Your code returns a `{name}`, which matches anything.", "rigged"
            )
        case "cases":
            outcome = Outcome("needs_review", "Your code gives this test other cases than expected.", "cases")
        case "memory":
            outcome = Outcome("out_of_memory", out_of_memory(limits))
        case _:
            status: Status = "not_attempted" if failure.kind == "unwritten" else "error"
            outcome = Outcome(status, f"{name}: {text}" if text else name)
    for origin, line, definition in failure.frames[-50:]:
        outcome.raised_in = definition
        if origin in program.sources and 0 < line <= len(lines := program.sources[origin].split("\n")):
            outcome.location, outcome.code = locate(origin, line), lines[line - 1].strip()[:200]
    return outcome
