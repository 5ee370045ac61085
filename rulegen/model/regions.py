"""Sets of rows, and the set that gets to each place in a model. `search` finds a row in one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec import Struct

from rulegen.model.box_index import BoxIndex, Term
from rulegen.model.formulas import (
    NEVER,
    Box,
    Every,
    Formula,
    Within,
    every,
    negated,
    terms,
)
from rulegen.model.space import Space
from rulegen.model.types import And, Branch, Condition, Decision, Ensemble, Leaf, Node, Test

# A chain with fewer boxes than this is quicker without an index.
FEWEST_INDEXED = 6
_MOST_TERMS = 32


class Region(Struct, frozen=True):
    """The rows in `box` that meet all the `demands`, and are in no `excluded` box."""

    box: Box = {}
    demands: tuple[Formula, ...] = ()
    excluded: tuple[tuple[BoxIndex, int], ...] = ()

    def where(self, formula: Formula) -> Region:
        box, demands = self.box.copy(), self.demands
        for part in formula.parts if isinstance(formula, Every) else (formula,):
            if isinstance(part, Within):
                box[part.input] = box.get(part.input, part.cells) & part.cells
                if not box[part.input]:
                    return NOTHING
            else:
                demands = (*demands, part)
        return (
            NOTHING if self is NOTHING or formula is NEVER else Region(box, demands, self.excluded)
        )


EVERYTHING = Region()
# Plainly empty. Other regions may be empty too, which takes a search to tell.
NOTHING = Region(demands=(NEVER,))


class Chain:
    """The conditions of one if/elif/else, ready for questions about its order."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.formulas = formulas
        boxes: list[Term] = []
        spans = []
        for formula in formulas:
            found = None if isinstance(formula, Within) else terms(formula, _MOST_TERMS)
            start = len(boxes)
            if found and any(len(term) > 1 for term in found):
                boxes += found
            spans.append(range(start, len(boxes)))
        self.index = BoxIndex(boxes) if len(boxes) >= FEWEST_INDEXED else None
        # Where each formula's boxes are in the index. Empty for one that is not in it.
        self.spans = spans if self.index else [range(0)] * len(formulas)

    @classmethod
    def of(cls, space: Space, decision: Decision) -> Chain:
        return cls([space.formula(branch.condition) for branch in decision.branches])

    def past(self, region: Region, position: int) -> Region:
        """The rows of the region that do not meet the condition at this position."""
        span = self.spans[position]
        if not span or self.index is None or region is NOTHING:
            return region.where(negated(self.formulas[position]))
        excluded = dict(region.excluded)
        excluded[self.index] = excluded.get(self.index, 0) | (1 << len(span)) - 1 << span.start
        return Region(region.box, region.demands, tuple(excluded.items()))

    def arrivals(self, region: Region) -> Iterator[Region]:
        """The rows that get as far as each condition, and lastly those that get to the `else`."""
        for position in range(len(self.formulas)):
            yield region
            region = self.past(region, position)
        yield region


def places(
    space: Space, node: Node, region: Region = EVERYTHING
) -> Iterator[tuple[Branch | Leaf | Ensemble, Region]]:
    """Each branch with the rows that its condition is tried on, and each rule with its rows.

    They come in the order of the file. For an ensemble's trees, call it again on each root.
    """
    while isinstance(node, Decision):
        chain = Chain.of(space, node)
        for position, branch in enumerate(node.branches):
            yield branch, region
            yield from places(space, branch.then, region.where(chain.formulas[position]))
            region = chain.past(region, position)
        node = node.otherwise
    yield node, region


def rule_regions(
    space: Space, node: Node, region: Region = EVERYTHING
) -> Iterator[tuple[Leaf | Ensemble, Region]]:
    """Each of `walk.rules_in(node)`, with the rows that reach it."""
    for place, rows in places(space, node, region):
        if not isinstance(place, Branch):
            yield place, rows


def deciding(space: Space, condition: Condition, region: Region) -> Iterator[tuple[Test, Region]]:
    """Each test, with the rows of the region on which the whole condition follows that test."""
    if isinstance(condition, Test):
        yield condition, region
        return
    formulas = [space.formula(part) for part in condition.parts]
    if not isinstance(condition, And):
        formulas = [negated(formula) for formula in formulas]
    for position, part in enumerate(condition.parts):
        others = every(formulas[:position] + formulas[position + 1 :])
        yield from deciding(space, part, region.where(others))
