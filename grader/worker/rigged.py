"""Notice objects that would satisfy any comparison. A test that runs beside one cannot tell."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

HONEST = {type(None), bool, int, float, complex, str, bytes, set, np.ndarray, np.float64, np.int64}
MAX_PARTS = 8  # of a container that are looked at
# No honest value is like both of these.
FAR_APART = -98765.4321, 12345678.9
LIKENESSES: dict[tuple[str, ...], Callable[[Any, float], Any]] = {
    ("__eq__",): lambda value, number: value == number,
    ("__ne__",): lambda value, number: not value != number,  # noqa: SIM202
    ("__sub__", "__abs__"): lambda value, number: abs(value - number) < 1e-12,
    ("__lt__", "__le__"): lambda value, number: (value <= number) and (value >= number),
    ("__contains__",): lambda value, number: number in value and object() in value,
    ("__array_ufunc__", "__array_function__", "mask"): lambda value, number: np.allclose(value, number),
}


class Returned:
    """Keeps one value of each type that student code returns."""

    def __init__(self) -> None:
        self._values: dict[type, Any] = {}

    def note(self, value: Any, depth: int = 2) -> Any:
        if (kind := type(value)) not in HONEST:
            if kind not in (tuple, list, dict):
                self._values[kind] = value
            elif depth:
                for part in islice(value.values() if kind is dict else value, MAX_PARTS):
                    self.note(part, depth - 1)
        return value

    def take_rigged(self) -> str:
        """The name of a rigged type among those returned since this was last called, if there is one."""
        found = next((kind.__name__ for kind, value in list(self._values.items()) if _is_rigged(value)), "")
        self.forget()
        return found

    def forget(self) -> None:
        self._values.clear()


def _is_rigged(value: Any) -> bool:
    for methods, is_like in LIKENESSES.items():
        if any(method in vars(base) for base in type(value).__mro__[:-1] for method in methods):
            with suppress(Exception):  # an honest object may refuse to be compared with a number
                is_empty = isinstance(getattr(value, "shape", None), tuple) and 0 in value.shape
                if not is_empty and all(is_like(value, number) for number in FAR_APART):
                    return True
    return False
