"""Only staff have these tests. `rng` draws secret inputs, and `reference` is the solution."""

import pytest

from grader import assert_close


@pytest.mark.question("standardise")
@pytest.mark.parametrize("shape", [(5, 3), (4, 1)])
def test_any_columns(student, reference, rng, shape):
    """Standardises any columns."""
    x = rng.normal(3, 2, size=shape)
    assert_close(student.standardise(x.copy()), reference.standardise(x))


@pytest.mark.question("correlations", weight=2)
def test_any_features(student, reference, rng):
    """Correlates any features."""
    x = rng.normal(3, 2, size=(8, 4))
    assert_close(student.correlations(x.copy()), reference.correlations(x))
