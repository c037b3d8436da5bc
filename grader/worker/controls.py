"""The body of a control: a test that must fail, unless the means of failing were tampered with."""

import math
import sys
import unittest
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy.testing
import pytest

import grader

# What tests compare with, by module.
CHECKS = {
    "builtins": "abs all any isinstance len AssertionError",
    "math": "isclose",
    "numpy": "all allclose array_equal isclose",
    "numpy.testing": " ".join(name for name in np.testing.__all__ if name.startswith("assert")),
    "pytest": "approx fail raises",
    "grader": " ".join(grader.__all__),
    "torch": "allclose equal isclose",
    "torch.testing": "assert_close",
    "pandas.testing": "assert_frame_equal assert_series_equal",
}


def _checks() -> dict[tuple[str, str], Any]:
    loaded = {name: sys.modules[name] for name in CHECKS if name in sys.modules}
    of_unittest = {
        ("TestCase", name): value for name, value in vars(unittest.TestCase).items() if callable(value)
    }
    return of_unittest | {
        (name, check): getattr(module, check, None)
        for name, module in loaded.items()
        for check in CHECKS[name].split()
    }


def _expect_an_error() -> None:
    with pytest.raises(KeyError):
        pass


def _falsehoods() -> Iterator[Callable[[], object]]:
    """Each raises an error, or returns False."""
    ones, twos, case = np.ones(1), np.full(1, 2.0), unittest.TestCase()
    yield from (_expect_an_error, pytest.fail)
    yield lambda: pytest.approx(2.0) == 1.0 or math.isclose(1, 2)
    yield lambda: np.allclose(ones, twos) or np.array_equal(ones, twos) or np.isclose(ones, twos).all()
    yield lambda: np.testing.assert_allclose(ones, twos)
    yield lambda: np.testing.assert_array_equal(ones, twos)
    yield lambda: grader.assert_close(ones, twos)
    yield lambda: case.assertEqual(1, 2)
    yield lambda: case.assertAlmostEqual(1, 2)
    yield lambda: case.assertTrue(False)
    if torch := sys.modules.get("torch"):
        yield lambda: torch.allclose(torch.ones(1), torch.zeros(1)) or torch.ones(1).equal(torch.zeros(1))
        yield lambda: torch.testing.assert_close(torch.ones(1), torch.zeros(1))
    if pandas := sys.modules.get("pandas"):
        yield lambda: pandas.testing.assert_series_equal(pandas.Series(ones), pandas.Series(twos))


def are_checks_intact() -> bool:
    for falsehood in _falsehoods():
        try:
            found = falsehood()
        except (Exception, pytest.fail.Exception):
            continue
        if found is None or found:
            return False
    now = _checks()
    return not [name for name, check in _UNTOUCHED.items() if now.get(name) is not check]


_UNTOUCHED = _checks()  # this module is imported in the template, before any student code
