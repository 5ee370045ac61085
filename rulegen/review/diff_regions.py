"""Which rules of two models share rows, and those rows as short conditions."""

from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec import Struct

from rulegen.model.formulas import (
    ALWAYS,
    Box,
    Every,
    Formula,
    around_both,
    every,
    negated,
)
from rulegen.model.pruning import without_settled_tests
from rulegen.model.regions import EVERYTHING, Region
from rulegen.model.routing import ALL_BRANCHES, Router
from rulegen.model.search import Search
from rulegen.model.space import Space
from rulegen.model.types import Condition, Decision, Node, Rule
from rulegen.review.diff_types import Pair

# A region that must escape more rules than this is described without them.
MOST_EXCEPTIONS = 6
_MOST_OBSTACLES = 40
_MOST_UNITED = 40


class Pairing:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._positions: dict[int, dict[Condition, int]] = {}

    def pairs(
        self, old: Node, new: Node, region: Region = EVERYTHING
    ) -> Iterator[tuple[Rule, Rule, Region]]:
        """Each two rules that may share rows, with those rows. It goes down both models at once."""
        router = self._router
        if not isinstance(old, Decision):
            yield from ((old, rule, rows) for rule, rows in router.reached(new, region))
        elif not isinstance(new, Decision):
            yield from ((rule, new, rows) for rule, rows in router.reached(old, region))
        else:
            # A condition that both chains have is settled in the new once it is in the old, which
            # keeps two long lists that differ in a few rules from costing every pair.
            twins, unsettled = self._twins(new), ALL_BRANCHES
            for position, mine, rows in router.ways(old, region):
                is_else = position == len(old.branches)
                twin = None if is_else else twins.get(old.branches[position].condition)
                for at, theirs, shared in router.ways(new, rows, unsettled):
                    yield from self.pairs(mine, theirs, shared)
                    if at == twin:
                        break
                if twin is not None:
                    unsettled &= ~(1 << twin)

    def _twins(self, decision: Decision) -> dict[Condition, int]:
        if id(decision) not in self._positions:
            numbered = reversed(list(enumerate(decision.branches)))
            self._positions[id(decision)] = {b.condition: position for position, b in numbered}
        return self._positions[id(decision)]


class Patch(Struct, frozen=True):
    """The rows that these pairs of rules share: those in `box` that meet all of `rest`."""

    box: Box
    rest: tuple[Formula, ...]
    pairs: tuple[Pair, ...]
    sample: Region  # some of its rows
    is_exact: bool = True  # False if `rest` was too long to keep

    @classmethod
    def of(cls, pair: Pair, region: Region) -> "Patch":
        """It moves into the box whatever the box leaves no choice about."""
        if region.obstacles() > _MOST_OBSTACLES:
            return cls(region.box, (), (pair,), region, is_exact=False)
        plain = region
        while (narrower := Region(plain.box).where(plain.rest())).box != plain.box:
            plain = narrower
        return cls(narrower.box, tuple(dict.fromkeys(narrower.demands)), (pair,), region)


def united(patches: list[Patch], space: Space, search: Search) -> list[Patch]:
    """The same rows in fewer patches, which still share none."""
    exact = [patch for patch in patches if patch.is_exact]
    return _united(exact, space, search) + [patch for patch in patches if not patch.is_exact]


def _united(patches: list[Patch], space: Space, search: Search) -> list[Patch]:
    count = len(patches) + 1
    while 1 < len(patches) < count:
        count = len(patches)
        for name in dict.fromkeys(name for patch in patches for name in patch.box):
            patches = _united_along(name, patches, space.domains[name].everything)
    if 1 < len(patches) <= _MOST_UNITED:
        box = reduce(around_both, (patch.box for patch in patches))
        common = tuple(f for f in patches[0].rest if all(f in patch.rest for patch in patches))
        outside = (negated(every([space.boxed(patch.box), *patch.rest])) for patch in patches)
        if search.is_empty(Region(box, common).where(every(outside))):
            return [Patch(box, common, _all_pairs(patches), patches[0].sample)]
    return patches


def _united_along(name: str, patches: list[Patch], everything: int) -> list[Patch]:
    """Patches that differ only in this input become one."""
    groups: dict[object, list[Patch]] = {}
    for patch in patches:
        key = frozenset(item for item in patch.box.items() if item[0] != name)
        groups.setdefault((key, frozenset(patch.rest)), []).append(patch)
    result = []
    for first, *others in groups.values():
        if others:
            cells = reduce(int.__or__, (p.box.get(name, everything) for p in (first, *others)))
            box = first.box | {name: cells}
            if cells == everything:
                del box[name]
            first = Patch(box, first.rest, _all_pairs([first, *others]), first.sample)
        result.append(first)
    return result


def _all_pairs(patches: Sequence[Patch]) -> tuple[Pair, ...]:
    return tuple(pair for patch in patches for pair in patch.pairs)


def described(patch: Patch, space: Space, search: Search) -> tuple[Condition | None, bool]:
    """A condition, or None for every row, and whether it says all that the rows must meet."""
    is_exact = patch.is_exact and len(patch.rest) <= MOST_EXCEPTIONS
    formula = every([space.boxed(patch.box), Every(patch.rest) if is_exact else ALWAYS])
    if formula is ALWAYS:
        return None, is_exact
    condition = space.condition(formula)
    if patch.rest and is_exact:
        condition = without_settled_tests(condition, space, search, EVERYTHING)
    return condition, is_exact
