"""Fingerprints that tell learned rules from edited ones.

Saved files hold them, so the canonical form below is part of the file format.
"""

from hashlib import sha256

from msgspec import msgpack

from rulegen.model.types import And, Condition, Decision, Ensemble, Leaf, Model, Node, Test
from rulegen.model.walk import chain, is_pinned


def fingerprint(node: Node) -> str:
    """Of the tests, outcomes, names and reasons; not of layout, comments, evidence or pins."""
    tokens: list[object] = []
    add = tokens.append

    def visit(node: Node) -> None:
        # A forest has a million branches, so the usual cases make no call.
        while type(node) is Decision:
            for branch in node.branches:
                test, then = branch.condition, branch.then
                add(
                    (test.input, test.operator, test.value)
                    if type(test) is Test
                    else _canonical(test)
                )
                if type(then) is Leaf:
                    add((None, then.outcome, then.name, then.reason))
                else:
                    visit(then)
            node = node.otherwise
        if type(node) is Leaf:
            add((None, node.outcome, node.name, node.reason))
        elif type(node) is Ensemble:
            add(float(node.scale))
            for tree in node.trees:
                visit(tree.root)

    visit(node)
    return sha256(msgpack.encode(tokens)).hexdigest()[:16]


def _canonical(condition: Condition) -> object:
    if isinstance(condition, Test):
        return condition.input, condition.operator, condition.value
    return "and" if isinstance(condition, And) else "or", [*map(_canonical, condition.parts)]


def unpinned(node: Node) -> Node:
    if not isinstance(node, Decision):
        return node
    return chain([branch for branch in node.branches if not is_pinned(branch)], node.otherwise)


def is_edited(model: Model) -> bool:
    """Whether a person wrote or changed the unpinned rules."""
    return model.learned is None or model.learned.fingerprint != fingerprint(unpinned(model.root))


def has_added_rank(model: Model) -> bool:
    """Whether a person added the output's `rank`, which no fingerprint covers."""
    settings = dict(model.learned.settings if model.learned else ())
    return model.output.positive is not None and "positive" not in settings


def has_fresh_evidence(model: Model) -> bool:
    """Whether the rules are those that the evidence was counted for."""
    counted = model.counted or model.learned
    return counted is not None and counted.fingerprint == fingerprint(model.root)
