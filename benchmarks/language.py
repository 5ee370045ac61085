"""Loading and formatting rule files, evaluating, and the report."""

import random
from functools import partial
from pathlib import Path

import rulegen
from benchmarks.common import RULEGEN, best_time, numbers, process, scratch, show
from rulegen.model.types import Branch, Ensemble, Input, Leaf, Model, Output, Test, Tree
from rulegen.model.walk import chain, size


def forest(trees, depth=11):
    rng = random.Random(0)

    def node(depth):
        if not depth:
            share = rng.randrange(101)
            return Leaf((share, 100 - share))
        test = Test(f"x{rng.randrange(20)}", "<=", round(rng.gauss(), 3))
        return chain([Branch(test, node(depth - 1))], node(depth - 1))

    inputs = tuple(Input(f"x{index}", "number") for index in range(20))
    root = Ensemble(tuple(Tree(node(depth)) for _ in range(trees)))
    return Model("forest", inputs, Output("y", (0, 1)), root)


def rule_files():
    show("Rule files", "format s", "parse s", "leaves/s", "fmt s", "fmt MB")
    for model in (forest(1, 3), forest(10), forest(100)):
        leaves, text = size(model).rules, rulegen.dumps(model)
        parsing = best_time(partial(rulegen.loads, text), 2)
        with scratch() as folder:
            path = Path(folder, "forest.rules")
            path.write_text(text)
            whole = process([RULEGEN, "fmt", "--check", path], repeats=3 if leaves < 100 else 1)
        formatting = best_time(partial(rulegen.dumps, model))
        show(f"{leaves:,} leaves", formatting, parsing, leaves / parsing, *whole)


def evaluation():
    from sklearn import metrics

    def peer(model, columns):
        predicted = rulegen.predict(model, columns)
        metrics.confusion_matrix(columns["y"], predicted)
        metrics.precision_recall_fscore_support(columns["y"], predicted)

    model = rulegen.learn(numbers(50_000), "y", method="tree", max_depth=8)
    show(f"A tree of {size(model).rules} rules", "evaluate s", "sklearn s", "report s")
    for rows in (100_000, 1_000_000):
        columns = numbers(rows, seed=1)
        jobs = (rulegen.evaluate, peer, rulegen.report)
        show(f"{rows:,} rows", *(best_time(partial(job, model, columns), 2) for job in jobs))


if __name__ == "__main__":
    rule_files()
    evaluation()
