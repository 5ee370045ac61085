"""Made-up tables of awkward shapes, and the settings that give models of awkward sizes."""

import numpy as np
import polars as pl

from benchmarks.common import numbers


def usual(rows, **options):
    """Sixteen numbers and four categories."""
    table = numbers(rows, **options)
    for name in ("x4", "x17", "x18", "x19"):
        table[name] = np.array(list("abcdefgh"))[np.clip(table[name] * 2 + 4, 0, 7).astype(int)]
    return pl.DataFrame(table)


def many_categories(distinct):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, distinct, 5 * distinct)
    table = numbers(len(codes), columns=5)
    table["y"] ^= codes % 7 == 0
    return pl.DataFrame({"shop": np.char.add("s", codes.astype(str)), **table})


def mostly_missing(rows):
    rng, table = np.random.default_rng(1), numbers(rows)
    for name in table.keys() - {"y"}:
        table[name][rng.random(rows) < 0.9] = np.nan
    return pl.DataFrame(table).fill_nan(None)


TREE = {"method": "tree", "max_depth": 10, "min_rows": 20}
UNPRUNED = {"method": "tree", "prune": "none"}

# For each shape: how to make a table of a given size, the settings of the model to work with,
# and the sizes, of which the last is ten times the one before.
SHAPES = {
    "tiny": (usual, TREE, (20,)),
    "usual": (usual, TREE, (50_000,)),
    "rows": (usual, TREE, (100_000, 1_000_000)),
    "columns": (lambda count: usual(5_000, columns=count), TREE, (200, 2_000)),
    "categories": (many_categories, TREE, (10_000, 100_000)),
    "classes": (lambda count: usual(50_000, classes=count), TREE, (10, 100)),
    "missing": (mostly_missing, TREE, (200_000,)),
    "sorted": (lambda rows: usual(rows).sort("y", "x0"), TREE, (200_000,)),
    "leaves": (lambda leaves: usual(leaves * 14), UNPRUNED, (1_000, 10_000)),
    "trees": (lambda _: usual(5_000), {"method": "forest"}, (50, 500)),
}
