"""What each type of input accepts. Every target follows this."""

import re
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

from rulegen.errors import RulegenError, quoted
from rulegen.model.types import Input, Value

NUMBER_TEXT = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
INTEGER_TEXT = re.compile(r"[+-]?[0-9]{1,16}(?:\.0*)?")
DATE_TEXT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?=[T ]|\Z)")
BOOLEAN_TEXTS = {
    **dict.fromkeys(("true", "True", "TRUE", "1"), True),
    **dict.fromkeys(("false", "False", "FALSE", "0"), False),
}


def from_text(declared: Input, text: str) -> Value | None:
    """The typed value that the text spells, or None if it spells none."""
    if declared.kind == "number":
        return float(text) if NUMBER_TEXT.fullmatch(text) else None
    if declared.kind == "boolean":
        return BOOLEAN_TEXTS.get(text)
    if declared.kind == "date":
        try:
            return date.fromisoformat(text[:10]) if DATE_TEXT.match(text) else None
        except ValueError:
            return None
    if declared.holds_integers:
        return int(text.partition(".")[0]) if INTEGER_TEXT.fullmatch(text) else None
    return text


def missing_values(declared: Input) -> tuple[Value, ...]:
    """The typed values that markers stand for: with the marker "-999", -999.0 is missing."""
    typed_markers = (from_text(declared, marker) for marker in declared.missing)
    return tuple(dict.fromkeys(value for value in typed_markers if value is not None))


def typed(declared: Input, given: object) -> Value | None:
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


def _from_object(declared: Input, given: object) -> Value | None:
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
    whole: Any = given  # exact beyond the doubles
    return int(whole) if declared.holds_integers and number.is_integer() else None
