import random

import pytest

from rulegen.model.meaning import holds, reach
from rulegen.targets.listing import listing
from tests.support.models import all_rows, random_model


@pytest.mark.parametrize("ordered", [False, True])
def test_the_listed_conditions_pick_the_rule_that_the_model_does(ordered):
    rng = random.Random(0)
    for _ in range(40):
        model = random_model(rng, small=True, depth=2)
        entries = listing(model, model.root, ordered).entries
        for row in all_rows(model.inputs):
            fitting = [
                entry.rule
                for entry in entries
                if entry.condition is True or (entry.condition and holds(entry.condition, row))
            ]
            assert fitting[0] is reach(model.root, row)
            assert ordered or len(fitting) == 1
