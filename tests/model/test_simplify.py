import random
from collections import Counter
from textwrap import dedent

import pytest
from msgspec.structs import replace

from rulegen.language.formatter import format_model
from rulegen.language.parser import parse
from rulegen.model.meaning import answer, reach
from rulegen.model.simplify import simplify
from rulegen.model.validation import errors
from rulegen.model.walk import map_leaves, rules_in, size
from tests.support.models import all_rows, random_model

HEAD = """rulegen 1
model m
input x: number
input y: number
input c: category {"a", "b", "c", "d"}
output out: 0, 1
"""

BEFORE_AND_AFTER = {
    "both sides say the same": """
        if x < 1: 0 [0: 2]
        else: 0 [0: 2, 1: 1]
        ---
        always: 0 [0: 4, 1: 1]""",
    "a nested if": """
        if x <= 10:
            if x <= 5 and y > 1: 1
            else: 0
        else: 0
        ---
        if x <= 5 and y > 1: 1
        else: 0""",
    "else if, a dead branch and a settled test": """
        if x < 5 or x is missing: 1
        else:
            if x < 3: 1
            elif x >= 5 and y < 2: 0
            else: 1
        ---
        if x < 5 or x is missing: 1
        elif y < 2: 0
        else: 1""",
    "a test that only a missing value fails stays": """
        if x < 5: 1
        elif x >= 5: 0
        else: 1
        ---
        if x >= 5: 0
        else: 1""",
    "values with one outcome": """
        if c == "a": 1
        elif c == "b":
            if x < 1: 0
            else: 1
        elif c == "c": 1
        elif c == "d": 0
        else: 0
        ---
        if c in {"a", "c"}: 1
        elif c == "b":
            if x < 1: 0
            else: 1
        else: 0""",
    "neighbouring ranges": """
        if x < 5: 1
        elif x <= 9: 1
        else: 0
        ---
        if x <= 9: 1
        else: 0""",
    "equal subtrees": """
        if x < 5:
            if y < 1: 1 [1: 1]
            else: 0 [0: 2]
        elif y < 1: 1 [1: 10]
        else: 0 [0: 20]
        ---
        if y < 1: 1 [1: 11]
        else: 0 [0: 22]""",
    "pins and names": """
        if x < 1 and x < 2: 0 pinned
        elif y < 1: 0 as small
        else: 0
        ---
        if x < 1 and x < 2: 0 pinned
        elif y < 1: 0 as small
        else: 0""",
}


@pytest.mark.parametrize("name", BEFORE_AND_AFTER)
def test_before_and_after(name):
    before, after = (parse(HEAD + text) for text in dedent(BEFORE_AND_AFTER[name]).split("---"))
    assert format_model(simplify(before)) == format_model(after)


def test_a_ranking_model_keeps_different_risks_apart():
    rules = "if x < 1: 0 [0: 6, 1: 4]\nelif y < 1: 0 [0: 9, 1: 1]\nelse: 0 [0: 18, 1: 2]"
    model = parse(HEAD.replace("0, 1", "0, 1 rank 1") + rules)
    assert [rule.evidence for rule in rules_in(simplify(model).root)] == [(6, 4), (27, 3)]
    assert size(simplify(parse(HEAD + rules))).rules == 1


def counted(model, rows):
    reached = Counter(id(reach(model.root, row)) for row in rows)
    root = map_leaves(model.root, lambda _, leaf: replace(leaf, evidence=(reached[id(leaf)], 0, 0)))
    return replace(model, root=root)


@pytest.mark.parametrize("kind", ["ranking", "regression", "pins"])
def test_meaning_is_kept_and_conditions_never_grow(kind):
    for seed in range(100):
        model = random_model(random.Random(seed), small=True, branches=4, **{kind: True})
        simple = simplify(model)
        assert errors(simple) == []
        assert size(simple).conditions <= size(model).conditions, seed
        for row in all_rows(model.inputs):
            old, new = answer(model, row), answer(simple, row)
            assert (new.prediction, new.score) == (old.prediction, old.score), seed


def test_evidence_stays_true_and_every_rule_is_reached():
    for seed in range(200):
        model = random_model(random.Random(seed), small=True, branches=5)
        rows = all_rows(model.inputs)
        simple = simplify(counted(model, rows))
        assert simple == counted(simple, rows), seed
        assert all(rule.evidence[0] for rule in rules_in(simple.root)), seed


def test_rules_merge_by_their_own_scores_whatever_their_evidence():
    rules = """if x < 1: 0 score 0.2 [0: 1]
elif x < 2: 0 score 0.2 [0: 1, 1: 1]
elif x < 3: 0 score 0.5 [0: 1, 1: 1]
else: 0 [0: 1, 1: 1]"""
    simple = simplify(parse(HEAD.replace("0, 1", "0, 1 rank 1") + rules))
    found = [(rule.score, rule.evidence) for rule in rules_in(simple.root)]
    assert found == [(0.2, (2, 1)), (0.5, (1, 1)), (None, (1, 1))]
