"""The headline timings, each beside its peers: python -m benchmarks.speed FOLDER [PART...]"""

import argparse
import logging
import os
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import rulegen
from benchmarks.common import RULEGEN, THREADS, best_time, numbers, process, scratch, show

ROOT = Path(__file__).parents[1]
PEER_SCRIPT = [sys.executable, ROOT / "benchmarks/peer_script.py"]
MILLION = 1_000_000


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def compare(name, ours, *peers):
    show(name, ours, *(cell for peer in peers for cell in (peer, f"{peer / ours:.1f}x")))


def tree(_):
    import lightgbm

    frame = pd.DataFrame(numbers(MILLION))
    x, y = frame.drop(columns="y"), frame["y"]
    options = {"objective": "binary", "max_depth": 10, "num_leaves": 1024, "min_data_in_leaf": 20}
    options |= {"num_threads": THREADS, "verbose": -1}
    peer = DecisionTreeClassifier(max_depth=10, min_samples_leaf=20)
    show("One tree, seconds", "rulegen", "LightGBM", "", "scikit-learn")
    compare(
        "1,000,000 x 20, depth 10",
        best_time(lambda: rulegen.learn(frame, "y", method="tree", max_depth=10, min_rows=20), 5),
        best_time(lambda: lightgbm.train(options, lightgbm.Dataset(x, y), 1), 5),
        best_time(lambda: peer.fit(x, y), 1),
    )


def forest(folder):
    import ydf

    show("100 trees, seconds", "rulegen", "scikit-learn", "", "YDF")
    for name in ("tables/adult.csv", "tables/magic.csv", "large/flights.csv.gz"):
        frame = read(folder / name)
        target, repeats = frame.columns[-1], 1 if len(frame) > 100_000 else 3
        # Numbered categories: scikit-learn is slower on one-hot columns, and YDF on text.
        x = frame.drop(columns=target).apply(
            lambda c: c if pd.api.types.is_numeric_dtype(c) else pd.factorize(c)[0]
        )
        peer = RandomForestClassifier(100, max_depth=16, min_samples_leaf=5, n_jobs=THREADS)
        other = ydf.RandomForestLearner(
            label=target,
            num_trees=100,
            max_depth=16,
            min_examples=5,
            num_threads=THREADS,
            compute_oob_performances=False,
        )
        options = {"method": "forest", "trees": 100, "max_depth": 16, "min_rows": 5}
        compare(
            Path(name).name,
            best_time(partial(rulegen.learn, frame, target, **options), max(repeats, 2)),
            best_time(partial(peer.fit, x, frame[target]), repeats),
            best_time(partial(other.train, x.join(frame[target]), verbose=0), repeats),
        )


def predict(_):
    fitted, frame = pd.DataFrame(numbers(100_000)), pd.DataFrame(numbers(MILLION, seed=1))
    x = frame.drop(columns="y")
    show("Predict 1,000,000 rows, seconds", "rulegen", "scikit-learn")
    for name, peer in {
        "a tree of depth 10": DecisionTreeClassifier(max_depth=10),
        "50 trees of depth 12": RandomForestClassifier(50, max_depth=12, n_jobs=THREADS),
    }.items():
        model = rulegen.from_sklearn(peer.fit(fitted.drop(columns="y"), fitted["y"]))
        assert np.mean(rulegen.predict(model, x) == peer.predict(x)) > 0.9999
        ours = best_time(partial(rulegen.predict, model, x), 5)
        compare(name, ours, best_time(partial(peer.predict, x), 5))


def processes(folder):
    with scratch() as work:
        pl.DataFrame(numbers(MILLION)).write_csv(f"{work}/large.csv", float_precision=6)
        show("CSV to Python, whole process", "seconds", "script", "", "peak MB", "script")
        for table in (Path(work, "large.csv"), folder / "tables/adult.csv"):
            Path(work, "m.yaml").write_text(
                f"data: {table.resolve()}\ntarget: {pd.read_csv(table, nrows=1).columns[-1]}\n"
                "learn: {method: tree, max_depth: 10, min_rows: 20}\n"
                "validate: none\noutputs: [m.py]\n"
            )
            ours = process([RULEGEN, "build", f"{work}/m.yaml"], 4)
            peer = process([*PEER_SCRIPT, table, 10, 20], 1 if table.stem == "large" else 4)
            show(table.name, ours[0], peer[0], f"{peer[0] / ours[0]:.1f}x", ours[1], peer[1])


def start(folder):
    peer = process([*PEER_SCRIPT, folder / "textbook/restaurant.csv"], 7)[0]
    show("The restaurant, whole process, seconds", "rulegen", "script")
    with scratch() as work:
        shutil.copytree(ROOT / "examples/restaurant", work, dirs_exist_ok=True)
        for command in (
            "--help",
            "compile restaurant.rules --to python",
            "check restaurant.rules",
            "fmt restaurant.rules",
            "build restaurant.yaml",
        ):
            compare(command, process([RULEGEN, *command.split()], 7, cwd=work)[0], peer)
        cold = os.environ | {"NUMBA_CACHE_DIR": f"{work}/cache"}
        first = process([RULEGEN, "build", "restaurant.yaml", "--out", "new"], cwd=work, env=cold)
        compare("build, first run", first[0], peer)
        show("Learning adult, seconds", "first run", "later")
        for method in ("tree", "auto"):
            cold["NUMBA_CACHE_DIR"] = f"{work}/cache-{method}"
            adult = folder / "tables/adult.csv"
            target = pd.read_csv(adult, nrows=1).columns[-1]
            command = [RULEGEN, "learn", adult, "--target", target, "--method", method]
            show(method, process(command, env=cold)[0], process(command, env=cold)[0])


PARTS = {part.__name__: part for part in (tree, forest, predict, processes, start)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.folder)
