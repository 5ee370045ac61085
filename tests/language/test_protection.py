from pathlib import Path

import pytest

from rulegen.errors import RulegenError
from rulegen.language.parser import parse
from rulegen.language.protection import protect
from rulegen.model.fingerprint import fingerprint

LEARNED = (Path(__file__).parent / "format_1" / "price.rules").read_text()


@pytest.mark.parametrize("name", ["a.rules", "a.txt"])
@pytest.mark.parametrize(
    ("text", "lost"),
    [
        (LEARNED.replace("80", "81"), "edited by hand"),
        (LEARNED.replace("area: number", 'area: number missing {"-999"}'), "edited by hand"),
        (LEARNED.replace("if area < 80", "if area < 0: 0 pinned\nelif area < 80"), "pinned"),
        (LEARNED + "assert area > 0 implies price > -1", "assertions"),
        ("# Ask before changing.\n" + LEARNED, "comments"),
        (LEARNED.replace("<", "="), r"does not read as rules \(line 8\)"),
    ],
)
def test_work_by_hand_is_overwritten_only_by_force(tmp_path, name, text, lost):
    (tmp_path / name).write_text(text)
    with pytest.raises(RulegenError, match=lost) as caught:
        protect([tmp_path / name], [])
    assert "compile SPEC" in str(caught.value)
    protect([tmp_path / name], [], force=True)


def test_a_pin_inside_a_tree_is_protected(tmp_path):
    rules = "output y: 0, 1\ntree:\n    always: (1, 2) pinned\n"
    mark = fingerprint(parse(f"rulegen 1\nmodel m\n{rules}"))
    path = tmp_path / "a.rules"
    path.write_text(f'rulegen 1\nmodel m\nlearned "{mark}" from "a.csv" rows 3\n{rules}')
    with pytest.raises(RulegenError, match="pinned"):
        protect([path], [])


def test_what_can_be_made_again_may_be_overwritten(tmp_path):
    texts = {"a.rules": LEARNED.replace(": ", ":   "), "b.rules": "", "a.py": "# Made by rulegen 1"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert protect([tmp_path / name for name in [*texts, "new.rules"]], []) is None


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "a.csv").write_text("x,y")
    with pytest.raises(RulegenError, match="overwrite an input"):
        protect([tmp_path / "a.csv"], [tmp_path / "a.csv"], force=True)
