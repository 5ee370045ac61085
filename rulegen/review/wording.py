"""How `check` and `diff` speak of rows and rules."""

from collections.abc import Collection, Mapping

from rulegen.language.formatter import format_name, format_value
from rulegen.model.types import Ensemble, Model, Rule, Value
from rulegen.model.walk import rule_names, rules_in

_LONGEST_WHOLE_ROW = 8


def format_row(row: Mapping[str, Value | None], decisive: Collection[str]) -> str:
    """A long row is shown without the inputs that make no difference."""
    shown = [
        f"{format_name(name)} " + ("is missing" if value is None else f"= {format_value(value)}")
        for name, value in row.items()
        if len(row) <= _LONGEST_WHOLE_ROW or name in decisive
    ]
    return ", ".join(shown) or "any row"


def describe_rule(model: Model, rule: Rule) -> str:
    if isinstance(rule, Ensemble):
        return "the trees"
    name, line = name_of(model, rule), rule.place.line
    return f"rule {name} (line {line})" if line else f"rule {name}"


def name_of(model: Model, rule: Rule) -> str:
    pairs = zip(rule_names(model), rules_in(model.root), strict=True)
    return next(name for name, other in pairs if other is rule)
