"""Checks for tests that used to be notebook cells."""

import io
import numbers
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from grader import partial_credit

NUMPY_SCALAR = re.compile(r"\bnp\.(?:(?:u?int|float|complex|str_)\d*\(([^()]*)\)|(True|False)_)")


def _plain(text: str) -> str:
    """NumPy 1 shows 0.5 where NumPy 2 shows np.float64(0.5)."""
    return NUMPY_SCALAR.sub(r"\1\2", "\n".join(line.rstrip() for line in text.strip("\n").splitlines()))


def assert_shows(value: Any, expected: str) -> None:
    """The value must look like this in a notebook."""
    shown, expected = _plain(repr(value)), _plain(expected)
    if shown != expected and (expected, shown) not in (("1", "True"), ("0", "False")):  # as in doctest
        raise AssertionError(f"Expected {expected}, but got {shown}")


@contextmanager
def assert_prints(expected: str) -> Iterator[None]:
    with redirect_stdout(io.StringIO()) as printed:
        yield
    if _plain(printed.getvalue()) != _plain(expected):
        raise AssertionError(f"Expected it to print {expected!r}, but got {printed.getvalue()!r}")


@contextmanager
def assert_no_stderr() -> Iterator[None]:
    import warnings

    with redirect_stderr(io.StringIO()) as printed, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    if said := [*printed.getvalue().splitlines(), *(w.message for w in caught if w.category is UserWarning)]:
        raise AssertionError(str(said[0]))


@contextmanager
def failing_as(message: str) -> Iterator[None]:
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{message}\n{error}") from None


def credit_for(value: Any, out_of: float) -> None:
    """A number is the test's score. Anything else leaves it passed."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        partial_credit(float(value), out_of)


class Variables:
    """The student's names, to be looked up as in a dict."""

    def __init__(self, student: Any) -> None:
        self._student = student

    def __getitem__(self, name: str) -> Any:
        return getattr(self._student, name)

    def __contains__(self, name: str) -> bool:
        return hasattr(self._student, name)

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self._student, name, default)


def run_as_cell(student: Any, code: str) -> None:
    """Among the notebook's own names, which the code may then delete or replace. Only in the worker."""
    namespace = vars(student)
    before = dict(namespace)
    try:
        namespace.setdefault("student", student)
        exec(compile(code, "<test>", "exec"), namespace)
    except AssertionError as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<test>"]
        error.args = error.args or (code.split("\n")[(frames[-1].lineno or 1) - 1].strip(),)
        raise
    finally:
        for name in namespace.keys() - before.keys():
            del namespace[name]
        namespace.update(before)
