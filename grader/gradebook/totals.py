"""One student's total for the term: where slip days go, and which scores are dropped.

The two choices bear on each other, since a day spent on a score that is then dropped is wasted. So they
are made together, by keeping the best way to reach each number of days as the scores are taken in turn.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

DIGITS = 9  # totals that agree to this many decimals are equal, whatever the order of their sums
K = TypeVar("K", bound=Hashable)


class Score(NamedTuple):
    """A settled score that counts."""

    assignment: str
    weight: float  # more than 0
    shares: Sequence[float]  # of full marks, with 0, 1, 2... slip days spent on it


class Pool(NamedTuple):
    """A category's scores, earliest first."""

    weight: float
    drop_lowest: int
    scores: Sequence[Score]


class Total(NamedTuple):
    share: float | None  # of full marks; None if no score counts yet
    spent: dict[str, int]  # slip days, for each assignment that counts. The others were dropped


class _Way(NamedTuple):
    value: float = 0
    spent: tuple[int, ...] = ()  # for each score so far; DROPPED if it does not count

    @property
    def merit(self) -> tuple[float, tuple[int, ...]]:
        """Between equals, days go to the earlier work, so that a score once returned seldom moves."""
        return round(self.value, DIGITS), self.spent


DROPPED = -1


def best_total(pools: Sequence[Pool], slip_days: int) -> Total:
    """The highest total that can be had, with the fewest slip days that give it."""
    pools = [pool for pool in pools if pool.scores and pool.weight]
    if not pools:
        return Total(None, {})
    ways, whole = {0: _Way()}, sum(pool.weight for pool in pools)
    for pool in pools:
        earlier, ways = ways, {}
        for days, way in _means(pool, slip_days).items():
            for used, before in earlier.items():
                if used + days <= slip_days:
                    value = before.value + way.value * pool.weight / whole
                    _offer(ways, used + days, _Way(value, before.spent + way.spent))
    best = ways[max(ways, key=lambda days: (round(ways[days].value, DIGITS), -days))]
    names = (score.assignment for pool in pools for score in pool.scores)
    spent = {name: days for name, days in zip(names, best.spent, strict=True) if days != DROPPED}
    return Total(best.value, spent)


def _means(pool: Pool, slip_days: int) -> dict[int, _Way]:
    """The category's best weighted mean for each number of slip days. Its last score is never dropped."""
    drops = min(pool.drop_lowest, len(pool.scores) - 1)
    # Where weights differ, the lowest score is not always the best to drop, so the weight is in the key.
    sums = {(0, 0, 0.0): _Way()}  # by days spent, scores dropped and weight kept
    for score in pool.scores:
        earlier, sums = sums, {}
        for (used, dropped, weight), way in earlier.items():
            if dropped < drops:
                _offer(sums, (used, dropped + 1, weight), _Way(way.value, (*way.spent, DROPPED)))
            for days, share in enumerate(score.shares[: slip_days - used + 1]):
                longer = _Way(way.value + score.weight * share, (*way.spent, days))
                _offer(sums, (used + days, dropped, weight + score.weight), longer)
    means: dict[int, _Way] = {}
    for (used, dropped, weight), way in sums.items():
        if dropped == drops:
            _offer(means, used, _Way(way.value / weight, way.spent))
    return means


def _offer(best: dict[K, _Way], key: K, way: _Way) -> None:
    if key not in best or way.merit > best[key].merit:
        best[key] = way
