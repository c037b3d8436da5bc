"""Backgrade. Suites import their checks from here."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.judge.checks import (
        as_array,
        assert_blocks_close,
        assert_close,
        assert_gradient,
        count_lines,
        numerical_gradient,
        partial_credit,
        scalar,
        unpack,
    )

__all__ = [
    "as_array",
    "assert_blocks_close",
    "assert_close",
    "assert_gradient",
    "count_lines",
    "numerical_gradient",
    "partial_credit",
    "scalar",
    "unpack",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that commands which never grade do not import NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    from grader.judge import checks

    return getattr(checks, name)
