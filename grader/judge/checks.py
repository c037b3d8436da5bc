"""Numeric checks. Shapes come before values, nothing broadcasts, and NaN is always wrong.

A message depends only on the values seen, so two answers that fail alike get the same message.
That is how a known mistake is recognised.
"""

import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.wire.handles import stands_in
from grader.wire.lines import count_executed_lines

Array = NDArray[Any]

# (rtol, atol): far above the rounding of a rearranged formula, far below any slip in it.
DOUBLE_TOLERANCE = (1e-6, 1e-9)
SINGLE_TOLERANCE = (1e-4, 1e-5)


class CheckFailed(AssertionError):
    """Its message is written for the student."""


class PartlyRight(CheckFailed):
    def __init__(self, earned: float, out_of: float) -> None:
        super().__init__(f"This earns {earned:g} of {out_of:g}.")
        self.credit = float(earned / out_of) if earned > 0 else 0.0


def partial_credit(earned: float, out_of: float) -> None:
    """Ends a test that is marked `partial=True` with this share of its points."""
    __tracebackhide__ = True
    if not earned >= out_of - 1e-9:
        raise PartlyRight(earned, out_of)


def _describe(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)} values"
    if hasattr(type(value), "shape"):
        return f"an array of shape {tuple(value.shape)}"
    if value is None:
        return "None (is a return missing?)"
    return reprlib.repr(value) if isinstance(value, str | int | float) else "an object that is not numeric"


def as_array(value: Any, what: str = "the result") -> Array:
    """A number, list, array or tensor as a NumPy array. Anything else fails the test."""
    if hasattr(type(value), "detach"):
        value = value.detach()
        value = (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    try:
        array = np.asarray(value)
        if array.dtype == object and array.ndim:
            array = np.asarray(array.tolist())
    except (ValueError, RuntimeError, TypeError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise CheckFailed(f"{what} should be numeric, but is {_describe(value)}")
    return array


def scalar(value: Any, what: str = "the result") -> float:
    """A finite number, which may come wrapped in a one-element array or tensor."""
    array = as_array(value, what)
    if array.size != 1:
        raise CheckFailed(f"{what} should be one number, but has shape {array.shape}")
    if not np.isfinite(number := float(array.item())):
        raise CheckFailed(f"{what} should be finite, but is {number}")
    return number


def unpack(result: Any, *names: str) -> tuple[Any, ...]:
    """The parts of a tuple or list that must hold one value for each name."""
    if not isinstance(result, tuple | list) or len(result) != len(names):
        raise CheckFailed(f"the result should be ({', '.join(names)}), but is {_describe(result)}")
    return tuple(result)


def _difference(actual: Any, expected: Any, rtol: float | None, atol: float | None, source: str) -> str:
    """How `actual` is wrong, or "" if it is right."""
    wanted = (
        np.asarray(expected) if isinstance(expected, np.ndarray) else as_array(expected, "the expected value")
    )
    try:
        yours = as_array(actual, "")
    except CheckFailed as failure:
        return str(failure).strip()
    if yours.shape != wanted.shape:
        return f"has shape {yours.shape}, expected {wanted.shape}"
    if (yours == wanted).all():
        return ""
    is_single = any(array.dtype.kind == "f" and array.itemsize < 8 for array in (yours, wanted))
    defaults = SINGLE_TOLERANCE if is_single else DOUBLE_TOLERANCE
    if wanted.dtype.kind != "f" and yours.dtype.kind != "f":
        defaults = (0, 0)
    rtol = (defaults[0] if wanted.dtype.kind == "f" else 0) if rtol is None else rtol
    atol = defaults[1] if atol is None else atol
    yours, wanted = yours.astype(float, copy=False), wanted.astype(float, copy=False)
    with np.errstate(all="ignore"):
        right = (abs(yours - wanted) <= atol + rtol * abs(wanted)) & np.isfinite(wanted) | (yours == wanted)
    if right.all():
        return ""
    wrong = np.argwhere(~right)
    first = tuple(wrong[0].tolist())
    # Rounding noise around zero differs between two ways of writing the same mistake.
    pair = [0.0 if abs(value) < atol * 1e-3 else value + 0.0 for value in (yours[first], wanted[first])]
    fewest = 16 if all(value.is_integer() and abs(value) < 1e9 for value in pair) else 4
    digits = next((n for n in range(fewest, 17) if f"{pair[0]:.{n}g}" != f"{pair[1]:.{n}g}"), 17)
    values = f"yours {pair[0]:.{digits}g}, {source} {pair[1]:.{digits}g}"
    if not first:
        return f"is wrong: {values}"
    return f"is wrong at {list(first)}: {values} ({len(wrong)} of {right.size} entries differ)"


def assert_close(
    actual: Any,
    expected: Any,
    what: str = "the result",
    *,
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    """Same shape, and values within a tolerance chosen by dtype. A tuple or list of arrays goes by parts."""
    if isinstance(expected, tuple | list) and any(getattr(part, "ndim", 0) for part in expected):
        if not isinstance(actual, tuple | list) or len(actual) != len(expected):
            raise CheckFailed(f"{what} should be {_describe(expected)}, but is {_describe(actual)}")
        for index, parts in enumerate(zip(actual, expected, strict=True)):
            assert_close(parts[0], parts[1], f"{what}[{index}]", rtol=rtol, atol=atol)
    elif difference := _difference(actual, expected, rtol, atol, "expected"):
        raise CheckFailed(f"{what} {difference}")


def assert_blocks_close(
    actual: Mapping[str, Any],
    expected: Mapping[str, Any],
    *,
    rtol: float | None = None,
    atol: float | None = None,
    source: str = "expected",
) -> None:
    """Like `assert_close` for named blocks, saying which are wrong and which are right."""
    found = {name: _difference(actual[name], block, rtol, atol, source) for name, block in expected.items()}
    if any(found.values()):
        width = max(len(name) for name in found if found[name])
        lines = [f"{name:{width}}  {text.removeprefix('is ')}" for name, text in found.items() if text]
        if right := [name for name in found if not found[name]]:
            lines.append(f"{', '.join(right)}  right")
        raise CheckFailed("\n".join(lines))


def numerical_gradient(cost: Callable[[Array], Any], x: Any, h: float = 1e-5) -> Array:
    """Central differences. `cost` gets a fresh float64 copy each time."""
    point = as_array(x).astype(float)
    gradient = np.empty_like(point)
    for index in np.ndindex(point.shape):
        above, below = point.copy(), point.copy()
        above[index] += h
        below[index] -= h
        gradient[index] = (scalar(cost(above), "the cost") - scalar(cost(below), "the cost")) / (2 * h)
    return gradient


def assert_gradient(
    cost: Callable[..., Any],
    parameters: Mapping[str, Any],
    gradients: Mapping[str, Any],
    *,
    rtol: float = 1e-4,
    atol: float = 1e-6,
) -> None:
    """Each block of `gradients` matches finite differences of `cost(**parameters)`."""

    def varying(name: str) -> Callable[[Array], Any]:
        return lambda block: cost(
            **{key: as_array(value).copy() for key, value in parameters.items()} | {name: block}
        )

    numerical = {name: numerical_gradient(varying(name), parameters[name]) for name in gradients}
    assert_blocks_close(gradients, numerical, rtol=rtol, atol=atol, source="numerical")


def count_lines(function: Any, *args: Any) -> tuple[Any, int]:
    """The result of a call, and how many lines of Python it executed."""
    if stands_in(function):
        result, count = function._wire.ask("count_lines", function, *args)
        return result, int(count)
    return count_executed_lines(function, *args)
