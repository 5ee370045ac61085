"""What a condition must save to be worth writing."""

from __future__ import annotations

import math

import numpy as np

from rulegen.learning.counting import Ints
from rulegen.learning.lists.examples import Examples
from rulegen.learning.lists.grid import UNIT

A, P, KP, MU, FLOOR, RA, RMU = 0.65, 0.28, 0.4, 0.0, 0.25, 3.0, 0.0


def price_of(examples: Examples, losses: Ints, length: int) -> int:
    """The price of one hundredth of a condition, for a list of this length and these row losses.

    It has two parts. Chance: the more mistakes are left, the more of them some condition would fix
    by luck alone. Reading: a condition adds more to a short list than to a long one.
    """
    weights, loss = examples.weights, float(losses.sum())
    if examples.graded:
        row = examples.unit * float(weights @ weights / weights.sum())
        return max(1, int(row * (RA + RMU * loss / row / (length / UNIT + 5)) / UNIT))
    stakes = examples.loss.max(axis=0)[examples.classes] * weights
    if not stakes.any():
        return 1
    # With weights or costs, luck comes in lumps the size of the typical mistake.
    usual = float(np.median(stakes[stakes > 0]))
    mistake = (float(np.square(losses, dtype=np.float64).sum()) + usual**2) / (loss + usual)
    mistakes = max(loss / mistake, FLOOR)
    classes = np.count_nonzero(np.bincount(examples.classes))
    chance = A * mistakes**P / max(classes - 1, 1) ** KP
    constant = examples.group_losses(np.zeros(len(losses)), 1).min() / mistake
    reading = MU * math.sqrt(mistakes * constant) / (length / UNIT + 5)
    return max(1, int(mistake * (chance + reading) / UNIT))
