"""Notice objects that would satisfy any comparison. A test that runs beside one cannot tell."""

import ast
import copy
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

NOTE = "__note__"  # the built-in through which a test gets the result of each of its calls
PLAIN = {type(None), bool, int, float, complex, str, bytes, set, np.ndarray, np.float64, np.int64}
WILDCARDS = ("unittest.mock._ANY", "_pytest.python_api.", "numpy.ma.")  # libraries' types that can be such
MAX_PARTS = 8  # of a container that are looked at
# No honest value is like both of these.
FAR_APART = -98765.4321, 12345678.9
LIKENESSES: dict[tuple[str, ...], Callable[[Any, float], Any]] = {
    ("__eq__",): lambda value, number: value == number,
    ("__ne__",): lambda value, number: not value != number,  # noqa: SIM202
    ("__sub__", "__abs__"): lambda value, number: (abs(value - number) < 1e-12) is True,
    ("__lt__", "__le__"): lambda value, number: (value <= number) is (value >= number) is True,
    ("__contains__",): lambda value, number: number in value and object() in value,
    ("__array_ufunc__", "__array_function__", "mask"): lambda value, number: np.allclose(value, number),
}


class NoteResults(ast.NodeTransformer):
    """Rewrites a module of tests, so that the student's own code runs exactly as it was written."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        if getattr(getattr(node.func, "value", None), "id", "") == "@pytest_ar":  # it words a failure
            return node
        note = ast.copy_location(ast.Name(NOTE, ast.Load()), node)
        self.generic_visit(node)
        return ast.copy_location(ast.Call(note, [node], []), node)


class Results:
    """Tries one value of each type that a test gets. It keeps none: a test may expect it to be freed."""

    def __init__(self, students_modules: Collection[str]) -> None:
        self._students = {*students_modules, "__main__"}
        self._seen: set[type] = set()
        self.rigged = ""  # the name of a rigged type among them

    def note(self, value: Any, depth: int = 2) -> Any:
        if (kind := type(value)) in PLAIN or kind in self._seen:
            return value
        if kind in (tuple, list, dict):
            parts = value.values() if kind is dict else value
        else:
            self._seen.add(kind)
            if not self._may_be_rigged(kind):
                return value
            if _is_rigged(value):
                self.rigged = kind.__name__
            parts = getattr(value, "__dict__", {}).values()
        for part in list(islice(parts, MAX_PARTS)) if depth else ():
            self.note(part, depth - 1)
        return value

    def _may_be_rigged(self, kind: type) -> bool:
        return kind.__module__ in self._students or f"{kind.__module__}.{kind.__name__}".startswith(WILDCARDS)

    def forget(self) -> None:
        self._seen, self.rigged = set(), ""


def _is_rigged(value: Any) -> bool:
    for methods, is_like in LIKENESSES.items():
        if any(method in vars(base) for base in type(value).__mro__[:-1] for method in methods):
            with suppress(Exception):  # an honest object may refuse to be compared with a number
                is_empty = isinstance(getattr(value, "shape", None), tuple) and 0 in value.shape
                spare = copy.deepcopy(value)  # comparing may leave a trace, as in a graph of operations
                if not is_empty and all(is_like(spare, number) for number in FAR_APART):
                    return True
    return False
