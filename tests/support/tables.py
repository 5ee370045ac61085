"""Tables in a form that tests can compare."""

import csv
import io
import random
from datetime import date, timedelta


def contents(table):
    """Everything that a learner can see of a table."""
    columns = [*table.inputs, *([table.target] if table.target else [])]
    return {c.name: (c.kind, c.values, dict(c.spellings), c.missing, c.to_list()) for c in columns}


def values(table):
    return {name: column[-1] for name, column in contents(table).items()}


def clean_rows(count=60, seed=0):
    """A header and rows of text, with a column of each type and some empty cells."""
    rng = random.Random(seed)
    rows = [["amount", "visits", "région", "zip", "opened", "verified", "plan", "outcome"]]
    for number in range(count):
        rows.append(
            [
                "" if number % 13 == 5 else str(rng.randrange(-50_000, 500_000) / 100),
                str(rng.randrange(12)),
                rng.choice(["north", "Île-de-France", "south, upper", 'the "east"']),
                rng.choice(["01234", "98101", "00501"]),
                str(date(2023, 1, 1) + timedelta(rng.randrange(700))),
                rng.choice(["true", "false"]),
                rng.choice(["None", "NA", "Plus", ""]),
                rng.choice(["Yes", "No"]),
            ]
        )
    return rows


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()
