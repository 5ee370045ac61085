"""Each rule on the data, beside its training evidence."""

from collections.abc import Iterator
from math import sqrt

import numpy as np
from msgspec.structs import replace

from rulegen.language.formatter import format_condition
from rulegen.model.types import Decision, Ensemble, Leaf, Model, Node
from rulegen.model.walk import rule_names, rules_in
from rulegen.review.evaluate.counts import Tally
from rulegen.review.evaluate.measures import moments, ratio, sums
from rulegen.review.evaluate.results import RuleResult
from rulegen.review.evaluate.statistics import chance_of_so_few, t_limit

# The chance that noise alone flags any rule at all, shared out among all the tests (Bonferroni).
_FALSE_ALARM = 0.05
# On millions of rows every change is significant, so a change must also matter.
_LEAST_DROP = 0.02
_LEAST_RELATIVE_CHANGE = 0.1
_LEAST_ROWS_FOR_A_MEAN = 30


def measure_rules(model: Model, tally: Tally) -> tuple[RuleResult, ...]:
    rules = rules_in(model.root)
    rows = sums(tally.rules, tally.rows, len(rules)).astype(np.int64).tolist()
    right = sums(tally.rules, tally.rows * (tally.actual == tally.predicted), len(rules)).tolist()
    evidence = [rule.evidence if isinstance(rule, Leaf) else None for rule in rules]
    total, training_total = sum(rows), sum(sum(counts) for counts in evidence if counts)
    if model.ensemble and (record := model.counted or model.learned):
        training_total = max(training_total, record.rows)  # the trees' rows are in no evidence
    positions: dict[object, int] = {label: i for i, label in enumerate(model.output.labels)}
    alarm = _FALSE_ALARM / (2 * len(rules))

    results = []
    for index, (rule, name, condition) in enumerate(
        zip(rules, rule_names(model), _conditions(model.root, "always"), strict=True)
    ):
        counts, hits = evidence[index], int(right[index])
        outcome = None if isinstance(rule, Ensemble) else rule.outcome
        assert not isinstance(outcome, tuple)
        earlier = None if counts is None else sum(counts)
        earlier_hits = counts[positions[outcome]] if counts and positions else 0
        flag = None
        if not rows[index]:
            if not earlier:
                flag = "unused"
            elif chance_of_so_few(0, total, earlier, training_total) < alarm:
                flag = "silent"
        elif (
            positions and earlier and _has_decayed(hits, rows[index], earlier_hits, earlier, alarm)
        ):
            flag = "decayed"
        results.append(
            RuleResult(
                name,
                rule.place.line if isinstance(rule, Leaf) else 0,
                condition,
                outcome,
                rows[index],
                rows[index] / total,
                ratio(hits, rows[index]) if positions else None,
                earlier,
                None if earlier is None else ratio(earlier, training_total),
                ratio(earlier_hits, earlier or 0) if positions else None,
                flag=flag,
            )
        )
    return tuple(results if positions else _with_errors(results, tally, alarm))


def _conditions(node: Node, own: str) -> Iterator[str]:
    if isinstance(node, Decision):
        for branch in node.branches:
            yield from _conditions(branch.then, format_condition(branch.condition))
        yield from _conditions(node.otherwise, "else")
    else:
        yield own


def _has_decayed(hits: int, rows: int, earlier_hits: int, earlier_rows: int, alarm: float) -> bool:
    before = earlier_hits / earlier_rows
    matters = before - hits / rows > min(_LEAST_DROP, _LEAST_RELATIVE_CHANGE * before)
    return matters and chance_of_so_few(hits, rows, earlier_hits, earlier_rows) < alarm


def _with_errors(results: list[RuleResult], tally: Tally, alarm: float) -> Iterator[RuleResult]:
    """A regression rule has decayed when its rows' mean has moved away from its answer."""
    assert tally.errors is not None
    mass, means, spread = moments(tally, tally.rules, len(results))
    squared = sums(tally.rules, tally.errors.squared, len(results))
    all_mass, _, all_spread = moments(tally, np.zeros_like(tally.rules), 1)
    least_shift = _LEAST_RELATIVE_CHANGE * sqrt(all_spread[0] / all_mass[0])
    efficiency = (tally.effective_rows or tally.rows.sum()) / tally.rows.sum()
    for index, result in enumerate(results):
        if not mass[index]:
            yield result
            continue
        mean, flag, rows = float(means[index]), None, result.rows * efficiency
        answer, earlier = result.outcome, (result.training_rows or 0) * efficiency
        if isinstance(answer, float) and earlier and rows >= _LEAST_ROWS_FOR_A_MEAN:
            variance = spread[index] / mass[index] * rows / (rows - 1)
            noise = t_limit(alarm, int(rows) - 1) * sqrt(variance * (1 / rows + 1 / earlier))
            if abs(mean - answer) > max(noise, least_shift, abs(answer) * 1e-9):
                flag = "decayed"
        yield replace(result, mean_actual=mean, rmse=sqrt(squared[index] / mass[index]), flag=flag)
