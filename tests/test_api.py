import pandas as pd
import pytest

import rulegen

FRAME = pd.DataFrame({"x": range(6), "y": list("aaabbb")})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: rulegen.learn(FRAME), "which column"),
        (lambda model: rulegen.learn(FRAME, FRAME["y"]), "a column's name"),
        (lambda model: rulegen.learn(FRAME, "y", max_rule=3), 'did you mean "max_rules"'),
        (lambda model: rulegen.learn(FRAME, "y", task="regress"), "classification or regression"),
        (lambda model: rulegen.learn(FRAME, "x", task="regression", method="id3"), "needs classes"),
        (lambda model: rulegen.predict(FRAME, model), "expected a model"),
        (lambda model: rulegen.evaluate(model, FRAME, max_rules=1), "no option"),
        (lambda model: rulegen.compile(model, "sql", dialct="mysql"), 'did you mean "dialect"'),
        (lambda model: rulegen.compile(model, "python", rename=["x"]), "wrong type"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises(rulegen.RulegenError, match=message):
        call(rulegen.learn(FRAME, "y", method="id3"))


def test_a_saved_model_loads_whole(tmp_path):
    model = rulegen.learn(FRAME, "y", method="id3")
    rulegen.save(model, tmp_path / "m.rules")
    assert rulegen.load(tmp_path / "m.rules") == model
    assert list(rulegen.explain(tmp_path / "m.rules", FRAME)["rule"]) == list("111222")


def test_columns_may_be_named_by_numbers():
    frame = pd.DataFrame([[0, "a"], [1, "b"]])
    assert list(rulegen.predict(rulegen.learn(frame, 1, method="id3"), frame)) == ["a", "b"]
