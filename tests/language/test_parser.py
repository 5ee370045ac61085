import random
from datetime import date
from pathlib import Path

import pytest

from rulegen.errors import RulegenError
from rulegen.language import parser
from rulegen.language.formatter import format_model
from rulegen.language.parser import load, parse, parse_condition
from rulegen.model.fingerprint import has_fresh_evidence, is_edited
from rulegen.model.types import MAX_NESTING, And, Input, Leaf, Or, Test
from rulegen.model.walk import rules_in, size
from tests.support.fuzz_rules import fuzz

FORMAT_1 = Path(__file__).parent / "format_1"
HEAD = 'rulegen 1\nmodel m\ninput x: number\ninput n: category {1, 2}\noutput y: "a", "b"\n'


@pytest.mark.parametrize(
    ("name", "rules", "conditions"),
    [
        ("loans", 10, 18),
        ("forest", 5, 3),
        ("price", 3, 2),
        ("price_forest", 3, 1),
        ("constant", 1, 0),
        ("ranking", 5, 4),
    ],
)
def test_files_of_format_1_open_whole_and_keep_their_fingerprints(name, rules, conditions):
    """Users have saved such files. Never change these to make the test pass."""
    path = FORMAT_1 / f"{name}.rules"
    model = load(path)
    assert (size(model).rules, size(model).conditions) == (rules, conditions)
    assert not is_edited(model)
    assert has_fresh_evidence(model) == (name != "forest")  # its pin came after the counting
    assert format_model(model) == path.read_text(encoding="utf-8")


def test_values_and_details_are_read_as_meant():
    model = load(FORMAT_1 / "loans.rules")
    assert model.inputs[9].name == "a `b` \\ \n\u200b"
    assert model.inputs[9].values == ("O'Neil", 'say "hi"', "C:\\users", "età 😀", "\t\0")
    assert model.learned.settings == (("method", "auto"), ("max_rules", 12), ("weighted", False))
    assert rules_in(model.root)[0] == Leaf("decline", (0, 40, 0), "minors", "Under age", True)
    south = model.root.branches[4].then
    assert south.branches[0].condition.parts[1] == Test("opened on", "<", date(2020, 1, 1))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("    ", "  ").encode(),
        lambda text: text.replace("    ", "\xa0 ").encode(),
        lambda text: text.replace("\n", " \t\n   \n").encode(),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_file_as_editors_save_it_is_the_same_model(saved, tmp_path):
    text = (FORMAT_1 / "loans.rules").read_text(encoding="utf-8")
    (tmp_path / "a.rules").write_bytes(saved(text))
    assert load(tmp_path / "a.rules") == parse(text)


def test_free_layout_is_the_same_model():
    tidy = (
        HEAD
        + 'assert n == 1 implies y == "a"\nif x < 1 and n in {1, 2}: "a" as r pinned\nelse: "b"'
    )
    loose = (
        'rulegen 1\nmodel m\nassert n==1.0 implies(y=="a")\noutput y:{"a","b",}\ninput x:number\n'
        "input n : category{1,\n2}\nif(x<+1.0\nand(n in{\n1,2,})):\n"
        ' "a" pinned as `r`\nelse:\n   "b"'
    )
    assert format_model(parse(loose)) == format_model(parse(tidy))


def test_an_assertion_may_follow_the_rules():
    assert len(parse(HEAD + 'always: "a"\nassert x > 1 implies y == "a"').assertions) == 1


def test_numbers_take_their_inputs_type():
    inputs = [Input("x", "number"), Input("n", "category", (1, 2))]
    tests = parse_condition(" x == 1 and n in {1, 2.0, 2.5}", inputs).parts
    assert [type(value) for test in tests for value in test.values] == [float, int, int, float]


def test_and_binds_tighter_than_or():
    a, b, c = (Test(name, "is missing") for name in "abc")
    assert parse_condition("a is missing or b is missing and c is missing", []) == Or(
        (a, And((b, c)))
    )
    assert parse_condition("(a is missing or b is missing) or c is missing", []) == Or((a, b, c))


@pytest.mark.parametrize(
    "name", ["order", "android", "iffy", "index", "notes", "trueness", "model", "date", "tree",
             "rows", "missing", "as", "number", "rank", "output", "score", "età", "名前", "_"],
)  # fmt: skip
def test_a_word_is_a_name_wherever_a_name_is_due(name):
    model = parse(
        f"rulegen 1\nmodel {name}\ninput {name}: number\noutput y: 1, 2\n"
        f"if {name} is missing or {name} > 1: 1 as {name}\nelse: 2"
    )
    assert model.name == model.inputs[0].name == model.root.branches[0].then.name == name


def test_places_point_at_what_was_written():
    branch = parse(HEAD + 'if x > 1 and n in {1, 2}: "a"\nelse: "b"', "m.rules").root.branches[0]
    places = [branch.place, branch.condition.parts[1].place, branch.then.place]
    assert [p.text[p.column - 1 :][: p.width] for p in places] == [
        "if x > 1 and n in {1, 2}:",
        "n in {1, 2}",
        '"a"',
    ]
    assert str(branch.then.place) == "m.rules:6:27"


def test_a_long_chain_does_not_recurse():
    chain = "".join(f'elif x < {i}: "a"\n' for i in range(5000))
    model = parse(HEAD + f'if x < -1: "b"\n{chain}else: "b"')
    assert size(parse(format_model(model))).rules == 5002


def nested_blocks(depth):
    opening = "".join(f"{' ' * level}if x < {level}:\n" for level in range(depth))
    closing = "".join(f'{" " * level}else: "b"\n' for level in reversed(range(depth)))
    return f'{HEAD}{opening}{" " * depth}if x < -1: "a"\n{" " * depth}else: "b"\n{closing}'


def nested_condition(depth):
    condition = "x < 0"
    for level in range(depth):
        condition = f"x < {level} {('and', 'or')[level % 2]} ({condition})"
    return f'{HEAD}if {condition}: "a"\nelse: "b"'


@pytest.mark.parametrize("nested", [nested_blocks, nested_condition])
def test_nesting_works_up_to_its_limit_and_is_refused_past_it(nested):
    model = parse(nested(MAX_NESTING))
    assert parse(format_model(model)) == model
    with pytest.raises(RulegenError, match="deeper than the limit of 100"):
        parse(nested(MAX_NESTING + 1))


def test_nesting_without_parentheses_counts_too():
    condition = "x < 0"
    for _ in range(51):
        condition = f"x < 1 or x < 2 and ({condition})"
    with pytest.raises(RulegenError, match="deeper than the limit of 100"):
        parse(f'{HEAD}if {condition}: "a"\nelse: "b"')


def test_sizes_past_their_limits_are_refused(monkeypatch, tmp_path):
    with pytest.raises(RulegenError, match="limit of 100 digits"):
        parse(f'{HEAD}if x < {"9" * 1_000_000}: "a"\nelse: "b"')
    monkeypatch.setattr(parser, "MAX_FILE_BYTES", 2**20)
    (tmp_path / "a.rules").write_text("#" * (2**20 + 1))
    with pytest.raises(RulegenError, match="limit of 1 MB"):
        load(tmp_path / "a.rules")
    with pytest.raises(RulegenError, match="limit of 1 MB"):
        parse("#" * (2**20 + 1))


def test_a_mutated_file_is_read_whole_or_refused_in_words():
    outcomes = fuzz(random.Random(1), 1500)
    assert outcomes["read"] > 100 and outcomes["refused"] > 100
