"""Entropy, and each column's remainder and gain, in bits: what `id3` sees at a node."""

import math

import numpy as np
from msgspec import Struct

from rulegen.errors import RulegenError
from rulegen.language.formatter import format_condition
from rulegen.learning.bins import bin_columns
from rulegen.learning.conditions import cut_test
from rulegen.learning.counting import ROWS, Counter
from rulegen.learning.memory import MemoryCounter
from rulegen.learning.splitting import Chooser, Policy, all_pairs
from rulegen.tables.table import Table


class ColumnGain(Struct, frozen=True):
    name: str
    remainder: float
    gain: float
    tied: bool  # another column has the same gain
    cut: str | None = None  # a number's or date's best test


class Gains(Struct, frozen=True):
    """In regression, variance takes the place of entropy."""

    rows: int
    entropy: float
    columns: tuple[ColumnGain, ...]  # the highest gain first; ties in the table's order
    is_regression: bool = False


def gains(table: Table) -> Gains:
    if not table.rows:
        raise RulegenError("there are no rows to measure")
    return gains_from_counts(MemoryCounter(table, bin_columns(table.inputs, table.rows)))


def gains_from_counts(counter: Counter) -> Gains:
    stats, count = counter.totals(), len(counter.features)
    if not stats[0, ROWS]:
        raise RulegenError("there are no rows to measure")
    chooser = Chooser(counter, Policy(branch_per_value=True), stats, depth=0)
    found, tests = np.zeros(count), dict[int, str]()
    requests, binned_gains, _, is_blind = chooser.survey(*all_pairs(np.zeros(1, np.int64), count))
    requests = requests.take(is_blind | np.isfinite(binned_gains))
    if len(requests.nodes):
        runs, cuts = chooser.refine(requests)
        features = requests.features[runs.requests]
        found[features] = cuts.gains
        for feature, gain, low, high in zip(
            features, cuts.gains, cuts.lows, cuts.highs, strict=True
        ):
            if low < high and np.isfinite(gain):
                column = counter.features[feature].column
                tests[feature] = format_condition(cut_test(column, low, high, below=True))

    # Gains within the tolerance of each other form a group, which keeps the table's order.
    found[found <= chooser.tolerances[0]] = 0
    order = np.argsort(-found, kind="stable")
    groups = np.empty(count, np.int64)
    groups[order] = np.cumsum(-np.diff(found[order], prepend=found[order[:1]]) > chooser.tolerances)
    is_tied = np.bincount(groups)[groups] > 1
    is_regression = counter.target.kind == "number"
    unit = float(chooser.weights[0]) * (1 if is_regression else math.log(2))
    entropy = max(float(chooser.entropies[0]) / unit, 0.0)
    columns = (
        ColumnGain(
            counter.features[index].column.name,
            max(entropy - float(found[index]) / unit, 0.0),
            float(found[index]) / unit,
            bool(is_tied[index]),
            tests.get(index),
        )
        for index in np.argsort(groups, kind="stable").tolist()
    )
    return Gains(int(stats[0, ROWS]), entropy, tuple(columns), is_regression)
