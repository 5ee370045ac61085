"""What each type of input accepts, as the tests' reference for generated code."""

from datetime import date, datetime
from decimal import Decimal
from numbers import Real

from rulegen.errors import RulegenError, quoted
from rulegen.model.values import from_text, missing_values


def typed(declared, given):
    """A caller's value as the input's type, or None if it is missing."""
    if given is None or given != given:
        return None
    if isinstance(given, str):
        if not given or given in declared.missing:
            return None
        value = from_text(declared, given)
    else:
        value = _from_object(declared, given)
    if value is None:
        raise RulegenError(f"{quoted(declared.name)} is a {declared.kind}, not {quoted(given)}")
    return None if value in missing_values(declared) else value


def _from_object(declared, given):
    if declared.kind == "date":
        if isinstance(given, datetime):
            return given.date()
        return given if isinstance(given, date) else None
    if not isinstance(given, Real | Decimal):
        return None
    number = float(given)
    if declared.kind == "boolean":
        return bool(number) if number in (0, 1) else None
    if isinstance(given, bool):
        return None
    if declared.kind == "number":
        return number
    return int(given) if declared.holds_integers and number.is_integer() else None
