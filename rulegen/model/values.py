"""What each type of input accepts as text. Every target follows this."""

import re
from datetime import date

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
