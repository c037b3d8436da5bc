"""Settings that one process would share between a test and the code: each message carries their changes."""

import decimal
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.wire.inexact import Inexact
from grader.wire.kinds import require

MAX_REPEATS = 1000  # of one warning in one call
ACTIONS = ("error", "ignore", "always", "all", "default", "module", "once")


class Setting(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], Any]
    default: Any
    # The rest go only to the worker: a coarser default dtype in the judge would widen its tolerances.
    goes_both_ways: bool = False
    encode: Callable[[Any], Any] = lambda value: value


def _write_errors(actions: Any) -> None:
    if {"call", "log"} & set(dict(actions).values()):
        raise Inexact("a handler set with `np.seterrcall` cannot cross")
    np.seterr(**dict(actions))


def _encode_filters(state: Any) -> Any:
    def pattern(found: Any) -> Any:
        return (found.pattern, found.flags) if isinstance(found, re.Pattern) else found

    return tuple(
        (action, pattern(text), cls, pattern(module), line) for action, text, cls, module, line in state[1]
    )


def _write_filters(filters: Any) -> None:
    def pattern(found: Any) -> Any:
        return re.compile(found[0], found[1] & re.IGNORECASE) if isinstance(found, tuple) else found

    require(all(action in ACTIONS and issubclass(cls, Warning) for action, _, cls, _, _ in filters))
    warnings.resetwarnings()  # which also makes Python forget what it has shown once
    for action, text, cls, module, line in filters:
        warnings.filters.append((action, pattern(text), cls, pattern(module), int(line)))  # type: ignore[attr-defined]


def _write_decimals(state: Any) -> None:
    decimal.getcontext().prec, decimal.getcontext().rounding = state


def _read_decimals() -> Any:
    return decimal.getcontext().prec, decimal.getcontext().rounding


def _encode_printing(options: dict[str, Any]) -> Any:
    if options["formatter"] or options.get("override_repr"):
        raise Inexact("a formatter set with `np.set_printoptions` cannot cross")
    return tuple(options.items())


ERRORS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
SETTINGS = {
    # `catch_warnings` makes a new list, after which a warning may be shown again.
    "warnings": Setting(
        lambda: (id(warnings.filters), list(warnings.filters)), _write_filters, None, True, _encode_filters
    ),
    "recursion": Setting(sys.getrecursionlimit, sys.setrecursionlimit, sys.getrecursionlimit()),
    "decimals": Setting(_read_decimals, _write_decimals, _read_decimals()),
    "printing": Setting(
        np.get_printoptions,
        lambda options: np.set_printoptions(**dict(options)),
        np.get_printoptions(),
        encode=_encode_printing,
    ),
    "errors": Setting(np.geterr, _write_errors, ERRORS, True, lambda actions: tuple(actions.items())),
}


def _of_torch(torch: Any) -> dict[str, Setting]:
    return {
        "gradients": Setting(torch.is_grad_enabled, lambda on: torch.set_grad_enabled(bool(on)), True, True),
        "dtype": Setting(torch.get_default_dtype, torch.set_default_dtype, torch.float32),
    }


class Settings:
    def __init__(self, is_judge: bool) -> None:
        self._is_judge = is_judge
        self._known = SETTINGS | (_of_torch(sys.modules["torch"]) if "torch" in sys.modules else {})
        self._sent = {name: s for name, s in self._known.items() if is_judge or s.goes_both_ways}
        self._initial = {name: setting.read() for name, setting in self._known.items()}
        self._agreed = {name: setting.default for name, setting in self._known.items()}

    def changes(self) -> tuple[Any, ...]:
        found = []
        for name, setting in self._sent.items():
            if (now := setting.read()) != self._agreed[name]:
                # Of NumPy's error settings, those that the other side has made itself must stand.
                news = dict(now.items() - self._agreed[name].items()) if name == "errors" else now
                self._agreed[name] = now
                found.append((name, setting.encode(news)))
        return tuple(found)

    def apply(self, changes: Any) -> None:
        for name, value in changes:
            if name not in self._known and not self._is_judge:  # the test has just sent the first tensor
                self._known = self._known | _of_torch(__import__("torch"))
            if setting := self._known.get(name):
                require(setting.goes_both_ways or not self._is_judge)
                setting.write(value)
                is_partial = name == "errors"
                self._agreed[name] = self._agreed[name] | dict(value) if is_partial else setting.read()

    def restore(self) -> None:
        for name, setting in self._known.items():
            if setting.read() != (initial := self._initial.get(name, setting.default)):
                setting.write(setting.encode(initial))


class ShownWarnings:
    """In a worker, collects the warnings that pass the filters, for the judge to show."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[type, str, str, int]] = Counter()

    def __call__(self, message: Any, category: type, filename: str, lineno: int, *_: Any, **__: Any) -> None:
        self._counts[category, str(message), filename, lineno] += 1

    def take(self) -> tuple[Any, ...]:
        found = tuple((*warning, count) for warning, count in self._counts.items())
        self._counts.clear()
        return found


def show_warnings(shown: Any) -> None:
    for category, text, filename, lineno, count in shown:
        require(issubclass(category, Warning))
        message = Warning.__new__(category, str(text))
        for _ in range(min(count, MAX_REPEATS)):
            # With no `line`, it would read one from whichever file the worker names.
            warnings.showwarning(message, category, os.path.basename(filename), int(lineno), line="")
