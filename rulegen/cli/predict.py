"""`rulegen predict`: the rows of a table, with the model's answers beside them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulegen import api, progress
from rulegen.cli.common import FILE, output_option
from rulegen.cli.reading import reading_options
from rulegen.cli.terminal import clear_progress
from rulegen.errors import RulegenError, quoted
from rulegen.files import replacing
from rulegen.model.types import Model

if TYPE_CHECKING:
    from collections.abc import Iterator

    import polars as pl

    from rulegen.tables.for_model import ModelReader


@click.command()
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("data", type=FILE)
@output_option
@click.option("--probabilities", is_flag=True, help="Add each class's share.")
@click.option("--raw", is_flag=True, help="Leave cells that a spreadsheet would run as formulas.")
@reading_options
def command(
    model_path: Path,
    data: Path,
    output: Path | None,
    probabilities: bool,
    raw: bool,
    reading: dict[str, Any],
) -> None:
    """Print the rows of DATA as CSV, with the prediction, its rule and its confidence.

    DATA may be - for standard input. With -o, the suffix can ask for .tsv, .xlsx or .parquet.
    """
    from rulegen.language.protection import protect
    from rulegen.review.check import require_sound
    from rulegen.spec.loader import reading_from
    from rulegen.tables.read import model_reader
    from rulegen.tables.write import writer_for

    model = api.load(model_path)
    require_sound(model)
    if probabilities and model.output.is_number:
        raise RulegenError("a regression model has no probabilities", help="drop --probabilities")
    write = writer_for(output)
    protect([output] if output else [], [model_path, "/dev/stdin" if str(data) == "-" else data])
    with model_reader(data, [model], reading_from(reading)) as reader:
        header = [*reader.source.header, *_added_names(model, probabilities, reader.names.names)]
        frames = _scored_frames(model, reader, probabilities, shows_progress=output is not None)
        with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
            write(header, frames, file, raw)
    clear_progress()


def _added_names(model: Model, probabilities: bool, existing: Sequence[str]) -> list[str]:
    names = ["prediction", "rule", "confidence"]
    names += [] if model.output.positive is None else ["score"]
    labels = model.output.labels if probabilities else ()
    names += [
        f"probability_{label if isinstance(label, str) else quoted(label)}" for label in labels
    ]
    taken = {name.casefold() for name in existing}
    for position, name in enumerate(names):
        if name.casefold() in taken:
            numbered = (f"{name}_{number}" for number in count(2))
            names[position] = next(other for other in numbered if other.casefold() not in taken)
            progress.note(
                f"the table has {quoted(name)}, so the new one is {quoted(names[position])}"
            )
    return names


def _scored_frames(
    model: Model, reader: ModelReader, probabilities: bool, shows_progress: bool
) -> Iterator[pl.DataFrame]:
    import polars as pl

    from rulegen.model.walk import rule_names
    from rulegen.scoring.scorer import Scorer
    from rulegen.tables.write import frame_of

    scorer = Scorer(model)
    labels, names = pl.Series(model.output.labels), pl.Series(rule_names(model))
    rows = 0
    for batch, table in reader.stream():
        scored = scorer.score(table)
        predictions = pl.Series(scored.predictions)
        shares = [scored.confidence()]
        shares += [] if model.output.positive is None else [scored.scores()]
        shares += list(scored.probabilities().T) if probabilities else []
        yield frame_of(
            [
                *batch.columns,
                predictions if model.output.is_number else labels.gather(predictions),
                names.gather(scored.rules),
                *(pl.Series(share, nan_to_null=True) for share in shares),
            ]
        )
        rows += table.rows
        if shows_progress:
            progress.step(f"scored {rows:,} rows")
