"""One tree: the textbook's `id3`, or the pruned `tree` for real data."""

import os

import numpy as np
from msgspec.structs import replace

from rulegen.learning import pruning
from rulegen.learning.assembly import ForkWriter, assemble
from rulegen.learning.bins import Binned, bin_columns
from rulegen.learning.counting import ROWS, Counter, Floats
from rulegen.learning.growth import Grown, Kept, grow
from rulegen.learning.memory import MemoryCounter
from rulegen.learning.objective import Objective
from rulegen.learning.splitting import Policy
from rulegen.model.types import Leaf, Node
from rulegen.spec.settings import Pruning, Settings
from rulegen.tables.table import Table

P = dict(handicap=1.0, hurdle=1.0, min_rows=2, cvh=0.0, se=0.0, folds=10, smooth=1, rmin=5)
P.update(eval(os.environ.get("TP", "{}")))

# Tables with more rows than this are cross-validated on one fold.
_ROWS_FOR_ALL_FOLDS = 100_000


def pruning_of(settings: Settings, is_regression: bool) -> Pruning:
    """The chosen way to prune, or the default."""
    if settings.prune or settings.method == "id3":
        return settings.prune or "none"
    return "cv" if is_regression or settings.goal == "rank" else "error"


def learn_tree(table: Table, settings: Settings, binned: Binned | None = None) -> Node:
    binned = binned or bin_columns(table.inputs, table.rows)
    counter = MemoryCounter(table, binned)
    if pruning_of(settings, table.outcomes.kind == "number") != "cv":
        return tree_from_counts(counter, settings)
    objective = Objective(counter, settings, counter.totals()[0])
    grown = grow(counter, _policy(settings, objective))
    price = _cross_validated_price(table, binned, settings, objective)
    kept = pruning.by_price(grown, objective, price)
    return _written(counter, grown, kept, settings, objective)


def tree_from_counts(counter: Counter, settings: Settings) -> Node:
    """Any tree but one pruned by `cv`, which needs the rows themselves."""
    objective = Objective(counter, settings, counter.totals()[0])
    grown = grow(counter, _policy(settings, objective))
    match pruning_of(settings, objective.is_regression):
        case "error":
            kept = pruning.by_error(grown, objective)
        case "chi2":
            kept = pruning.by_significance(grown, objective)
        case _:
            kept = grown.all_kept()
    return _written(counter, grown, kept, settings, objective)


def _policy(settings: Settings, objective: Objective) -> Policy:
    depth = settings.max_depth
    if settings.max_rules:
        depth = min(depth or settings.max_rules, settings.max_rules - 1)
    policy = Policy(depth, settings.min_rows or 1, class_weights=objective.class_weights())
    if settings.method == "id3":
        return replace(policy, branch_per_value=True)
    policy = replace(policy, handicap=P["handicap"])
    prune = pruning_of(settings, objective.is_regression)
    if prune == "none":
        return policy
    hurdle = P["hurdle"] if prune == "error" else P["cvh"]
    return replace(
        policy,
        min_rows=settings.min_rows or (P["rmin"] if objective.is_regression else P["min_rows"]),
        hurdle=hurdle,
    )


def _cross_validated_price(
    table: Table, binned: Binned, settings: Settings, objective: Objective
) -> float:
    """The price of a leaf at which trees do best on rows that they did not see."""
    total = objective.total[None]
    whole_loss = float(objective.losses(total, total)[0])
    counted = np.arange(table.rows) if table.weights is None else np.flatnonzero(table.weights)
    folds = min(P["folds"], len(counted))
    if whole_loss <= 0 or folds < 2:
        return 0.0
    shuffled = np.random.default_rng(settings.seed).permutation(counted)
    fold_of = np.zeros(table.rows, np.int8)
    stratified = shuffled[np.argsort(table.outcomes.data[shuffled], kind="stable")]
    fold_of[stratified] = np.arange(len(counted)) % folds
    tested = [
        fold_of == fold for fold in range(np.clip(4 * _ROWS_FOR_ALL_FOLDS // table.rows, 1, folds))
    ]

    counter = MemoryCounter(table, binned, [~rows for rows in tested])
    grown = grow(counter, _policy(settings, objective))
    counter = MemoryCounter(table, binned, tested)
    held_out: list[Floats] = [counter.totals()]
    for choice in grown.choices:
        counter.split(choice.splits)
        held_out.append(counter.totals())

    prices = whole_loss * np.geomspace(1, 0.02 / objective.total[ROWS], 64)
    losses = np.array(list(pruning.held_out_losses(grown, held_out, objective, prices)))
    sums = losses.sum(axis=1)
    for _ in range(P["smooth"]):
        sums = np.convolve(np.pad(sums, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    best = sums.min()
    slack = (
        P["se"] * best / np.sqrt(max(1.0, best / objective.total[1:].sum() * table.rows))
        if not (objective.is_regression or objective.is_ranking)
        else 0
    )
    return float(prices[np.argmax(sums <= best * (1 + 1e-9) + slack)])


def _written(
    counter: Counter, grown: Grown, kept: Kept, settings: Settings, objective: Objective
) -> Node:
    is_id3 = settings.method == "id3"
    if settings.max_rules:
        # A branch per value leaves an `else` over, which is one more rule.
        spare = [is_id3 & (np.diff(choice.splits.member_starts) > 0) for choice in grown.choices]
        kept = pruning.by_size(grown, kept, objective, settings.max_rules, spare)
    forks = ForkWriter(counter.features, is_id3, central=False).forks(grown, kept)
    outcomes = objective.outcomes(np.concatenate(grown.stats))
    return assemble(0, forks, lambda node: Leaf(outcomes[node]))
