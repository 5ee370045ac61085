"""Seeded tables to learn from."""

import numpy as np

import rulegen


def mixed(rows, seed=0, classes=2, noise=0.1):
    """Numbers with few and with many values, categories, and missing cells, as a dict."""
    rng = np.random.default_rng(seed)
    amount = rng.lognormal(3, 1, rows).round(3)
    visits = rng.integers(0, 12, rows).astype(float)
    region = rng.choice(list("abcdefg"), rows).astype(object)
    outcome = (
        (amount > 25).astype(int) + (np.isin(region, ["a", "d"]) & (visits < 7)) + (visits > 9)
    )
    outcome = np.where(rng.random(rows) < noise, rng.integers(0, classes, rows), outcome % classes)
    visits[rng.random(rows) < 0.1] = np.nan
    region[rng.random(rows) < 0.05] = None
    columns = {"amount": amount, "visits": visits, "region": region, "noise": rng.random(rows)}
    return columns | {"y": np.array(list("pqrstu"), object)[outcome]}


def take(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def rules(model):
    """The text of the rules alone."""
    return rulegen.dumps(model).rpartition("\noutput ")[2].partition("\n\n")[2].strip()


def accuracy(model, columns):
    return np.mean(rulegen.predict(model, columns) == columns["y"])
