"""Ways to cut a grown tree back. Each says which splits to keep."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from rulegen.learning.counting import ROWS, Floats, Ints
from rulegen.learning.growth import Grown, Kept
from rulegen.learning.objective import Objective

_CONFIDENCE = 0.25
_SIGNIFICANCE = 0.05
# Rounding must not keep a split that gains nothing.
_ROUNDING = 1 - 1e-9


def pessimistic_rate(errors: Floats, rows: Floats) -> Floats:
    """C4.5's upper limit for the error rate: exact for no errors, else a normal approximation."""
    z = NormalDist().inv_cdf(1 - _CONFIDENCE)
    seen = np.minimum((np.maximum(errors, 1) + 0.5) / rows, 1)
    spread = np.sqrt(seen * (1 - seen) / rows + (z / rows) ** 2 / 4)
    upper = (seen + z * z / (2 * rows) + z * spread) / (1 + z * z / rows)
    flawless = 1 - _CONFIDENCE ** (1 / rows)
    return np.asarray(flawless + np.minimum(errors, 1) * (upper - flawless))


def by_error(grown: Grown, objective: Objective) -> Kept:
    """Keep a split where it lowers the pessimistic estimate of the errors."""
    shares = objective.total[1:] / objective.total[1:].sum()
    mistake_prices = shares @ objective.costs / np.maximum(1 - shares, 1e-300)
    estimates = []
    for stats in grown.stats:
        labels, weights = objective.plurality(stats), objective.weights(stats)
        rate = 1 - stats[np.arange(len(stats)), 1 + labels] / weights
        hidden = pessimistic_rate(rate * stats[:, ROWS], stats[:, ROWS]) - rate
        estimates.append(objective.losses(stats, stats) + hidden * weights * mistake_prices[labels])
    return _cheapest(grown, estimates)


def _cheapest(grown: Grown, leaf_costs: list[Floats]) -> Kept:
    """The subtree whose leaves cost least in all."""
    kept, costs = [], leaf_costs[-1]
    for depth in reversed(range(len(grown.choices))):
        nodes, below = grown.choices[depth].splits.nodes, grown.sum_children(depth, costs)
        costs = leaf_costs[depth].copy()
        kept.append(below < costs[nodes] * _ROUNDING)
        costs[nodes[kept[-1]]] = below[kept[-1]]
    return kept[::-1]


def chi2_tail(statistic: float, freedom: int) -> float:
    """The chance of a chi-squared value this large (Abramowitz and Stegun, 26.4.4 and 26.4.5)."""
    if statistic <= 0:
        return 1.0
    half, odd = statistic / 2, freedom % 2 / 2
    terms = (
        math.exp((index + odd) * math.log(half) - half - math.lgamma(index + odd + 1))
        for index in range(freedom // 2)
    )
    return sum(terms) + (math.erfc(math.sqrt(half)) if odd else 0.0)


def by_significance(grown: Grown, objective: Objective) -> Kept:
    """From the leaves up, drop each split that chance explains, allowing for the cuts tried."""
    kept, has_split = [], np.zeros(len(grown.stats[-1]))
    for depth in reversed(range(len(grown.choices))):
        choice = grown.choices[depth]
        statistics, freedoms = _deviations(grown, depth, objective)
        tails = np.array(list(map(chi2_tail, statistics.tolist(), freedoms.tolist())))
        # No grouping of values can stand out more than all of them together would.
        choices = np.minimum(choice.choices, 700)
        significant = tails < _SIGNIFICANCE * np.exp(-choices)
        kept.append(significant | (grown.sum_children(depth, has_split) > 0))
        has_split = np.zeros(len(grown.stats[depth]))
        has_split[choice.splits.nodes] = kept[-1]
    return kept[::-1]


def _deviations(grown: Grown, depth: int, objective: Objective) -> tuple[Floats, Ints]:
    """Each split's chi-squared statistic and its degrees of freedom."""
    choice, children = grown.choices[depth], grown.stats[depth + 1]
    parents, counts = grown.stats[depth][choice.splits.nodes], choice.splits.children
    if objective.is_regression:
        return choice.gains / objective.losses(parents, parents) * parents[:, ROWS], counts - 1
    weights = objective.weights(parents)
    shares = np.repeat(parents[:, 1:] / weights[:, None], counts, axis=0)
    expected = shares * objective.weights(children)[:, None]
    deviations = ((children[:, 1:] - expected) ** 2 / np.maximum(expected, 1e-300)).sum(axis=1)
    statistics = grown.sum_children(depth, deviations) * parents[:, ROWS] / weights
    return statistics, (counts - 1) * (np.count_nonzero(parents[:, 1:], axis=1) - 1)


def by_price(grown: Grown, objective: Objective, price: float) -> Kept:
    """Cost-complexity pruning: the least loss, with each leaf at this price."""
    return _cheapest(grown, [objective.losses(stats, stats) + price for stats in grown.stats])


def held_out_losses(
    grown: Grown, held_out: list[Floats], objective: Objective, prices: Floats
) -> Iterator[Floats]:
    """For each price, each root's loss on its held-out rows once `by_price` has pruned it."""
    learned = [objective.losses(stats, stats) for stats in grown.stats]
    tested = list(map(objective.losses, grown.stats, held_out))
    for price in prices:
        kept = _cheapest(grown, [losses + price for losses in learned])
        losses = tested[-1]
        for depth in reversed(range(len(kept))):
            below, losses = grown.sum_children(depth, losses), tested[depth].copy()
            losses[grown.choices[depth].splits.nodes[kept[depth]]] = below[kept[depth]]
        yield losses


def by_size(grown: Grown, kept: Kept, objective: Objective, most: int, spare: Kept) -> Kept:
    """The subtree of least loss with at most this many leaves, one more for each `spare` split.

    A node's `best[k]` is the least loss with `k + 1` leaves or fewer.
    """
    best: list[list[Floats]] = [list(objective.losses(s, s)[:, None]) for s in grown.stats]
    shares: dict[tuple[int, int], list[Ints]] = {}
    firsts = [np.cumsum(c.splits.children) - c.splits.children for c in grown.choices]
    for depth in reversed(range(len(kept))):
        splits = grown.choices[depth].splits
        for split in np.flatnonzero(kept[depth]).tolist():
            least = splits.children[split] + spare[depth][split]
            if least > most:
                continue
            together, shares[depth, split] = np.zeros(1), []
            for child in best[depth + 1][firsts[depth][split] :][: splits.children[split]]:
                together, given = _share_leaves(together, child, most - least + 1)
                shares[depth, split].append(given)
            node = splits.nodes[split]
            alone = np.repeat(best[depth][node], least - 1)
            best[depth][node] = np.minimum.accumulate(np.concatenate((alone, together)))

    result, allowances = [np.zeros_like(level) for level in kept], {0: most - 1}
    for depth, choice in enumerate(grown.choices):
        passed_on = {}
        for split, node in enumerate(choice.splits.nodes.tolist()):
            if node in allowances and (depth, split) in shares:
                losses = best[depth][node][: allowances[node] + 1]
                extra = int(np.argmax(losses * _ROUNDING <= losses[-1]))
                extra -= choice.splits.children[split] + spare[depth][split] - 1
                result[depth][split] = extra >= 0
                for child, given in reversed(list(enumerate(shares[depth, split]))):
                    if result[depth][split]:
                        passed_on[firsts[depth][split] + child] = int(given[extra])
                        extra -= given[extra]
        allowances = passed_on
    return result


def _share_leaves(earlier: Floats, child: Floats, limit: int) -> tuple[Floats, Ints]:
    """For each number of extra leaves, the least loss together, and how many the child gets."""
    together = np.full(len(earlier) + len(child) - 1, np.inf)
    given = np.zeros(len(together), np.int64)
    for extra, loss in enumerate(child[:limit]):
        span = slice(extra, extra + len(earlier))
        given[span][earlier + loss < together[span]] = extra
        together[span] = np.minimum(together[span], earlier + loss)
    return together[:limit], given[:limit]
