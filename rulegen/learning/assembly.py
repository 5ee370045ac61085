"""Grown trees as if/elif/else nodes."""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.learning.bins import Feature
from rulegen.learning.conditions import or_missing, roundest, roundest_day, set_test, threshold_test
from rulegen.learning.counting import Ints, Splits
from rulegen.learning.growth import Grown, Kept
from rulegen.model.types import Branch, Condition, Decision, Leaf, Node, Test
from rulegen.model.walk import any_of
from rulegen.tables.table import Column

# From this depth on, the largest value of a branch-per-value split continues its parent's chain.
_COMFORTABLE_NESTING = 20

Numbers = tuple[int, ...]
# A split as the tests to try in turn, each with its child, and the node that gives the `else`.
Fork = tuple[Sequence[tuple[Condition, int]], int]


def assemble(root: int, forks: Sequence[Fork | None], leaf: Callable[[int], Leaf]) -> Node:
    """An `else` that is the node itself means its own plurality."""

    def visit(node: int, nesting: int) -> Node:
        branches = []
        while fork := forks[node]:
            tests, otherwise = fork
            if otherwise == node and nesting >= _COMFORTABLE_NESTING:
                *tests, (last, otherwise) = tests
                branches += [Branch(test, visit(child, nesting + 1)) for test, child in tests]
                branches.append(Branch(_opposite(last), leaf(node)))
            else:
                for test, child in tests:
                    then = visit(child, nesting + 1) if forks[child] else leaf(child)
                    branches.append(Branch(test, then))
                if otherwise == node:
                    break
            node = otherwise
        return Decision(tuple(branches), leaf(node)) if branches else leaf(node)

    return visit(root, 0)


def shared_leaves(scores: NDArray[Any]) -> Callable[[int], Leaf]:
    """For whole scores [nodes, labels]. A forest repeats them, so equal ones share a leaf."""
    whole = np.ascontiguousarray(scores, np.int64)
    packed = whole.view(f"V{whole.shape[1] * whole.itemsize}").ravel().tolist()
    unpack = struct.Struct(f"{whole.shape[1]}q").unpack
    leaves = {key: Leaf(unpack(key)) for key in set(packed)}
    return list(map(leaves.__getitem__, packed)).__getitem__


def _opposite(condition: Condition) -> Condition:
    assert isinstance(condition, Test)
    if condition.operator == "is missing":
        return Test(condition.input, "is not missing")
    differs = Test(
        condition.input, "!=" if condition.operator == "==" else "not in", condition.value
    )
    return any_of([differs, Test(condition.input, "is missing")])


class ForkWriter:
    """Turns splits into tests. Nodes are numbered through all levels.

    With `central`, a threshold lies in the middle half of its gap, which predicts a little better
    than the roundest one does.
    """

    def __init__(self, features: Sequence[Feature], branch_per_value: bool, central: bool) -> None:
        self._columns = [feature.column for feature in features]
        self._branch_per_value, self._central = branch_per_value, central
        self._set = cache(self._write_set)  # a forest repeats its sets many times

    def forks(self, grown: Grown, kept: Kept) -> list[Fork | None]:
        forks: list[Fork | None] = [None] * sum(map(len, grown.stats))
        start, is_reached = 0, np.ones(len(grown.stats[0]), np.bool_)
        for stats, choice, keep in zip(grown.stats, grown.choices, kept, strict=False):
            splits = choice.splits
            keep = keep & is_reached[splits.nodes]
            self._write_level(forks, splits, np.flatnonzero(keep), start, start + len(stats))
            start, is_reached = start + len(stats), np.repeat(keep, splits.children)
        return forks

    def _write_level(
        self, forks: list[Fork | None], splits: Splits, chosen: Ints, start: int, below: int
    ) -> None:
        lows, highs = splits.lows[chosen], splits.highs[chosen]
        is_cut = lows < highs
        margins = (highs[is_cut] / 4 - lows[is_cut] / 4) * self._central
        thresholds = np.zeros(len(chosen))
        thresholds[is_cut] = roundest(lows[is_cut] + margins, highs[is_cut] - margins)
        bins = tuple(splits.member_bins.tolist())
        children = tuple(splits.member_children.tolist())
        fields = (
            splits.nodes + start,
            splits.features,
            np.cumsum(splits.children) - splits.children + below,
            splits.default_children,
            splits.missing_children,
            splits.member_starts[:-1],
            splits.member_starts[1:],
            splits.lows,
            splits.highs,
        )
        rows = zip(*(field[chosen].tolist() for field in fields), thresholds.tolist(), strict=True)
        for node, feature, first, larger, missing, begin, end, low, high, threshold in rows:
            child = 1 - larger
            if begin == end:
                test = _cut(self._columns[feature], low, high, threshold, child, missing)
            else:
                members = (feature, bins[begin:end], children[begin:end], missing)
                if self._branch_per_value:
                    tests = sorted(self._each_value(*members), key=lambda pair: pair[1] == larger)
                    forks[node] = [(test, first + child) for test, child in tests], node
                    continue
                test = self._set(*members, child)
            if test is None:
                test, child = Test(self._columns[feature].name, "is missing"), missing
            forks[node] = ((test, first + child),), first + 1 - child

    def _each_value(
        self, feature: int, bins: Numbers, children: Numbers, missing: int
    ) -> Iterator[tuple[Condition, int]]:
        column = self._columns[feature]
        for line, child in zip(bins, children, strict=True):
            yield set_test(column, [line - 1]), child
        if missing >= 0:
            yield Test(column.name, "is missing"), missing

    def _write_set(
        self, feature: int, bins: Numbers, children: Numbers, missing: int, child: int
    ) -> Condition | None:
        """The test for this child, or None if the split only sets missing values apart."""
        codes = [line - 1 for line, side in zip(bins, children, strict=True) if side == child]
        if not 0 < len(codes) < len(bins):
            return None
        test = set_test(self._columns[feature], codes)
        return or_missing(test) if missing == child else test


def _cut(
    column: Column, low: float, high: float, threshold: float, child: int, missing: int
) -> Condition | None:
    if low == high:
        return None
    if column.kind == "date":
        threshold = roundest_day(low, high)
    test = threshold_test(column, low, threshold, child == 0)
    return or_missing(test) if missing == child else test
