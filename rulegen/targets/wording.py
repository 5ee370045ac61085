"""Conditions and outcomes in words."""

import re
from collections.abc import Sequence
from itertools import groupby

from rulegen.language.literals import format_value
from rulegen.model.meaning import leaf_answer
from rulegen.model.types import And, Condition, Leaf, Or, Output, Test, Value
from rulegen.targets.listing import sole_input

_PLAIN_NAME = re.compile(r"[^\W_]+(?:[ _.-][^\W_]+)*")
_PLAIN_VALUE = re.compile(r"[^\W_]+(?:[_./-][^\W_]+)*")
_OUR_WORDS = frozenset(("and", "or", "not", "nor", "neither", "is", "missing", "if", "then"))
_FLIPPED = {">": "<", ">=": "<="}


class Wording:
    """Plain text. A name or value is quoted only where it could be misread."""

    def name(self, name: str) -> str:
        is_plain = _PLAIN_NAME.fullmatch(name) and _OUR_WORDS.isdisjoint(name.lower().split())
        return name if is_plain else format_value(name)

    def value(self, value: Value) -> str:
        if isinstance(value, str) and _PLAIN_VALUE.fullmatch(value):
            return format_value(value) if value.lower() in _OUR_WORDS else value
        return format_value(value)

    def prose(self, text: str) -> str:
        return text if text.isprintable() else format_value(text)

    def clauses(self, condition: Condition) -> list[str]:
        """What must all hold."""
        if not isinstance(condition, And):
            return [self._clause(condition, bracket=False)]
        return self._conjuncts(condition.parts)

    def _conjuncts(self, parts: Sequence[Condition]) -> list[str]:
        found: list[str] = []
        for _, group in groupby(parts, sole_input):
            match list(group):
                case [Test(name, ">" | ">=") as low, Test(_, "<" | "<=") as high]:
                    bounds = self.value(low.values[0]), self.value(high.values[0])
                    middle = f"{_FLIPPED[low.operator]} {self.name(name)} {high.operator}"
                    found.append(f"{bounds[0]} {middle} {bounds[1]}")
                case others:
                    found += [self._clause(part, bracket=True) for part in others]
        return found

    def _clause(self, condition: Condition, bracket: bool) -> str:
        if isinstance(condition, Test):
            return self._test(condition)
        if isinstance(condition, And):
            parts = self._conjuncts(condition.parts)
            return f"({' and '.join(parts)})" if len(parts) > 1 else parts[0]
        text = self._alternatives(condition)
        return f"({text})" if bracket else text

    def _alternatives(self, condition: Or) -> str:
        match condition.parts:
            case [Test(name) as test, Test(other, "is missing")] if name == other:
                if test.operator in ("!=", "not in"):
                    return f"{self.name(name)} is missing or {self._none_of(test.values)}"
                if test.operator in ("==", "in"):
                    choices = [*map(self.value, test.values), "missing"]
                    return f"{self.name(name)} is {_listed(choices)}"
                return f"{self._test(test)} or is missing"
        return " or ".join(self._clause(part, bracket=True) for part in condition.parts)

    def _test(self, test: Test) -> str:
        name = self.name(test.input)
        if test.operator in ("==", "in"):
            return f"{name} is {_listed([*map(self.value, test.values)])}"
        if test.operator in ("!=", "not in"):
            return f"{name} is {self._none_of(test.values)}"
        return " ".join((name, test.operator, *map(self.value, test.values)))

    def _none_of(self, values: Sequence[Value]) -> str:
        shown = [*map(self.value, values)]
        if len(shown) > 2:
            return f"none of {', '.join(shown)}"
        return f"neither {shown[0]} nor {shown[1]}" if shown[1:] else f"not {shown[0]}"

    def outcome(self, output: Output, leaf: Leaf) -> str:
        if not isinstance(leaf.outcome, tuple):
            return f"{self.name(output.name)} is {self.value(leaf.outcome)}"
        if output.is_number:
            return f"add {leaf.outcome[0]}"
        scores = zip(leaf.outcome, output.labels, strict=True)
        gains = [f"{score} to {self.value(label)}" for score, label in scores if score]
        return f"add {_listed(gains, 'and') if gains else 'nothing'}"


def evidence(output: Output, leaf: Leaf) -> str:
    """Such as "421 rows, 97.9% confidence". Empty if the rule has none."""
    if leaf.evidence is None:
        return ""
    answer = leaf_answer(output, leaf)
    facts = [counted(sum(leaf.evidence), "row")]
    if answer.confidence is not None:
        facts.append(f"{percent(answer.confidence)} confidence")
    if answer.score is not None:
        facts.insert(0, f"score {answer.score:.3f}")
    return ", ".join(facts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    shown = share if share in (0, 1) else min(max(share, 0.001), 0.999)
    return f"{shown * 100:.1f}".removesuffix(".0") + "%"


def _listed(items: Sequence[str], word: str = "or") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if items[1:] else items[0]
