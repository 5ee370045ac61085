"""Write a table batch by batch: as CSV, or as the suffix of its file asks."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast

import polars as pl

from rulegen.errors import Place, RulegenError
from rulegen.tables.batch import Names
from rulegen.tables.raw import text_of

# The header, the batches (at least one), the file, and whether to let
# text run as a formula.
Writer = Callable[[Sequence[str], Iterator[pl.DataFrame], BinaryIO, bool], None]

_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".ndjson", ".arff")
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r\x00])"
# Numbers, amounts, phone numbers and lone signs compute nothing, though they start like a formula.
_HARMLESS = (
    r"(?i)^\s*(?:[+-][ $€£¥]*[0-9.,(][0-9 \u{a0}().,'/-]*(?:e[+-]?[0-9]+)?"
    r" ?(?:[%$€£¥]|(?:x|ext\.?) ?[0-9]+)?|[-+=@]|-+|[+-]inf(?:inity)?)\s*$"
)


def frame_of(columns: Sequence[Any]) -> pl.DataFrame:
    """Columns go by position, since a header may repeat a name. Plain sequences hold text."""
    return pl.DataFrame(
        {
            str(position): cells if isinstance(cells, pl.Series) else _texts(cells)
            for position, cells in enumerate(columns)
        }
    )


def _texts(cells: Sequence[str]) -> pl.Series:
    return pl.Series([cell or None for cell in cells], dtype=pl.String)


def writer_for(path: Path | None) -> Writer:
    name = "" if path is None else path.name.lower()
    if name.endswith(_UNWRITTEN):
        raise RulegenError(
            "this format cannot be written", Place(str(path)), "use .csv, .tsv, .xlsx or .parquet"
        )
    if name.endswith(".xlsx"):
        from rulegen.tables.workbook import write_workbook

        return write_workbook
    if name.endswith((".parquet", ".pq")):
        return _write_parquet
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","

    def write(
        header: Sequence[str], frames: Iterator[pl.DataFrame], file: BinaryIO, raw: bool
    ) -> None:
        with ExitStack() as stack:
            if name.endswith(".gz"):
                file = cast("BinaryIO", stack.enter_context(gzip.GzipFile("", "wb", 6, file, 0)))
            # The header waits for the first rows, so that bad input leaves no output at all.
            names = _csv(frame_of([[name] for name in header]), separator, raw)
            for frame in frames:
                file.write(names + _csv(frame, separator, raw))
                names = b""

    return write


def flattened(column: pl.Series) -> pl.Series:
    """What a cell cannot hold as it is, such as a list, becomes text."""
    dtype = column.dtype
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
        return _texts([text_of(cell) for cell in column.to_list()]).alias(column.name)
    return column.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else column


def _csv(frame: pl.DataFrame, separator: str, raw: bool) -> bytes:
    frame = pl.DataFrame([flattened(column) for column in frame])
    if not raw:
        text = pl.col(pl.String)
        suspects = text.filter(text.str.contains(_FORMULA))
        verdicts = frame.select(suspects.str.contains(_HARMLESS).all())
        frame = frame.with_columns(_defused(c.name) for c in verdicts if not c.item())
    buffer = BytesIO()
    frame.write_csv(buffer, include_header=False, separator=separator)
    return buffer.getvalue()


def _defused(name: str) -> pl.Expr:
    text = pl.col(name)
    would_run = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(would_run).then("'" + text).otherwise(text).alias(name)


def _write_parquet(
    header: Sequence[str], frames: Iterator[pl.DataFrame], file: BinaryIO, raw: bool
) -> None:
    """polars cannot append to Parquet, but it can stream many parts into one file."""
    names = header if len(set(header)) == len(header) else Names(header, "").names
    with TemporaryDirectory(prefix="rulegen-") as folder:
        parts = []
        try:
            for frame in frames:
                parts.append(Path(folder, f"{len(parts)}.parquet"))
                frame.columns = list(names)
                frame.write_parquet(parts[-1], compression="lz4")
            pl.scan_parquet(parts, glob=False).sink_parquet(file)
        except pl.exceptions.ComputeError as error:  # how polars reports a full disk
            raise OSError(str(error)) from None
