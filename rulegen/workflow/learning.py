"""Learn what a spec asks for, around the rules that people pinned."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from rulegen.errors import RulegenError, quoted, suggestion
from rulegen.language.parser import parse_condition
from rulegen.model.types import Branch, Condition, Decision, Leaf, Model, Output
from rulegen.model.validation import require_valid
from rulegen.model.walk import rules_in, tests_in
from rulegen.progress import note
from rulegen.spec.settings import Settings
from rulegen.spec.types import Spec
from rulegen.workflow.history import History


def learn_model(spec: Spec, history: History, existing: Model | None = None) -> Model:
    """`existing` lends its pinned rules and assertions."""
    pins = None
    if existing:
        from rulegen.review.relearn import merge, pins_only

        pins = pins_only(existing)
    with _placed_in(spec):
        _require_consistent(spec.settings)
        model = replace(history.learn(spec.settings, pins), name=spec.name)
    _note_if_constant(model, spec.settings)
    if existing:
        model = merge(existing, model)
    return history.recount(model) if pins else model


def _require_consistent(settings: Settings) -> None:
    is_ensemble = settings.method in ("bagging", "forest")
    method = f"`method: {settings.method}`"
    if settings.trees and not is_ensemble:
        raise RulegenError(f"`trees` does not apply to {method}", help="use bagging or forest")
    if settings.max_rules and is_ensemble:
        raise RulegenError(
            f"`max_rules` does not apply to {method}", help="use trees, max_depth and min_rows"
        )
    if settings.prune not in (None, "none") and (is_ensemble or settings.method == "list"):
        raise RulegenError(f"`prune` does not apply to {method}", help="it is for single trees")
    if settings.goal == "rank" and settings.positive is None:
        raise RulegenError(
            "`goal: rank` needs `positive`", help="name the class that should rank first"
        )
    if settings.goal != "rank" and settings.positive is not None:
        raise RulegenError("`positive` goes with `goal: rank`")


@contextmanager
def _placed_in(spec: Spec) -> Iterator[None]:
    """An error that opens with a setting's name points at that line of the spec."""
    try:
        yield
    except RulegenError as error:
        fault = error.diagnostic
        named = re.match(r"`(\w+)", fault.message)
        place = spec.places.get(f"learn.{named[1]}") if named else None
        if place is None or fault.place.file:
            raise
        raise RulegenError(fault.message, place, fault.help) from None


def _note_if_constant(model: Model, settings: Settings) -> None:
    rules = rules_in(model.root)
    outcomes = {rule.outcome for rule in rules if isinstance(rule, Leaf)}
    if len(outcomes) != 1 or (model.output.positive is not None and len(rules) > 1):
        return
    message = f"the best model found always answers {quoted(outcomes.pop())}"
    if len(model.output.labels) > 1 and settings.max_rules != 1 and settings.goal != "rank":
        message += (
            "; if missing a rare class is the worse mistake, price it with `costs:`"
            " (or `costs: balanced`), or order the rows with `goal: rank`"
        )
    note(message)


def condition_on(history: History, text: str) -> Condition:
    """A condition on the history's columns, checked as a rule's would be."""
    inputs = tuple(history.inputs())
    known = {declared.name: declared.values for declared in inputs}
    condition = parse_condition(text, inputs)
    root = Decision((Branch(condition, Leaf(True)),), Leaf(False))
    output = Output(max(map(len, known), default=0) * "_" + "_", (False, True))  # no input's name
    require_valid(Model("where", inputs, output, root))
    for test in tests_in(condition):
        for value in set(test.values).difference(known[test.input] or test.values):
            raise RulegenError(
                f"{quoted(test.input)} has no value {quoted(value)}",
                test.place,
                suggestion(str(value), map(str, known[test.input])),
            )
    return condition
