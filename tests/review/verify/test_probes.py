import random

from msgspec.structs import replace

from rulegen.model.meaning import reach
from rulegen.model.types import Input
from rulegen.model.walk import rules_in
from rulegen.review.verify.comparison import verify_all
from rulegen.review.verify.probes import probes
from rulegen.spec.targets import Options
from tests.support.cases import CASES, one_test
from tests.support.languages import needs
from tests.support.models import all_rows, random_model
from tests.support.values import typed


def typed_rows(model):
    declared = {i.name: i for i in model.inputs}
    return [{n: typed(declared[n], v) for n, v in row.items()} for row in probes(model).rows]


def test_every_rule_that_any_row_reaches_is_probed():
    rng = random.Random(0)
    for _ in range(40):
        model = random_model(rng, small=True)
        reachable = {id(reach(model.root, row)) for row in all_rows(model.inputs)}
        assert {id(reach(model.root, row)) for row in typed_rows(model)} == reachable
        assert probes(model).unreachable == len(rules_in(model.root)) - len(reachable)


def test_every_leaf_of_a_forest_that_any_row_reaches_is_probed_and_counted():
    def reached(model, rows):
        trees = [tree.root for tree in model.ensemble.trees]
        ends = ((row, reach(model.root, row)) for row in rows)
        return {
            id(leaf)
            for row, end in ends
            for leaf in ([reach(t, row) for t in trees] if end is model.ensemble else [end])
        }

    rng = random.Random(1)
    for index in range(30):
        model = random_model(rng, small=True, ensemble=True, pins=index % 2)
        found, reachable = probes(model), reached(model, all_rows(model.inputs))
        assert reached(model, typed_rows(model)) == reachable
        assert found.covered([True] * len(found.rows)) == len(reachable)
        assert found.rules - found.unreachable == len(reachable)


def test_a_threshold_is_probed_with_its_neighbours_and_every_kind_of_missing():
    model = one_test(Input("x", "number", missing=("-999",)), "<=", 1.0)
    assert {repr(row["x"]) for row in probes(model).rows} >= {
        *("1.0", "0.9999999999999999", "1.0000000000000002"),
        *("None", "nan", "-999.0", "inf", "-inf"),
    }


def test_a_category_is_probed_with_near_misses():
    rows = probes(one_test(Input("c", "category"), "==", "Café")).rows
    assert {row["c"] for row in rows} >= {"Café", "cAFÉ", "Café ", "Cafe", "Cafe\u0301", "", None}


def test_a_threshold_is_probed_where_it_changes_the_answer():
    """Crossing `x` matters only in a narrow band of `z`."""
    band = one_test(Input("z", "number"), "==", 7.0)
    model = CASES["inclusive bound"]()
    branch = replace(model.root.branches[0], then=band.root)
    model = replace(
        model, inputs=model.inputs + band.inputs, root=replace(model.root, branches=(branch,))
    )
    assert {"x": 93.0, "z": 7.0} in probes(model).rows


@needs("cc")
def test_a_rule_is_not_covered_by_a_row_that_the_target_cannot_hold():
    model = CASES["constant"]()
    known = ("nul\0",)
    root = one_test(Input("c", "category"), "==", "a").root
    model = replace(model, inputs=(Input("c", "category", known),), root=root)
    [result] = verify_all([model], Options("c"))
    assert result.passed
    assert result.skipped > 0
    assert probes(model).covered([True, False]) == 1
