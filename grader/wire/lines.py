"""Count executed lines: a measure of vectorisation that no busy machine can change."""

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

# Printing a larger array for debugging, importing, or talking to the judge is no loop of the student's.
UNCOUNTED = ("arrayprint.py", "_tensor_str.py", "warnings.py", "import_hook.py")
WIRE = os.path.dirname(__file__)


def _is_uncounted(file: str) -> bool:
    return file.endswith(UNCOUNTED) or file.startswith(WIRE)


def count_executed_lines(function: Callable[..., Any], *args: Any) -> tuple[Any, int]:
    count = 0
    muted: list[FrameType] = []  # the outermost call whose lines do not count

    def trace(frame: FrameType, event: str, arg: Any) -> Any:
        nonlocal count
        if event == "call" and not muted and _is_uncounted(frame.f_code.co_filename):
            muted.append(frame)
        elif event == "return" and muted == [frame]:
            muted.clear()
        count += event == "line" and not muted
        return trace if not muted or muted[0] is frame else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        result = function(*args)
    finally:
        sys.settrace(previous)
    return result, count
