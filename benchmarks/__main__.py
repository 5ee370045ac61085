"""Time and peak memory of every command and public function, on every shape of input.

python -m benchmarks [--shapes rows trees ...] [--only learn predict ...]

Each runs in a process of its own. A function is timed on its second call, with the table
already in a frame. "Growth" is how many times more it took than at a tenth of the size.
"""

import argparse
import json
import logging
import resource
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import polars as pl

import rulegen
from benchmarks.common import RULEGEN, THREADS, process, scratch, show
from benchmarks.shapes import SHAPES

CUT_OFF = 124  # The exit status of `timeout`.

COMMANDS = [
    "init t.csv --target y",
    "build m.yaml --out built",
    "learn m.yaml",
    "learn t.csv --target y",
    "gains m.yaml",
    "compile m.yaml",
    *(f"compile m.rules --to {to}" for to in ("python", "markdown", "javascript", "c", "java")),
    "compile m.rules --to sql --dialect duckdb --table t",
    "predict m.rules t.csv",
    "evaluate m.rules t.csv",
    "recount m.rules t.csv -o counted.rules",
    "report m.rules t.csv",
    "check m.rules",
    "fmt m.rules",
    "diff m.rules other.rules",
    "verify m.rules --to python",
]


def numeric(frame):
    """As scikit-learn takes it, with categories numbered."""
    return frame.drop("y").with_columns(pl.col(pl.String).rank("dense")).to_numpy()


def peer_for(settings):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    if settings["method"] == "tree":
        limits = settings.get("max_depth"), settings.get("min_rows", 1)
        return DecisionTreeClassifier(max_depth=limits[0], min_samples_leaf=limits[1])
    return RandomForestClassifier(settings.get("trees", 100), n_jobs=THREADS)


def prepared(name, settings):
    """The call to time. Those named after scikit-learn are its way to do the line before."""
    frame, model = pl.read_parquet("t.parquet"), rulegen.load("m.rules")
    if "scikit-learn" in name or name == "from_sklearn()":
        peer, x, y = peer_for(settings), numeric(frame), frame["y"].to_numpy()
        if name == "  scikit-learn fit":
            return lambda: peer.fit(x, y)
        peer.fit(x[:100_000], y[:100_000])
        return lambda: peer.predict(x) if "predict" in name else rulegen.from_sklearn(peer)
    text, other = rulegen.dumps(model), rulegen.load("other.rules")
    return eval(f"lambda: rulegen.{FUNCTIONS[name]}", {**locals(), "rulegen": rulegen})


FUNCTIONS = {
    "learn()": "learn(frame, 'y', **settings)",
    "  scikit-learn fit": None,
    "learn(auto)": "learn(frame, 'y')",
    "learn(id3)": "learn(frame, 'y', method='id3')",
    "learn(cv)": "learn(frame, 'y', method='tree', prune='cv')",
    "learn(regression)": "learn(frame, 'x0', task='regression')",
    "gains()": "gains(frame, 'y')",
    "predict()": "predict(model, frame)",
    "  scikit-learn predict": None,
    "explain()": "explain(model, frame, probabilities=True)",
    "evaluate()": "evaluate(model, frame)",
    "recount()": "recount(model, frame)",
    "report()": "report(model, frame)",
    "load()": "load('m.rules')",
    "loads()": "loads(text)",
    "dumps()": "dumps(model)",
    "save()": "save(model, 'saved.rules')",
    "compile()": "compile(model, 'python')",
    "compile_spec()": "compile_spec('m.yaml')",
    "build()": "build('m.yaml', out='built')",
    "check()": "check(model)",
    "diff()": "diff(model, other)",
    "verify()": "verify(model, 'python')",
    "from_sklearn()": None,
}


def time_function(name, settings):
    """Runs in the child. A call that takes long has no need of warming up."""
    call = prepared(name, settings)
    for _ in range(2):
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        if seconds > 4:
            break
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def measure(name, settings, folder, limit):
    """Seconds and peak megabytes, or nothing if the limit cut it off."""
    limited = ["timeout", str(limit)]
    if name in COMMANDS:
        command = [*limited, RULEGEN, *name.split()]
        found = process(command, statuses=(0, 1, 3, CUT_OFF), cwd=folder)
        return found if found[0] < limit else ()
    child = [sys.executable, "-m", "benchmarks", "--child", name, json.dumps(settings), folder]
    done = subprocess.run([*limited, *child], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != CUT_OFF:
        done.check_returncode()
    return tuple(map(float, done.stdout.split()))


def set_up(frame, settings, folder):
    frame.write_parquet(folder / "t.parquet")
    frame.write_csv(folder / "t.csv", float_precision=6)
    spec = {"data": "t.csv", "target": "y", "learn": settings, "outputs": ["m.rules", "m.py"]}
    (folder / "m.yaml").write_text(json.dumps(spec))
    rulegen.save(rulegen.learn(frame, "y", **settings), folder / "m.rules")
    rulegen.save(
        rulegen.learn(frame.tail(-len(frame) // 50), "y", **settings), folder / "other.rules"
    )


def run(shape, only, limit):
    make, settings, sizes = SHAPES[shape]
    names = [n for n in (*COMMANDS, *FUNCTIONS) if not only or any(word in n for word in only)]
    before = {}
    for size in sizes:
        show(
            f"\n{shape}: {size:,}", "seconds", "peak MB", *(["growth", "of memory"] * bool(before))
        )
        chosen = settings | {"trees": size} if shape == "trees" else settings
        with scratch() as folder:
            set_up(make(size), chosen, Path(folder))
            for name in names:
                found = measure(name, chosen, folder, limit)
                growth = (
                    f"{a / b:.1f}x" for a, b in zip(found, before.get(name, ()), strict=False)
                )
                show(name[:43], *found or [f"over {limit}"], *growth)
                before[name] = found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--only", nargs="+", metavar="WORD")
    parser.add_argument("--limit", type=int, default=120, metavar="SECONDS")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.child:
        with chdir(arguments.child[2]):
            time_function(arguments.child[0], json.loads(arguments.child[1]))
    else:
        for shape in arguments.shapes:
            run(shape, arguments.only, arguments.limit)
