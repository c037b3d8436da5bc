"""The term's arithmetic, against a version that tries every choice in exact fractions."""

from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.gradebook.totals import Pool, Score, best_total

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@st.composite
def terms(draw):
    pools = []
    for category in range(draw(st.integers(1, 2))):
        scores = []
        for number in range(draw(st.integers(0, 4 - category))):
            earned, late = Fraction(draw(st.integers(0, 12)), 10), draw(st.integers(0, 3))
            rate = Fraction(draw(st.sampled_from([10, 40, 100])), 100)
            shares = [earned * max(0, 1 - (late - days) * rate) for days in range(late + 1)]
            scores.append(Score(f"{category}.{number}", draw(st.sampled_from([1, 1, 2, 10])), shares))
        pools.append(Pool(draw(st.sampled_from([0, 10, 30, 60])), draw(st.integers(0, 2)), scores))
    return pools


def total_of(pools, spent):
    """With these days on these scores, and no other score counted."""
    means = []
    for pool in pools:
        if kept := [score for score in pool.scores if score.assignment in spent]:
            earned = sum(score.weight * Fraction(score.shares[spent[score.assignment]]) for score in kept)
            means.append((pool.weight, earned / sum(score.weight for score in kept)))
    return sum(weight * mean for weight, mean in means) / sum(weight for weight, _ in means)


def every_choice(pools, slip_days):
    pools = [pool for pool in pools if pool.weight and pool.scores]
    keeps = [combinations(pool.scores, max(1, len(pool.scores) - pool.drop_lowest)) for pool in pools]
    for kept in product(*keeps) if pools else []:
        scores = [score for some in kept for score in some]
        for days in product(*(range(len(score.shares)) for score in scores)):
            if sum(days) <= slip_days:
                yield {score.assignment: spent for score, spent in zip(scores, days, strict=True)}


def computed(pools, slip_days):
    return best_total(
        [p._replace(scores=[s._replace(shares=list(map(float, s.shares))) for s in p.scores]) for p in pools],
        slip_days,
    )


@quick
@given(terms(), st.integers(0, 4))
# The lowest score is not the best to drop; and one day is worth nothing on the first, but two are.
@example([Pool(1, 1, [Score("a", 1, [0.25]), Score("b", 10, [0.5]), Score("c", 2, [1])])], 0)
@example([Pool(1, 0, [Score("a", 1, [0, 0, 1]), Score("b", 1, [0.5, 0.625, 0.75])])], 2)
def test_the_total_is_the_best_of_every_choice_and_spends_no_day_in_vain(pools, slip_days):
    choices, found = list(every_choice(pools, slip_days)), computed(pools, slip_days)
    if not choices:
        assert found == (None, {})
        return
    best = max(total_of(pools, choice) for choice in choices)
    assert found.share == pytest.approx(float(best))
    assert found.spent in choices and total_of(pools, found.spent) == best
    assert sum(found.spent.values()) == min(sum(c.values()) for c in choices if total_of(pools, c) == best)


@quick
@given(terms(), st.integers(0, 3))
def test_leaving_a_score_out_is_never_worse_than_a_zero_for_it(pools, slip_days):
    first, *rest = pools
    with_zero = first._replace(scores=[*first.scores, Score("unsettled", 2, [0])])
    without, zeroed = computed(pools, slip_days).share, computed([with_zero, *rest], slip_days).share
    assert without is None or without >= zeroed - 1e-9


def test_between_equals_a_day_stays_with_the_earlier_work():
    scores = [Score(name, 1, [0.9, 1]) for name in ("a1", "a2", "a3")]
    assert best_total([Pool(1, 0, scores)], 1).spent == {"a1": 1, "a2": 0, "a3": 0}
