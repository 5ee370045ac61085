from pathlib import Path

import pytest

from rulegen.errors import RulegenError
from rulegen.language.protection import protect

LEARNED = (Path(__file__).parent / "format_1" / "price.rules").read_text()


@pytest.mark.parametrize("name", ["a.rules", "a.txt"])
@pytest.mark.parametrize(
    ("text", "lost"),
    [
        (LEARNED.replace("80", "81"), "edited by hand"),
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


def test_what_can_be_made_again_may_be_overwritten(tmp_path):
    texts = {"a.rules": LEARNED.replace(": ", ":   "), "b.rules": "", "a.py": "# Made by rulegen 1"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert protect([tmp_path / name for name in [*texts, "new.rules"]], []) is None


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "a.csv").write_text("x,y")
    with pytest.raises(RulegenError, match="overwrite an input"):
        protect([tmp_path / "a.csv"], [tmp_path / "a.csv"], force=True)
