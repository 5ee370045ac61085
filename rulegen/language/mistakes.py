"""Syntax errors in a person's words."""

from rulegen.errors import RulegenError, quoted
from rulegen.language.scanner import Token


def explain(token: Token, statement: list[Token], expected: set[str]) -> RulegenError:
    return token.error(f"unexpected {quoted(token.text)}")
