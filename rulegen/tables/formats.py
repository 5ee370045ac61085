"""Workbooks, Parquet and JSON, as batches."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from rulegen import progress
from rulegen.errors import Place, RulegenError, quoted, suggestion
from rulegen.tables.batch import BATCH_ROWS, Batch, Origin, refuse_too_wide
from rulegen.tables.frames import frame_batch
from rulegen.tables.grid import HEAD_ROWS, Grid, Line
from rulegen.tables.inference import listed
from rulegen.tables.options import Reading
from rulegen.tables.raw import text_of
from rulegen.tables.spellings import folded
from rulegen.tables.text import DataFile

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_AS_TEXT_AND_NUMBERS: tuple[Literal["string", "float"], ...] = ("string", "float")
_HALF_A_TIMESTAMP = r"^(?:1899-12-31 ([0-9:.]+)|([0-9-]{10}) 00:00:00)$"


@contextmanager
def _reported(file: str, format_name: str) -> Iterator[None]:
    """Readers written in Rust meet a damaged file with their own errors, or with a panic."""
    try:
        yield
    except (RulegenError, KeyboardInterrupt, GeneratorExit, MemoryError):
        raise
    except BaseException as error:
        reason = str(error).strip().partition("\n")[0]
        raise RulegenError(f"cannot read this as {format_name}: {reason}", Place(file)) from None


def parquet_header(file: DataFile) -> list[str]:
    import polars as pl

    with _reported(file.name, "Parquet"):
        return pl.scan_parquet(file.path.absolute(), glob=False).collect_schema().names()


def parquet_batches(file: DataFile, whole: bool) -> Iterator[Batch]:
    import polars as pl

    with _reported(file.name, "Parquet"):
        table = pl.scan_parquet(file.path.absolute(), glob=False)
        rows = table.select(pl.len()).collect().item()
    step = max(rows, 1) if whole else 4 * BATCH_ROWS
    for first in range(0, max(rows, 1), step):
        with _reported(file.name, "Parquet"):
            frame = table.slice(first, step).collect()
        yield frame_batch(frame, Origin(file.name, first=first))


def workbook_batch(
    file: DataFile, reading: Reading, wanted: Sequence[str]
) -> tuple[Batch, list[int]]:
    """Without `sheet:`, the first sheet that has the wanted columns, or else the first filled.

    Also gives the columns whose cells hold fractions as numbers, not as text.
    """
    import fastexcel

    with file.open() as stream, _reported(file.name, "a workbook"):
        book = fastexcel.read_excel(stream.read())
    names = book.sheet_names
    if reading.sheet is not None:
        names = [name for name in names if folded(name) == folded(reading.sheet)]
        if not names:
            raise RulegenError(
                f"there is no sheet named {quoted(reading.sheet)}",
                Place(file.name),
                suggestion(reading.sheet, book.sheet_names),
            )
    keys = {folded(name) for name in wanted}
    filled: dict[str, list[Line]] = {}
    with _reported(file.name, "a workbook"):
        for name in names:
            lines = _sheet_lines(book, name)
            if any(keys.intersection(map(folded, cells)) for _, cells in lines[:HEAD_ROWS]):
                filled = {name: lines}
                break
            if lines:
                filled.setdefault(name, lines)
    name, lines = next(iter(filled.items()), ("", []))
    if len(names) > 1 and lines:
        progress.note(
            f"{file.name}: read the sheet {quoted(name)} of {listed(names)}; see `sheet:`"
        )
    grid = Grid(lines[: HEAD_ROWS + (reading.header or 0)], file.name, reading, wanted)
    batch = grid.batch((line for line in lines if line[0] > grid.header_line), is_last=True)
    # Text never reads as a truth value, and a number always does.
    truths = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    return batch, [
        at
        for at, column in enumerate(truths.get_columns()[: len(batch.header)])
        if any("." in lines[row][1][at] for row in column.is_not_null().arg_true())
    ]


def _sheet_lines(book: "ExcelReader", name: str) -> list[Line]:
    import polars as pl

    texts, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in _AS_TEXT_AND_NUMBERS
    )
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        # As text, a number is cut to nine decimals, a date gains a time, and a time a date.
        is_cut = text.cast(pl.Float64, strict=False) != number
        cells = number.cast(pl.String).zip_with(is_cut.fill_null(False), text).fill_null("")
        columns.append(cells.str.replace(_HALF_A_TIMESTAMP, "${1}${2}").to_list())
    return [(number, list(row)) for number, row in enumerate(zip(*columns, strict=True), 1)]


def json_records(file: DataFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines with their lines, or those of a JSON array with 0."""
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    for number, line in lines:
        if line.lstrip().startswith("[") or line.strip() == "{":
            yield from ((0, record) for record in _json_array(file))
            return
        record = _parsed(line, file.name, number)
        if not isinstance(record, dict):
            raise RulegenError("each line must hold one JSON object", Place(file.name, number))
        yield number, record


def _json_array(file: DataFile) -> list[dict[str, Any]]:
    records = _parsed("".join(file.lines()), file.name, 1)
    if not isinstance(records, list) or not all(isinstance(row, dict) for row in records):
        raise RulegenError(
            "the JSON must be an array of objects, one for each row", Place(file.name)
        )
    return records


def _parsed(text: str, file: str, line: int) -> object:
    """The standard parser, since Python programs write NaN and Infinity into JSON."""
    try:
        value = json.loads(text.rstrip())
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except UnicodeEncodeError:
        raise RulegenError("a \\u escape gives only half a character", Place(file, line)) from None
    except json.JSONDecodeError as error:
        place = Place(
            file, line + error.lineno - 1, error.colno, text=text.split("\n")[error.lineno - 1]
        )
        help = "JSON allows no comment, no single quotes, and no comma after a last item"
        raise RulegenError(f"this is not valid JSON: {error.msg}", place, help) from None
    except (RecursionError, ValueError):
        raise RulegenError(
            "this JSON is too deep, or a number too long", Place(file, line)
        ) from None


def json_header(file: DataFile) -> tuple[list[str], list[int]]:
    """The names, and the positions of those that have fractions."""
    names: dict[str, Any] = {}
    pointed: set[str] = set()
    for _, record in json_records(file):
        names.update(record)
        pointed.update(name for name, value in record.items() if type(value) is float)
        refuse_too_wide(len(names), file.name)
    return list(names), [at for at, name in enumerate(names) if name in pointed]


def json_batches(file: DataFile, header: Sequence[str]) -> Iterator[Batch]:
    records = json_records(file)
    first = 0
    while chunk := list(islice(records, BATCH_ROWS)):
        lines = [number for number, _ in chunk if number]
        columns = [[text_of(record.get(name)) for _, record in chunk] for name in header]
        yield Batch(header, columns, len(chunk), Origin(file.name, lines, first=first))
        first += len(chunk)
