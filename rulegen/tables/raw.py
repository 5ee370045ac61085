"""A column as its source holds it, before its type is decided."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from rulegen.tables.dates import date_text
from rulegen.tables.numbers import number_text
from rulegen.tables.table import Rows

# Integers that lie closer together than this are told apart by a table, with no sorting.
_NARROW_RANGE = 2**16


class RawColumn(Struct, frozen=True):
    """Numbers or days, where NaN is missing; or else indexes into `texts`, where -1 is."""

    form: Literal["number", "date", "text", "category"]
    data: NDArray[Any]
    texts: Sequence[str] = ()  # distinct
    markers: tuple[str, ...] = ()  # what stood in a number column's missing cells
    mark: str | None = None  # the decimal mark that its numbers were seen to have

    @property
    def is_coded(self) -> bool:
        return self.form in ("text", "category")

    def take(self, rows: Rows) -> "RawColumn":
        return replace(self, data=self.data[rows])

    def counts(self) -> dict[str, int]:
        """The rows of each text, in the order of `texts`."""
        rows = np.bincount(self.data + 1, minlength=len(self.texts) + 1)[1:]
        return dict(zip(self.texts, rows.tolist(), strict=True))

    def coded(self) -> "RawColumn":
        """The same column as texts."""
        if self.is_coded:
            return self
        distinct, codes = _distinct(self.data)
        spell = date_text if self.form == "date" else text_of
        return from_codes(codes, [spell(v) if v == v else "" for v in distinct.tolist()])


def _distinct(data: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    if len(data) and abs(float(data.max())) + abs(float(data.min())) < _NARROW_RANGE:
        whole = data.astype(np.int32)
        if data.dtype.kind != "f" or np.array_equal(whole, data):
            least = whole.min()
            whole -= least
            seen = np.bincount(whole) > 0
            if seen.all():
                return np.arange(len(seen)) + least, whole
            return np.flatnonzero(seen) + least, (np.cumsum(seen, dtype=np.int32) - 1)[whole]
    distinct, codes = np.unique(data, return_inverse=True)
    return distinct, codes


def from_codes(codes: NDArray[Any], texts: Sequence[str], is_category: bool = False) -> RawColumn:
    """`texts` may repeat, as when 1 and "1" stood in one column."""
    index = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    if len(index) < len(texts):
        codes = np.array([*map(index.__getitem__, texts), -1], np.int32)[codes]
    form: Literal["category", "text"] = "category" if is_category else "text"
    return RawColumn(form, codes.astype(np.int32, copy=False), list(index))


def from_texts(cells: Sequence[str]) -> RawColumn:
    index = {text: code for code, text in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))
    return RawColumn("text", codes, list(index))


def text_of(value: object) -> str:
    """A value as a file would hold it. Missing is the empty text."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real | Decimal):
        return "" if value != value else number_text(float(value))
    if isinstance(value, np.datetime64):
        return "" if np.isnat(value) else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.isoformat() if isinstance(value, date) else str(value)


def joined(parts: Sequence[RawColumn]) -> RawColumn:
    """One column from its parts, which are all coded or all of one form."""
    if len(parts) == 1:
        return parts[0]
    if not parts[0].is_coded:
        markers = tuple(sorted({marker for part in parts for marker in part.markers}))
        mark = next((part.mark for part in parts if part.mark), None)
        data = np.concatenate([part.data for part in parts])
        return RawColumn(parts[0].form, data, markers=markers, mark=mark)
    index: dict[str, int] = {}
    codes = [
        np.array([*(index.setdefault(t, len(index)) for t in part.texts), -1], np.int32)[part.data]
        for part in parts
    ]
    return RawColumn(parts[0].form, np.concatenate(codes), list(index))
