"""Syntax errors in a person's words."""

import re
from collections.abc import Callable, Collection, Iterable

from msgspec import Struct
from msgspec.structs import replace

from rulegen.errors import RulegenError, nearest, quoted
from rulegen.language.literals import RESERVED, format_name, format_value
from rulegen.language.scanner import BRACKETS, Token, unclosed

_LAYOUT = ("_INDENT", "_DEDENT", "$END")
_VALUES = ("STRING", "NUMBER", "DATE", "BOOLEAN")
_DESCRIPTIONS = {
    "NAME": "a name",
    "KIND": "a type (number, category, boolean or date)",
    "COMPARISON": "a comparison such as `<` or `==`",
    "STRING": "text in double quotes",
    "NUMBER": "a number",
    "_NEWLINE": "the end of the line",
    "_INDENT": "an indented block",
}
_RESPELLINGS = {
    **dict.fromkeys(("=", "===", "equals"), "=="),
    **dict.fromkeys(("<>", "≠", "!=="), "!="),
    **dict.fromkeys(("=<", "≤"), "<="),
    **dict.fromkeys(("=>", "≥"), ">="),
    **dict.fromkeys(("&", "&&"), "and"),
    **dict.fromkeys(("|", "||"), "or"),
    **dict.fromkeys(("elseif", "elsif"), "elif"),
    **dict.fromkeys(("otherwise", "default"), "else"),
    **dict.fromkeys(("//", "--", "/*"), "#"),
    **dict.fromkeys(("null", "none", "nan", "empty", "na"), "missing"),
    "−": "-",
}


class _Slip(Struct):
    """Where the parser stopped."""

    token: Token
    before: list[Token]  # the statement's earlier tokens
    open_ifs: list[Token]
    expected: dict[str, str]  # terminals, with the spelling of those that have only one

    @property
    def rest(self) -> str:
        return self.token.line.text[self.token.start :]

    @property
    def previous(self) -> str:
        return self.before[-1].text if self.before else ""

    @property
    def wants_value(self) -> bool:
        return "DATE" in self.expected

    @property
    def inputs(self) -> Collection[str]:
        """Those declared so far."""
        return self.token.line.source.holds_integers

    def error(
        self, message: str, help: str, width: int, first: Token | None = None
    ) -> RulegenError:
        return RulegenError(message, replace((first or self.token).place(), width=width), help)


def explain(earlier: Iterable[Token], token: Token, expected: dict[str, str]) -> RulegenError:
    """The error for `token`, which came after `earlier` where one of `expected` was due."""
    slip = _Slip(token, [], [], expected)
    for seen in earlier:
        if seen.type == "IF":
            slip.open_ifs.append(seen)
        elif seen.type == "ELSE" or (seen.type == "TREE" and not slip.before and not seen.start):
            del slip.open_ifs[-1:]
        if seen.type == "_NEWLINE":
            slip.before = []
        elif seen.type not in _LAYOUT:
            slip.before.append(seen)
    return next(filter(None, (guess(slip) for guess in _GUESSES)), None) or _unexpected(slip)


def _heading(slip: _Slip) -> RulegenError | None:
    if "RULEGEN" in slip.expected and slip.token.type != "_INDENT":
        return slip.token.error(
            "a rule file starts with the line `rulegen 1`",
            "a spec or a table will not do here: `rulegen learn` makes a rule file from one",
        )
    if "MODEL" in slip.expected and slip.token.type != "_INDENT":
        return slip.token.error("the model has no name", "add a line such as `model loans` here")
    return None


def _open_bracket(slip: _Slip) -> RulegenError | None:
    opened: list[Token] = []
    for token in slip.before:
        if token.text in BRACKETS:
            opened.append(token)
        elif token.text in BRACKETS.values():
            opened.pop()
    if not opened or BRACKETS[opened[-1].text] not in slip.expected.values():
        return None
    starts_line = slip.token.line.number != slip.before[-1].line.number
    is_statement = starts_line and slip.token.type != "NAME" and slip.token.text.islower()
    is_statement = is_statement and slip.token.text.isalpha() and slip.token.type != "BOOLEAN"
    return unclosed(opened[-1]) if is_statement or slip.token.text == ":" else None


def _quotes(slip: _Slip) -> RulegenError | None:
    mark = slip.token.text
    if mark in ('"', "`"):
        return slip.token.error(f"this {mark} is never closed", f"add {mark} on the same line")
    last = slip.before[-1] if slip.before else slip.token
    if last.type == "STRING" and last.end == slip.token.start and mark.isalnum():
        return last.error("the text's quotes do not pair up", 'close it, and write \\" within text')
    if mark in ("'", "‘", "’", "“", "”", "„", "«"):
        if "NAME" in slip.expected:
            return slip.token.error("a name goes in backticks", "write it as `opened on`")
        kind = "single" if mark == "'" else "curly"
        return slip.token.error(f"text cannot stand in {kind} quotes", 'use the plain " instead')
    if slip.token.type == "STRING" and "NAME" in slip.expected:
        return slip.token.error(
            "a name is due here, and double quotes make text",
            f"write {format_name(slip.token.text[1:-1])}",
        )
    return None


def _spelling(slip: _Slip) -> RulegenError | None:
    """A word or sign from another language, or in another letter case."""
    first = slip.token
    if slip.before and slip.before[-1].type == "COMPARISON" and slip.before[-1].end == first.start:
        first = slip.before[-1]
    match = re.match(r"[=<>!]+|[&|/*-]{2}|\w+|.", first.line.text[first.start :])
    written = match[0] if match and first.text else ""
    meant = _RESPELLINGS.get(written.lower(), written.lower())
    fits = (
        meant in slip.expected.values()
        or meant == "#"
        or (meant in ("==", "!=", "<=", ">=") and ("COMPARISON" in slip.expected))
        or (written in _RESPELLINGS and first is not slip.token)
        or (meant in ("true", "false", "-") and slip.wants_value)
    )
    if written and meant != written and fits:
        return slip.error(
            f"the rule language has no `{written}`", f"write `{meant}`", len(written), first
        )
    if slip.previous == "else" and written == "if":
        return slip.token.error("the rule language has no `else if`", "write `elif`")
    return None


def _negation(slip: _Slip) -> RulegenError | None:
    if (
        slip.token.text in ("not", "!")
        and "NAME" in slip.expected
        and "(" in slip.expected.values()
    ):
        return slip.token.error(
            f"there is no general `{slip.token.text}`, since a test on a missing value is false "
            "either way",
            "write the opposite test: `x >= 5`, `x == false`, `x not in {...}`, `x is not missing`",
        )
    return None


def _name(slip: _Slip) -> RulegenError | None:
    token = slip.token
    if "NAME" in slip.expected and token.text in RESERVED and token.text not in ("and", "or"):
        return token.error(f"`{token.text}` is a keyword", "as a name, put it in backticks")
    if "NAME" in slip.expected and token.text.isdigit():
        return token.error("a name that starts with a digit goes in backticks", "write it as `2nd`")
    if not slip.before or not token.text or token.type in ("STRING", "COMPARISON"):
        return None
    last = slip.before[-1]
    is_declared = len(slip.before) == 2 and slip.before[0].text in ("input", "output", "model")
    is_subject = "COMPARISON" in slip.expected
    is_rule_name = len(slip.before) > 1 and slip.before[-2].type == "AS"
    if not (is_declared or is_subject or is_rule_name):
        return None
    whole = re.match(r"\w[^:<>=!#\"`{\[(]*", last.line.text[last.start :])
    name = (
        re.split(r"\s(?:is|in|not|and|or|because|pinned)\b", whole[0])[0].strip() if whole else ""
    )
    if is_subject and (token.text in (":", ")", "and", "or", "implies")):
        return last.error(
            f"{last.text} alone is not a test", f"compare it, as in `{last.text} == true`"
        )
    follows = last.line.text[last.start + len(name) :].lstrip()
    if is_subject and last.text in slip.inputs and name not in slip.inputs:
        if token.text in ("+", "-", "*", "/", "%") or token.type == "NUMBER":
            return token.error("a test does no arithmetic", "make the result an input of its own")
        return None
    if len(name) > len(last.text) and (follows[:1] != ":" if is_subject else token.type != "KIND"):
        return slip.error(
            "a name with spaces or signs goes in backticks", f"write `{name}`", len(name), last
        )
    return None


def _assertion(slip: _Slip) -> RulegenError | None:
    token = slip.token
    lacks_implies = "IMPLIES" in slip.expected and (
        token.type == "_NEWLINE" or token.text in ("=", "-", ":", ",", "then")
    )
    is_bare_answer = slip.previous == "implies" and token.type in _VALUES
    if lacks_implies or is_bare_answer:
        return token.error(
            "an assertion is a test of inputs, `implies`, and a test of the output",
            'write it as `assert age < 18 implies decision != "approve"`',
        )
    return None


def _second_test(slip: _Slip) -> RulegenError | None:
    """`x == "a" or "b"`, and `x > 1 and < 5`."""
    token = slip.token
    if slip.previous not in ("and", "or") or token.type not in ("STRING", "COMPARISON"):
        return None
    if token.type == "STRING" and token.text[1:-1] in slip.inputs:
        return None
    return token.error(
        "each test starts with its input's name",
        'write `x in {"a", "b"}` for several values, or `x >= 1 and x < 5` for a range',
    )


def _test(slip: _Slip) -> RulegenError | None:
    token = slip.token
    is_compared = len(slip.before) > 1 and slip.before[-2].type == "COMPARISON"
    is_reversed = token.type in ("NUMBER", "DATE") and "(" in slip.expected.values()
    if (token.type == "COMPARISON" and is_compared) or is_reversed or token.text == "between":
        return token.error(
            "a test is a name, a comparison and a value", "write a range as `x >= 1 and x < 5`"
        )
    if slip.previous in ("==", "!=") and token.text == "{":
        wanted = "in" if slip.previous == "==" else "not in"
        return token.error(f"`{slip.previous}` takes one value", f"write `{wanted}` before a set")
    is_after_date = bool(slip.before) and slip.before[-1].type == "DATE"
    if re.match(r"[0-9]{2}:" if is_after_date else r"[0-9-]{10}T[0-9]", slip.rest):
        return token.error("a date has no time of day", "write it as 2020-01-31")
    if slip.previous == "in":
        return token.error("a set of values stands in braces", 'write it as {"north", "east"}')
    if slip.previous in ("is", "not") and "MISSING" in slip.expected:
        return token.error("`is` only tests for `missing`", "compare values with `==` or `!=`")
    if (
        slip.previous in ("==", "!=")
        and _RESPELLINGS.get(token.text.lower(), token.text) == "missing"
    ):
        wanted = "is missing" if slip.previous == "==" else "is not missing"
        return token.error("missing is not a value", f"write `{wanted}`")
    if token.type == "_NEWLINE" and slip.previous in ("and", "or"):
        return token.error(
            "the condition is cut by the end of a line", "put it in parentheses to wrap it"
        )
    return None


def _value(slip: _Slip) -> RulegenError | None:
    token = slip.token
    is_amount = bool(slip.before) and slip.before[-1].type == "NUMBER"
    if is_amount and token.text in (",", "%") and slip.before[-1].end == token.start:
        return token.error(f"a number cannot hold `{token.text}`", "write it as 30000 or 0.25")
    if token.text == "(" and "SCORES" in slip.expected:
        return token.error("scores are whole numbers on one line", "write them as (12, 88)")
    word = re.match(r"[^:,#{}\[\]()\"`]+", slip.rest)
    if not (slip.wants_value and word and token.text) or token.text in RESERVED:
        return None
    written = re.split(r"\s(?:and|or|implies|as|because|pinned|rank|score(?= [0-9]))\b", word[0])[
        0
    ].rstrip()
    if re.fullmatch(r"[0-9]+([-/.])[0-9]+\1[0-9]+", written):
        message, help = "this is not a date as rules spell it", "write it as 2020-01-31"
    elif "KIND" in slip.expected and nearest(written, ["number"]):
        message, help = f"there is no type {quoted(written)}", "did you mean `number`?"
    elif "SCORES" in slip.expected and re.match(r"return\b|\w+ *=", written):
        message, help = "a rule gives just its answer", 'write it as `if x < 5: "approve"`'
    elif written in slip.inputs and slip.before and slip.before[-1].type == "COMPARISON":
        message = "a test compares an input with a value, not with another input"
        help = "make their difference an input of its own, or put text in double quotes"
    else:
        message = f"{quoted(written)} is not a number, a date, true or false"
        help = f"text goes in double quotes: {format_value(written[:60])}"
        if re.fullmatch(r"[$€£]?[1-9][0-9_. ]*[kKM€]?", written):
            help = f"write a number as 30000 or 0.25; {help}"
    return slip.error(message, help, len(written))


def _structure(slip: _Slip) -> RulegenError | None:
    token, expected = slip.token, slip.expected
    if (
        "COLON" in expected
        and slip.before
        and (
            token.type in ("_NEWLINE", "STRING", "NUMBER", "KIND", "SCORES") or token.text == "then"
        )
    ):
        is_cut = token.type == "_NEWLINE" and "AND" in expected
        wrap = ", or put the condition in parentheses to go on with it" if is_cut else ""
        return token.error("a colon is missing here", f"write `:`{wrap}")
    if slip.before:
        return None
    if token.type == "_INDENT":
        return token.error("this line is indented, but no block starts here", "remove the indent")
    if "_INDENT" in expected:
        return token.error(
            "the line before ends in a colon, and nothing is indented under it",
            "put the answer after the colon, or indent what belongs to it",
        )
    if "ELSE" in expected and token.type in ("_DEDENT", "$END", "IF", "ALWAYS", "ASSERT"):
        help = "end it with `else:`, so that every row gets an answer"
        if token.type == "IF":
            help = f"write `elif` on line {token.line.number}, or {help}"
        return slip.open_ifs[-1].error("this `if` has no `else`", help)
    if token.type in ("ELIF", "ELSE"):
        return token.error(
            f"this `{token.text}` has no open `if` at its indentation",
            "an `if` comes first and its `else` last, and they line up",
        )
    if token.type == "$END" and "INPUT" in expected:
        return token.error("the file has no rules", 'add `if` and `else`, or `always: "answer"`')
    if token.type in ("INPUT", "OUTPUT", "LEARNED", "COUNTED"):
        return token.error(f"`{token.text}` lines come before the rules", "move it up")
    if token.type in ("IF", "ALWAYS", "TREE") and expected.keys() & {"$END", "_DEDENT"}:
        return token.error(
            "every row already has its answer before this line",
            "add a rule as an `elif` above the `else`",
        )
    return None


def _unexpected(slip: _Slip) -> RulegenError:
    token, expected = slip.token, slip.expected
    words = [spelling for spelling in expected.values() if spelling.isalpha()]
    if "KIND" in expected:
        words += ["number", "category", "boolean", "date"]
    choices = [text for name, text in _DESCRIPTIONS.items() if name in expected]
    if slip.wants_value:
        choices = ["a value"]
    choices += sorted(f"`{spelling}`" for spelling in expected.values() if spelling)
    *others, last = choices or ["the end of the block"]
    wanted = f"{', '.join(others)} or {last}" if others else last
    found = quoted(token.text) if token.type != "STRING" else "text"
    if not token.text:
        found = "the end of the " + ("line" if token.type == "_NEWLINE" else "block")
    match = nearest(token.text[:60], words)
    return token.error(
        f"expected {wanted}, but found {found}", f"did you mean `{match}`?" if match else ""
    )


_GUESSES: tuple[Callable[[_Slip], RulegenError | None], ...] = (
    _heading,
    _open_bracket,
    _assertion,
    _second_test,
    _quotes,
    _spelling,
    _negation,
    _test,
    _name,
    _structure,
    _value,
)
