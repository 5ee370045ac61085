"""How well the settings do on rows that the learner did not see."""

import math
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from rulegen.errors import RulegenError, quoted
from rulegen.kernels import in_parallel
from rulegen.learning.bags import out_of_bag
from rulegen.learning.folds import stratified_folds
from rulegen.learning.learn import learn
from rulegen.model.types import Leaf, Model
from rulegen.progress import step
from rulegen.review.evaluate import Evaluation, summarise, tally
from rulegen.review.relearn import merge, pins_only
from rulegen.scoring.scorer import Scored, score
from rulegen.spec.types import Spec
from rulegen.tables.read import read_for_model
from rulegen.tables.table import Table
from rulegen.workflow.history import History, is_left

FEWEST_ROWS = 30
_FOLDS = 5
# One fold of a larger table already pins its accuracy down to about a point.
_MOST_ROWS_FOR_ALL_FOLDS = 20_000

Rows = NDArray[np.bool_]


class Validated(Struct, frozen=True):
    method: str  # in words, such as "5-fold cross-validation"
    evaluation: Evaluation | None  # None if there are too few rows to tell


def validate(
    spec: Spec, history: History, model: Model, existing: Model | None
) -> Validated | None:
    """`existing` is the rule file whose pins the model keeps."""
    pins = existing and pins_only(existing)
    way, settings = spec.validate, spec.settings
    if way.folds == 0:
        return None
    if way.data:
        table = read_for_model(
            way.data, model, reading=spec.reading, with_target=True, weight=settings.weight
        )
        return Validated(table.name, summarise(model, tally(model, table), costs=settings.costs))
    table = history.table()
    if table.rows < FEWEST_ROWS:
        return Validated(f"{table.rows} rows", None)
    is_sample = model.learned is not None and "sample" in dict(model.learned.settings)
    if model.ensemble and not (way.folds or way.latest or pins or is_sample):
        rows, scored = out_of_bag(model, table, settings.seed)
        return _pooled("out of bag", spec, model, table.take(rows), [scored])

    method, tested = _held_out(spec, table)
    learnable = is_left(pins, history) if pins else np.ones(table.rows, np.bool_)
    pinned = history.table_for(pins).inputs if pins else ()

    def try_on(rows: Rows) -> Scored:
        step(f"validating: {method}")
        trial = learn(table.take(learnable & ~rows), settings)
        trial = merge(existing, trial) if existing else trial
        columns = {column.name: column for column in (*pinned, *table.inputs)}
        return score(trial, replace(table, inputs=tuple(columns.values())).take(rows))

    order = np.concatenate([np.flatnonzero(rows) for rows in tested])
    parts = in_parallel(try_on, tested)
    return _pooled(method, spec, model, table.take(order), parts)


def _held_out(spec: Spec, table: Table) -> tuple[str, list[Rows]]:
    way = spec.validate
    if way.latest:
        [column] = table.extra
        times = np.sort(column.data[column.data == column.data])
        if not column.is_ordered or not len(times):
            raise RulegenError(
                f"{quoted(column.name)} is no date or number, so it cannot order the rows",
                spec.place("validate.by"),
            )
        # Rows of one day stay together, so that none is learned beside its held-out twin.
        rows = column.data >= times[-math.ceil(way.latest * len(times))]
        if rows.all():
            raise RulegenError(
                "the latest rows are all the rows, so none is left to learn from",
                spec.place("validate.latest"),
            )
        return f"the latest by {column.name}", [rows]
    folds = min(way.folds or _FOLDS, table.rows)
    fold_of = stratified_folds(table, folds, spec.settings.seed)
    if way.folds or table.rows <= _MOST_ROWS_FOR_ALL_FOLDS:
        return f"{folds}-fold cross-validation", [fold_of == fold for fold in range(folds)]
    return "a random fifth, held out", [fold_of == 0]


def _pooled(method: str, spec: Spec, model: Model, table: Table, parts: list[Scored]) -> Validated:
    """The parts' rules differ, so the result tells of none."""
    constant = replace(model, root=Leaf(model.output.labels[0] if model.output.labels else 0.0))
    rules = np.zeros(table.rows, np.int32)
    predictions = np.concatenate([part.predictions for part in parts])
    counts: Any = np.concatenate([p.evidence[p.rules] if p.sums is None else p.sums for p in parts])
    scored = Scored(model.output, rules, predictions, counts[:0], counts)
    result = summarise(constant, tally(constant, table, scored=scored), costs=spec.settings.costs)
    return Validated(method, replace(result, rules=(), on_training_data=False))
