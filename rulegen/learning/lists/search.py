"""Several searches from different starts, in rounds, of which the best go on."""

from __future__ import annotations

from functools import partial

import numpy as np

from rulegen.kernels import in_parallel
from rulegen.learning.lists.examples import Examples
from rulegen.learning.lists.grid import UNIT, Grid
from rulegen.learning.lists.moves import improve, new_saved
from rulegen.learning.lists.price import price_of
from rulegen.learning.lists.state import ELSE, RULES, State, new_state
from rulegen.progress import step

# The searches in each round. They never depend on the machine, so neither does the result.
_ROUNDS = (4, 4, 2, 2, 2, 2)
_TINY_ROUNDS = (1, 1)
# A table of at most this many cells gets a search short enough to run uncompiled.
_TINY_CELLS = 150
_TINY_MOVES = 10
# Each round's effort grows with the list, counted as if it had this many more rules.
_SPARE_RULES = 7
_MOVES_PER_RULE = 8
_WORK_PER_RULE = 3_000_000
_CELLS_FOR_WORK = 1_000_000
# In the first round, a move may lose the price of this many conditions. In the last, nothing.
_SLACK = 4.0


def search(
    grid: Grid, examples: Examples, most_rules: int, most_conditions: int, seed: int
) -> tuple[State, int]:
    """The best list that was found, and the price of length at which it was the best."""
    is_tiny = grid.bins.size <= _TINY_CELLS
    rounds = _TINY_ROUNDS if is_tiny else _ROUNDS
    constant = int(grid.loss[:-1].sum(axis=1).argmin())
    # Every other search starts with no answer, since the best `else` may be a rare class.
    states = [
        new_state(grid, most_rules, most_conditions, grid.outcomes if index % 2 else constant, own)
        for index, own in enumerate(
            np.random.default_rng(seed).integers(2**31, size=rounds[0]).tolist()
        )
    ]
    # The first price is a guess: a list of 20 conditions mends three mistakes in four.
    losses, length, rules = (
        grid.loss[constant] * (np.arange(len(grid.least)) % 4 == 0),
        20 * UNIT,
        5,
    )
    for number, searches in enumerate(rounds):
        step(f"searching for short rules, round {number + 1} of {len(rounds)}")
        price = price_of(examples, losses, length)
        effort = rules + _SPARE_RULES
        moves = _TINY_MOVES if is_tiny else effort * _MOVES_PER_RULE
        work = int(
            effort * _WORK_PER_RULE * max(1, grid.bins.size / _CELLS_FOR_WORK) * 2 / searches
        )
        slack = _SLACK * (1 - number / (len(rounds) - 1))
        steps = moves * (10 * grid.bins.size + 2000)
        run = partial(_run, grid, price, slack, moves, work, steps)
        results = in_parallel(run, states[:searches], steps * searches)
        ranking = sorted(range(searches), key=lambda i: results[i][0] + price * results[i][1])  # noqa: B023
        states = [states[index] for index in ranking]
        losses, length, rules = (
            states[0].losses,
            results[ranking[0]][1],
            int(states[0].counters[RULES]),
        )
    return states[0], price


def _run(
    grid: Grid, price: int, slack: float, moves: int, work: int, steps: int, state: State
) -> tuple[int, int]:
    kernel, saved = improve.sized(steps), new_saved(state)
    if state.outcomes[ELSE] == grid.outcomes:
        kernel(grid, state, saved, price, 0.0, 10 * grid.outcomes, work, True)
    return kernel(grid, state, saved, price, slack, moves, work, False)
