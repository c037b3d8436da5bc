"""Students get these tests, so they use literal values and give no answer away."""

import numpy as np
import pytest

from grader import assert_close


@pytest.mark.question("standardise")
def test_two_rows(student):
    """Standardises two rows."""
    assert_close(student.standardise(np.array([[1.0, 50.0], [3.0, 10.0]])), [[-1.0, 1.0], [1.0, -1.0]])


@pytest.mark.question("correlations")
def test_opposites(student):
    """Finds that opposite columns have correlation -1."""
    x = np.array([[1.0, 8.0], [2.0, 6.0], [4.0, 2.0]])
    assert_close(student.correlations(x), [[1.0, -1.0], [-1.0, 1.0]])
