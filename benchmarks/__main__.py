"""Time and peak memory of every command and public function, on every shape of input.

python -m benchmarks [--shapes rows trees ...] [--only learn predict ...]

Each runs in a process of its own. A function is timed at its best of a few calls, with the table
already in a frame. "Growth" is how many times more it took than at a tenth of the size. A dash
stands for a run that passed the limit, or a peer that cannot do the job.
"""

import argparse
import json
import logging
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import polars as pl

import rulegen
from benchmarks.common import RULEGEN, THREADS, best_time, process, scratch, show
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


def lightgbm_fit(settings, x, y):
    """Only for two classes: with more, it grows a tree for each."""
    import lightgbm

    options = {"objective": "binary", "num_threads": THREADS, "verbose": -1}
    options |= {"min_data_in_leaf": settings.get("min_rows", 1), "num_leaves": len(y) // 5 + 2}
    if depth := settings.get("max_depth"):
        options |= {"max_depth": depth, "num_leaves": 2**depth}
    if settings["method"] == "forest":
        options |= {"boosting": "rf", "bagging_fraction": 0.63, "bagging_freq": 1}
        options["feature_fraction_bynode"] = x.shape[1] ** -0.5
    options["num_leaves"] = min(options["num_leaves"], 2**17)
    return lambda: lightgbm.train(options, lightgbm.Dataset(x, y), settings.get("trees", 1))


def peer_call(name, settings):
    frame = pl.read_parquet("t.parquet")
    peer, x, y = peer_for(settings), numeric(frame), frame["y"].to_numpy()
    if name == "  LightGBM fit":
        return lightgbm_fit(settings, x, y) if y.max() == 1 else None
    if name == "  scikit-learn fit":
        return lambda: peer.fit(x, y)
    peer.fit(x[:150_000], y[:150_000])
    if name == "  m2cgen export":
        import m2cgen

        sys.setrecursionlimit(10_000)  # it recurses once for each tree
        return lambda: m2cgen.export_to_python(peer)
    return lambda: peer.predict(x) if "predict" in name else rulegen.from_sklearn(peer)


def prepared(name, settings):
    """The call to time, with only what it needs in memory."""
    if (call := FUNCTIONS[name]) is None:
        return peer_call(name, settings)
    makers = {
        "frame": lambda: pl.read_parquet("t.parquet"),
        "model": lambda: rulegen.load("m.rules"),
        "other": lambda: rulegen.load("other.rules"),
        "text": lambda: Path("m.rules").read_text(),
    }
    given = {word: make() for word, make in makers.items() if word in call}
    return eval(f"lambda: rulegen.{call}", {**given, "settings": settings, "rulegen": rulegen})


# An indented name is a peer's way to do the function above it.
FUNCTIONS = {
    "learn()": "learn(frame, 'y', **settings)",
    "  LightGBM fit": None,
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
    "  m2cgen export": None,
    "compile_spec()": "compile_spec('m.yaml')",
    "build()": "build('m.yaml', out='built')",
    "check()": "check(model)",
    "diff()": "diff(model, other)",
    "verify()": "verify(model, 'python')",
    "from_sklearn()": None,
}

ON_DATA_ALONE = [
    *("init t.csv --target y", "learn t.csv --target y", "gains m.yaml", "gains()"),
    *(name for name in FUNCTIONS if name.startswith("learn(") and name != "learn()"),
]


def time_function(name, settings):
    """Runs in the child. A call that takes long has no need of warming up."""
    if (call := prepared(name, settings)) is None:
        return
    times = []
    while len(times) < 2 or (len(times) < 7 and sum(times) < 2):
        times.append(best_time(call, 1))
        if times[0] > 6:
            break
    # Unlike the figure of getrusage, this one is not inherited from the parent.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    print(min(times), int(peak) / 1024)


def measure(name, settings, folder, limit):
    """Seconds and peak megabytes; or nothing, if the limit cut it off or it does not apply."""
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
    if shape in ("leaves", "trees"):  # their tables are nothing special
        names = [name for name in names if name not in ON_DATA_ALONE]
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
                show(name[:43], *found or ["-"], *growth)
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
