import pytest

from rulegen.language.parser import parse
from rulegen.model.validation import errors


@pytest.mark.parametrize(
    ("output", "body", "words"),
    [
        ("0, 1", "always: 1 score 0.5", "ranking model"),
        ("number", "always: 1 score 0.5", "ranking model"),
        ("0, 1 rank 1", "always: 1 score 31", "from 0 to 1"),
        ("0, 1 rank 1", "always: 1 score -0.1", "from 0 to 1"),
        ("0, 1 rank 1", "tree:\n    always: (1, 2) score 0.5", "tree's leaf"),
    ],
)
def test_a_score_is_a_share_in_a_ranking_outside_trees(output, body, words):
    [error] = errors(parse(f"rulegen 1\nmodel m\noutput y: {output}\n{body}"))
    assert error.code == "bad-scores" and words in error.message
