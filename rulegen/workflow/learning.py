"""Learn what a spec asks for, around the rules that people pinned."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from rulegen.errors import NOWHERE, RulegenError, quoted, suggestion
from rulegen.language.parser import parse_condition
from rulegen.model.types import Branch, Condition, Decision, Leaf, Model, Output
from rulegen.model.validation import require_valid
from rulegen.model.walk import rules_in, tests_in
from rulegen.progress import note
from rulegen.spec.settings import Settings
from rulegen.spec.types import Spec
from rulegen.workflow.history import History


def learn_model(spec: Spec, history: History, pins: Model | None = None) -> Model:
    """From the rows that reach the last rule of `pins`, whose other rules count toward a cap."""
    with _placed_in(spec):
        model = history.learn(settings_beside(pins, spec.settings), pins)
    _note_if_constant(model, spec.settings, bool(pins))
    return replace(model, name=spec.name)


def settings_beside(pins: Model | None, settings: Settings) -> Settings:
    if pins is None:
        return settings
    pinned = len(rules_in(pins.root)) - 1
    if settings.max_rules and settings.max_rules <= pinned:
        raise RulegenError(
            f"`max_rules` leaves no room beside the pinned rules, of which there are {pinned}"
        )
    return replace(settings, max_rules=settings.max_rules and settings.max_rules - pinned)


@contextmanager
def _placed_in(spec: Spec) -> Iterator[None]:
    """An error that opens with a setting's name points at that line of the spec."""
    try:
        yield
    except RulegenError as error:
        named = re.match(r"`(\w+)", error.diagnostic.message)
        raise error.placed(spec.places.get(f"learn.{named and named[1]}", NOWHERE)) from None


def _note_if_constant(model: Model, settings: Settings, has_pins: bool) -> None:
    rules = rules_in(model.root)
    outcomes = {rule.outcome for rule in rules if isinstance(rule, Leaf)}
    if len(outcomes) != 1 or (model.output.positive is not None and len(rules) > 1):
        return
    message = f"the best model found always answers {quoted(outcomes.pop())}"
    if has_pins:
        message += " for the rows that the pinned rules leave"
    elif len(model.output.labels) > 1 and settings.max_rules != 1 and settings.goal != "rank":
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
