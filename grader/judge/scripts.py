"""A judge's store of passing conversations, for suites whose verdicts depend on the replies alone."""

import hashlib
import pickle
import re
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from operator import is_
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import pytest

from grader.course.assignment import read_text
from grader.judge.suite import Suite
from grader.limits import MB
from grader.sandbox.conversation import Conversation, Script

MAX_MB = 64
MAX_VARIANTS = 16  # of one test
# Through these a test can see a clock, a process or a file that a worker wrote.
OUTSIDE = "time|timeit|datetime|os|psutil|resource|subprocess|tempfile|cProfile|tracemalloc|benchmark|Timer"
LOOKS_OUTSIDE = re.compile(rf"^\s*(?:import|from)\b.*\b(?:{OUTSIDE})\b", re.MULTILINE)
UNCHANGING = (ModuleType, str, int, float, pytest.Mark)
PYTEST_NAMES = set(vars(pytest))
T = TypeVar("T")


class Unrepeatable(Exception):
    """A test did not say what it had said before, so its worker has heard too much."""


class Scripts:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._size = suite, 0
        self._scripts: dict[Hashable, Script] = {}
        self._sayings: dict[bytes, bytes] = {}
        self._variants: Counter[Hashable] = Counter()
        code = [path for path in suite.assignment.files() if path.suffix == ".py" and path.name != "run.py"]
        self._is_on = (
            suite.assignment.manifest.replay
            and not suite.has_shared_fixtures
            and not any(LOOKS_OUTSIDE.search(read_text(path)) for path in code)
        )
        self._state = self._shared_state()

    def get(self, key: Hashable) -> Script | None:
        return self._scripts.get(key) if self._is_on else None

    def repeatably(self, work: Callable[[], T]) -> T:
        """If a test turns out not to repeat itself, all of the work is done again, with no scripts."""
        try:
            return work()
        except Unrepeatable:
            self._is_on = False
            return work()

    def add(self, key: Hashable, conversation: Conversation, called: frozenset[str]) -> None:
        if not self._is_on or self._size > MAX_MB * MB or self._variants[key] >= MAX_VARIANTS:
            return
        script = self._scripts.get(key, Script())
        if added := conversation.add_to(script, called, self._sayings):
            self._scripts[key] = script
            self._variants[key] += 1
            self._size += added

    def check_state(self) -> None:
        """A test that leaves something for another must run for every student, and so must that other."""
        if self._is_on:
            (now, contents), (before, earlier) = self._shared_state(), self._state
            self._is_on = len(now) == len(before) and all(map(is_, now, before)) and contents == earlier

    def _shared_state(self) -> tuple[list[Any], dict[int, bytes]]:
        """The objects that the suite's modules hold, and a digest of each whose parts are not among them."""
        names = {module.__name__ for module in self._suite.modules}
        # `pytest.shared = ...` is a common habit.
        found = [vars(pytest)[name] for name in sorted(vars(pytest).keys() - PYTEST_NAMES)]
        found += [value for module in self._suite.modules for value in _attributes(module)]
        contents, seen = {}, set()
        for value in found:  # which grows
            if isinstance(value, UNCHANGING) or id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, dict | list | set | tuple):
                found += [*value, *value.values()] if isinstance(value, dict) else value
            elif getattr(value, "__module__", None) in names and hasattr(value, "__dict__"):
                found += _attributes(value)
            elif not isinstance(value, FunctionType | type):
                with suppress(Exception):
                    contents[id(value)] = hashlib.sha256(pickle.dumps(value)).digest()
        return found, contents


def _attributes(owner: Any) -> list[Any]:
    return [value for name, value in vars(owner).items() if name[:2] != "__"]
