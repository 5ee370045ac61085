"""Ways to go through a model and put one together."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rulegen.model.types import (
    And,
    Branch,
    Condition,
    Decision,
    Ensemble,
    Input,
    Leaf,
    Model,
    Node,
    Or,
    Rule,
    Test,
)


def all_of(conditions: Iterable[Condition]) -> Condition:
    parts = [p for c in conditions for p in (c.parts if isinstance(c, And) else (c,))]
    return parts[0] if len(parts) == 1 else And(tuple(parts))


def any_of(conditions: Iterable[Condition]) -> Condition:
    parts = [p for c in conditions for p in (c.parts if isinstance(c, Or) else (c,))]
    return parts[0] if len(parts) == 1 else Or(tuple(parts))


def chain(branches: Sequence[Branch], otherwise: Node) -> Node:
    """The branches followed by `otherwise`, as one if/elif/else."""
    if not branches:
        return otherwise
    if isinstance(otherwise, Decision):
        return replace(otherwise, branches=(*branches, *otherwise.branches))
    return Decision(tuple(branches), otherwise)


def tests_in(condition: Condition) -> Sequence[Test]:
    if isinstance(condition, Test):
        return (condition,)
    return [test for part in condition.parts for test in tests_in(part)]


def sole_input(condition: Condition) -> str | None:
    """The input that a condition tests, if it tests just one."""
    names = {test.input for test in tests_in(condition)}
    return names.pop() if len(names) == 1 else None


def branches_in(node: Node) -> list[Branch]:
    """Every branch, those of an ensemble's trees too, in the order of the file."""
    found: list[Branch] = []

    def visit(node: Node) -> None:
        if isinstance(node, Decision):
            for branch in node.branches:
                found.append(branch)
                if not isinstance(branch.then, Leaf):
                    visit(branch.then)
            visit(node.otherwise)
        elif isinstance(node, Ensemble):
            for tree in node.trees:
                visit(tree.root)

    visit(node)
    return found


def rules_in(node: Node) -> list[Rule]:
    """The outcomes in the order of the file. A rule's position is its index here plus one."""
    found: list[Rule] = []

    def visit(node: Node) -> None:
        while isinstance(node, Decision):
            for branch in node.branches:
                if isinstance(branch.then, Leaf):
                    found.append(branch.then)
                else:
                    visit(branch.then)
            node = node.otherwise
        found.append(node)

    visit(node)
    return found


def rule_names(model: Model) -> list[str]:
    """Each rule's `as` name, or else its position. An ensemble is called `trees`."""
    return [
        "trees" if isinstance(rule, Ensemble) else rule.name or str(position)
        for position, rule in enumerate(rules_in(model.root), 1)
    ]


def map_leaves(node: Node, change: Callable[[int, Leaf], Leaf]) -> Node:
    """The node with `change(index, leaf)` for each rule. An ensemble stays as it is."""
    index = -1

    def visit(node: Node) -> Node:
        nonlocal index
        if isinstance(node, Decision):
            branches = tuple(replace(b, then=visit(b.then)) for b in node.branches)
            return replace(node, branches=branches, otherwise=visit(node.otherwise))
        index += 1
        return change(index, node) if isinstance(node, Leaf) else node

    return visit(node)


def map_tests(node: Node, change: Callable[[Test], Test]) -> Node:
    def changed(condition: Condition) -> Condition:
        if isinstance(condition, Test):
            return change(condition)
        return replace(condition, parts=tuple(map(changed, condition.parts)))

    if isinstance(node, Decision):
        branches = tuple(
            replace(b, condition=changed(b.condition), then=map_tests(b.then, change))
            for b in node.branches
        )
        return replace(node, branches=branches, otherwise=map_tests(node.otherwise, change))
    if isinstance(node, Ensemble):
        trees = tuple(replace(tree, root=map_tests(tree.root, change)) for tree in node.trees)
        return replace(node, trees=trees)
    return node


def is_pinned(branch: Branch) -> bool:
    return isinstance(branch.then, Leaf) and branch.then.pinned


def pins_of(model: Model) -> list[Branch]:
    """The pinned rules at the top level, which is the only valid place for them."""
    return list(filter(is_pinned, model.root.branches)) if isinstance(model.root, Decision) else []


def pinned_leaves(model: Model) -> list[Leaf]:
    """Wherever they stand, in an ensemble's trees too."""
    roots = [model.root, *(tree.root for tree in (model.ensemble.trees if model.ensemble else ()))]
    return [r for root in roots for r in rules_in(root) if isinstance(r, Leaf) and r.pinned]


def has_own_scores(model: Model) -> bool:
    """Whether any rule of a ranking model gives its score outright."""
    rules = () if model.output.positive is None else rules_in(model.root)
    return any(isinstance(rule, Leaf) and rule.score is not None for rule in rules)


def used_inputs(model: Model) -> tuple[Input, ...]:
    """The inputs that the rules test, in declared order."""
    names: set[str] = set()
    pins = model.root.branches if isinstance(model.root, Decision) else ()
    parts = (
        [Decision(pins, Leaf(0)), *(t.root for t in model.ensemble.trees)]
        if model.ensemble
        else [model.root]
    )
    for part in parts:
        names.update(test.input for b in branches_in(part) for test in tests_in(b.condition))
        if names.issuperset(declared.name for declared in model.inputs):
            break  # a forest's first few trees usually test them all
    return tuple(declared for declared in model.inputs if declared.name in names)


class Size(Struct, frozen=True):
    rules: int
    conditions: int


def condition_count(condition: Condition) -> int:
    """Tests as written, except that `or x is missing` is free beside a test of `x`."""
    if isinstance(condition, Test):
        return 1
    total = sum(map(condition_count, condition.parts))
    if isinstance(condition, Or):
        tested = {t.input for t in tests_in(condition) if t.operator != "is missing"}
        total -= sum(
            isinstance(part, Test) and part.operator == "is missing" and part.input in tested
            for part in condition.parts
        )
    return total


def size(model: Model) -> Size:
    branches = branches_in(model.root)
    endings = len(model.ensemble.trees) if model.ensemble else 1
    return Size(len(branches) + endings, sum(condition_count(b.condition) for b in branches))
