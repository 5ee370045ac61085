"""Users' text as identifiers and comments, where no quoting can protect it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

_WORD = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+[a-z]*")
_LONGEST_IDENTIFIER = 30
# What is left can neither end a comment, join it to the next line, nor start a directive.
_UNSAFE_IN_COMMENT = re.compile(r"[^\w.,:;'\"()<>=+%!-]+")


def comment(text: str, longest: int = 70) -> str:
    """One line that is safe in any language's line or block comment."""
    safe = _UNSAFE_IN_COMMENT.sub(" ", text).replace("<!", "< !").strip()
    return safe if len(safe) <= longest else safe[: max(0, longest - 3)].rstrip() + "..."


def words(name: str, fallback: str) -> list[str]:
    """The name's lower-case ASCII words. The first starts with a letter."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    found = " ".join(_WORD.findall(plain)).lower()[:_LONGEST_IDENTIFIER].split()
    return found if found and found[0][0].isalpha() else [fallback, *found]


def snake_case(parts: Sequence[str]) -> str:
    return "_".join(parts)


def camel_case(parts: Sequence[str]) -> str:
    return parts[0] + "".join(part.capitalize() for part in parts[1:])


def identifiers(
    names: Iterable[str], spell: Callable[[Sequence[str]], str], is_reserved: Callable[[str], bool]
) -> list[str]:
    """A different identifier for each name. Only one that was reserved ends in an underscore."""
    taken: dict[str, None] = {}
    uses: dict[str, int] = {}
    for name in names:
        parts = words(name, "input")
        stem = identifier = spell(parts)
        while (identifier := identifier + "_" * is_reserved(identifier)) in taken:
            uses[stem] = uses.get(stem, 1) + 1
            identifier = spell([*parts, str(uses[stem])])
        taken[identifier] = None
    return list(taken)
