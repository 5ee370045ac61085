"""Refuses writes that would lose data, or what people wrote in a rule file."""

import os
from collections.abc import Iterable

from rulegen.errors import Place, RulegenError
from rulegen.files import PathLike, explained, refuse_overwriting
from rulegen.model.fingerprint import is_edited
from rulegen.model.walk import pinned_leaves

_HELP = "`rulegen compile SPEC` writes the outputs from the rules as they are; --force overwrites"
_OPENING_BYTES = 2**16


def protect(outputs: Iterable[PathLike], inputs: Iterable[PathLike], force: bool = False) -> None:
    """No output may be an input; nor, without `force`, a rule file that a person worked on."""
    outputs = list(outputs)
    refuse_overwriting(outputs, inputs)
    if force:
        return
    for path in outputs:
        if os.path.isfile(path) and _holds_rules(path) and (work := _handiwork(path)):
            raise RulegenError(f"overwriting this file would lose {work}", Place(str(path)), _HELP)


def _holds_rules(path: PathLike) -> bool:
    """By its suffix or, under any other name, by its first line of code."""
    with explained(path, "read"), open(path, "rb") as file:
        opening = file.read(_OPENING_BYTES)
    if os.path.realpath(path).lower().endswith(".rules"):
        return bool(opening.strip())
    lines = (line.split(b"#")[0].split() for line in opening.lstrip(b"\xef\xbb\xbf").splitlines())
    words = next(filter(None, lines), [])
    return len(words) == 2 and words[0] == b"rulegen" and words[1].isdigit()


def _handiwork(path: PathLike) -> str | None:
    from rulegen.language.formatter import has_comments
    from rulegen.language.parser import load

    try:
        model = load(path)
    except RulegenError as error:
        line = error.diagnostic.place.line
        return "text that does not read as rules" + (f" (line {line})" if line else "")
    if is_edited(model):
        return "rules or declarations that were written or edited by hand"
    if pinned_leaves(model):
        return "its pinned rules"
    if model.assertions:
        return "its assertions"
    return "its comments" if has_comments(model) else None
