"""What went wrong in a test, as plain data. A worker may send one, so it is taken on no trust."""

import re
import sys
from typing import Annotated, Any, Literal

import pytest
from msgspec import Meta, Struct

from grader.judge.checks import PartlyRight
from grader.wire.classes import clean
from grader.wire.handles import Frames

MAX_MESSAGE = 2000
Kind = Literal["check", "skip", "undefined", "unwritten", "memory", "student", "test", "rigged", "cases"]


class Undefined(AttributeError):
    """The test asked for this name, which the student's code does not define."""


class Failure(Struct, array_like=True):
    kind: Kind  # "student" and "test" say whose code raised an exception
    name: str = ""  # of the exception, the undefined name or the rigged type
    text: str = ""
    frames: Frames = ()
    credit: Annotated[float, Meta(ge=0, lt=1)] = 0  # from `partial_credit`
    is_from_collecting: bool = False  # the test's file could not be imported


def _failed_example(error: BaseException) -> Any:
    """Of a doctest, if that is what failed. pytest raises one error for all of a docstring's examples."""
    if not (doctest := sys.modules.get("doctest")):
        return None
    is_group = type(error).__module__.startswith("_pytest")
    first = next(iter(getattr(error, "failures", ())), error) if is_group else error
    return first if isinstance(first, doctest.DocTestFailure | doctest.UnexpectedException) else None


def describe(error: BaseException, frames: Frames, is_students: bool) -> Failure:
    """`is_students` says whether the student's own code raised it."""
    name = type(error).__name__
    example = _failed_example(error)
    if hasattr(example, "exc_info"):
        return describe(example.exc_info[1], frames, True)
    if hasattr(example, "got"):
        shown = example.example
        return Failure(
            "check", text=f">>> {shown.source}gives {example.got.strip()}, not {shown.want.strip()}"
        )
    text = clean(error).strip()[:MAX_MESSAGE]
    if isinstance(error, Undefined):
        return Failure("undefined", text)
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return Failure("skip", text=text)
    if isinstance(error, PartlyRight) and not (is_students or frames):
        return Failure("check", text=text, credit=error.credit)
    if isinstance(error, AssertionError | pytest.fail.Exception) and not is_students:
        # After the author's message, or the one-line comparison, pytest explains each sub-expression.
        text = re.split(r"\nassert |\n +\+ +(?:where|and) ", text)[0]
        return Failure("check", text=clean("\n".join([text, *getattr(error, "__notes__", ())])))
    if not frames and not is_students:
        return Failure("test", name, text)
    if isinstance(error, MemoryError) or "can't allocate memory" in text:
        return Failure("memory", frames=frames)
    return Failure("unwritten" if isinstance(error, NotImplementedError) else "student", name, text, frames)
