"""Rules as a flat program of jumps, and the kernels that run it on a block of rows."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.kernels import Kernel, helper
from rulegen.model.types import And, Condition, Decision, Input, Node, Rule, Test, Value
from rulegen.tables.table import EPOCH

STEP = np.dtype(
    [("limit", np.float64), ("input", np.uint32), ("set", np.int32), ("jumps", np.int32, 3)],
    align=True,
)


class Program(NamedTuple):
    """A step jumps to `jumps[0]` for a value up to its limit, or outside its set; to `jumps[1]`
    for other values; and to `jumps[2]` for a missing one. A jump to `~n` ends at rule `n`.
    """

    steps: NDArray[Any]
    sets: NDArray[np.uint8]  # bits by category code, from a step's `set` on; -1 is no set


class Assembler:
    """Collects the steps of any number of trees, whose rules it numbers in file order."""

    def __init__(self, inputs: Sequence[Input], codes: Sequence[dict[Value, int]]) -> None:
        self.rules: list[Rule] = []
        self._positions = {declared.name: index for index, declared in enumerate(inputs)}
        self._is_category = [declared.kind == "category" for declared in inputs]
        self._codes = codes
        self._steps: list[tuple[float, int, int, tuple[int, int, int]]] = []
        self._sets = bytearray()
        self._set_starts: dict[tuple[int, object], int] = {}

    def program(self) -> Program:
        return Program(np.array(self._steps, STEP), np.array(self._sets, np.uint8))

    def add(self, node: Node) -> int:
        """The jump that starts the node."""
        if not isinstance(node, Decision):
            self.rules.append(node)
            return ~(len(self.rules) - 1)
        thens = [self.add(branch.then) for branch in node.branches]
        jump = self.add(node.otherwise)
        for branch in reversed(node.branches):
            jump = self._condition(branch.condition, thens.pop(), jump)
        return jump

    def _condition(self, condition: Condition, yes: int, no: int) -> int:
        if isinstance(condition, Test):
            return self._test(condition, yes, no, no)
        if isinstance(condition, And):
            for part in reversed(condition.parts):
                yes = self._condition(part, yes, no)
            return yes
        match condition.parts:
            case (Test() as test, Test(name, "is missing")) if name == test.input:
                return self._test(test, yes, no, yes)
        for part in reversed(condition.parts):
            no = self._condition(part, yes, no)
        return no

    def _test(self, test: Test, yes: int, no: int, missing: int) -> int:
        position, operator = self._positions[test.input], test.operator
        if operator == "is missing":
            return self._step(0.0, position, no, no, yes)
        if operator == "is not missing":
            return self._step(0.0, position, yes, yes, missing)
        if operator in ("!=", "not in", ">", ">="):
            yes, no = no, yes
        if self._is_category[position]:
            return self._step(0.0, position, no, yes, missing, self._set(position, test))
        if operator in ("<=", ">"):
            return self._step(_number(test.value), position, yes, no, missing)
        if operator in ("<", ">="):
            return self._step(_before(_number(test.value)), position, yes, no, missing)
        return self._search(sorted(map(_number, test.values)), position, yes, no, missing)

    def _search(self, numbers: list[float], position: int, yes: int, no: int, missing: int) -> int:
        if not numbers:
            return no
        middle = len(numbers) // 2
        lower = self._search(numbers[:middle], position, yes, no, missing)
        higher = self._search(numbers[middle + 1 :], position, yes, no, missing)
        rest = self._step(numbers[middle], position, yes, higher, missing)
        return self._step(_before(numbers[middle]), position, lower, rest, missing)

    def _set(self, position: int, test: Test) -> int:
        start = self._set_starts.setdefault((position, test.value), len(self._sets))
        if start == len(self._sets):
            codes = self._codes[position]
            self._sets.extend(bytes(len(codes) // 8 + 1))
            for value in test.values:
                self._sets[start + codes[value] // 8] |= 1 << codes[value] % 8
        return start

    def _step(
        self, limit: float, position: int, low: int, high: int, missing: int, start: int = -1
    ) -> int:
        self._steps.append((limit, position, start, (low, high, missing)))
        return len(self._steps) - 1


def _number(value: Any) -> float:
    return float((value - EPOCH).days if isinstance(value, date) else value)


def _before(number: float) -> float:
    return math.nextafter(number, -math.inf)


@helper
def _follow(
    program: Program,
    start: int,
    block: NDArray[np.float64],
    waiting: NDArray[np.uint32],
    jumps: NDArray[np.int32],
) -> None:
    """Takes the rows listed in `waiting` to their rules, and leaves each `~rule` in `jumps`.

    block: [inputs, rows]. All rows take a step in turn, so that their loads overlap.
    """
    jumps[:] = start
    count = len(waiting) if start >= 0 else 0
    while count:
        kept = 0
        for row in waiting[:count]:
            step = program.steps[np.uint32(jumps[row])]
            value = block[step["input"], row]
            side = int(value > step["limit"]) + 2 * int(value != value)
            if step["set"] >= 0 and value == value:
                code = int(value)
                side = program.sets[step["set"] + (code >> 3)] >> (code & 7) & 1
            jump = step["jumps"][side]
            jumps[row] = jump
            waiting[np.uint32(kept)] = row
            kept += int(jump >= 0)
        count = kept


@Kernel
def add_scores(
    program: Program,
    starts: NDArray[np.int32],
    scores: NDArray[np.int64],
    block: NDArray[np.float64],
    waiting: NDArray[np.uint32],
    jumps: NDArray[np.int32],
    sums: NDArray[np.int64],
) -> None:
    """Adds to `sums` [rows, width] the `scores` [rules, width] of each row's rule in each tree."""
    for start in starts:
        for row in range(len(sums)):
            waiting[row] = row
        _follow(program, start, block, waiting[: len(sums)], jumps)
        for row in range(len(sums)):
            rule = np.uint32(~jumps[row])
            for label in range(sums.shape[1]):
                sums[row, label] += scores[rule, label]
