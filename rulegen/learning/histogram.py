"""Kernels that count rows in memory, and send them to their children."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.kernels import Kernel, helper
from rulegen.learning.bins import MISSING_BIN
from rulegen.learning.counting import (
    LARGEST,
    ROWS,
    SQUARES,
    SUM,
    Flags,
    Floats,
    Ints,
    Requests,
    Runs,
    Splits,
)
from rulegen.learning.sorting import sort_by_key


class Members(NamedTuple):
    """The rows of a level. Node `n` has the positions from `starts[n]` up to `stops[n]`."""

    starts: Ints
    stops: Ints
    rows: NDArray[np.uint32]
    slots: NDArray[np.uint16]  # where in a statistics vector the row's weight goes
    weights: Floats  # empty if all are 1
    values: Floats  # the shifted target in regression, else empty


class Scratch(NamedTuple):
    histogram: Floats  # [bins, width], all zero between requests
    keys: Floats
    items: Ints


@helper
def _add(stats: Floats, line: int, members: Members, position: int) -> None:
    weight = members.weights[position] if len(members.weights) else 1.0
    stats[line, ROWS] += 1.0
    stats[line, members.slots[position]] += weight
    if len(members.values):
        value = members.values[position]
        stats[line, SUM] += weight * value
        stats[line, SQUARES] += weight * value * value


@helper
def _begin(runs: Runs, entry: int, key: float) -> None:
    runs.keys[entry] = key
    for slot in range(runs.stats.shape[1]):
        runs.stats[entry, slot] = 0.0


@helper
def _move(histogram: Floats, line: int, runs: Runs, entry: int, key: float) -> int:
    """Empties a line of the histogram into an entry, and returns the next entry."""
    runs.keys[entry] = key
    for slot in range(histogram.shape[1]):
        runs.stats[np.uint64(entry), slot] = histogram[np.uint64(line), slot]
        histogram[np.uint64(line), slot] = 0.0
    return entry + 1


@Kernel
def add_nodes(members: Members, totals: Floats) -> None:
    """totals: [nodes, width], zero."""
    for node in range(len(totals)):
        for position in range(members.starts[node], members.stops[node]):
            _add(totals, node, members, position)


@helper
def _fill(members: Members, node: int, bins: NDArray[Any], count: int, scratch: Scratch) -> int:
    """Fills the histogram, lists its occupied bins but the missing one, and returns how many."""
    start, stop = members.starts[node], members.stops[node]
    rows, histogram, occupied = members.rows[start:stop], scratch.histogram, 0
    if len(rows) > 4 * count and not len(members.weights) and not len(members.values):
        slots = members.slots[start:stop]
        for index in range(len(rows)):  # the hottest loop: one addition a row
            histogram[bins[rows[index]], slots[index]] += 1.0
        for line in range(count):
            for slot in range(1, histogram.shape[1]):
                histogram[line, ROWS] += histogram[line, slot]
    elif len(rows) * 32 < count:  # sorting a few bins beats a walk over all of them
        for index in range(len(rows)):
            line = bins[rows[index]]
            if line != MISSING_BIN and histogram[line, ROWS] == 0.0:
                scratch.keys[occupied], scratch.items[occupied] = line, line
                occupied += 1
            _add(histogram, line, members, start + index)
        sort_by_key(scratch.keys, scratch.items, occupied)
        return occupied
    else:
        for index in range(len(rows)):
            _add(histogram, bins[rows[index]], members, np.uint64(start + index))  # type: ignore[arg-type]
    for line in range(1, count):
        scratch.items[np.uint64(occupied)] = line
        occupied += int(histogram[np.uint64(line), ROWS] != 0.0)
    return occupied


@Kernel
def count_bins(
    members: Members,
    matrix: NDArray[Any],
    bin_counts: Ints,
    requests: Requests,
    scratch: Scratch,
    runs: Runs,
) -> None:
    """matrix: [features, rows]. bin_counts: [features]."""
    entry = 0
    for request in range(len(requests.nodes)):
        feature, node = requests.features[request], requests.nodes[request]
        occupied = _fill(members, node, matrix[feature], bin_counts[feature], scratch)
        entry = _move(scratch.histogram, MISSING_BIN, runs, entry, 0.0)
        for line in scratch.items[:occupied]:
            entry = _move(scratch.histogram, line, runs, entry, float(line))
        runs.starts[request + 1] = entry


@Kernel
def count_values(
    members: Members,
    bins: NDArray[Any],
    values: Floats,
    edges: Floats,
    single: Flags,
    requests: Requests,
    scratch: Scratch,
    runs: Runs,
) -> None:
    """The exact values in each request's window, all on one feature. bins, values: [rows]."""
    histogram, entry = scratch.histogram, 0
    for request in range(len(requests.nodes)):
        node = requests.nodes[request]
        first, last = requests.first_bins[request], requests.last_bins[request]
        gathered = 0
        for position in range(members.starts[node], members.stops[node]):
            row = members.rows[np.uint64(position)]
            line = np.int64(bins[row])
            if np.uint64(abs(2 * line - first - last)) <= last - first and not single[line - 1]:
                scratch.keys[gathered], scratch.items[gathered] = values[row], position
                gathered += 1
            else:
                clamped = min(max(line, first - 1), last + 1) * int(line != MISSING_BIN)
                _add(histogram, np.uint64(clamped), members, np.uint64(position))  # type: ignore[arg-type]
        sort_by_key(scratch.keys, scratch.items, gathered)
        entry = _move(histogram, MISSING_BIN, runs, entry, 0.0)
        if histogram[first - 1, ROWS]:
            entry = _move(histogram, first - 1, runs, entry, -np.inf)
        taken = 0
        for line in range(first, last + 1):
            if histogram[line, ROWS]:
                entry = _move(histogram, line, runs, entry, _finite(edges[line - 1]))
            while taken < gathered and bins[members.rows[scratch.items[taken]]] == line:
                if taken == 0 or scratch.keys[taken] != scratch.keys[taken - 1]:
                    _begin(runs, entry, _finite(scratch.keys[taken]))
                    entry += 1
                _add(runs.stats, entry - 1, members, scratch.items[taken])
                taken += 1
        if histogram[last + 1, ROWS]:
            entry = _move(histogram, last + 1, runs, entry, np.inf)
        runs.starts[request + 1] = entry


@helper
def _finite(value: float) -> float:
    return min(max(value, -LARGEST), LARGEST) + 0.0


@Kernel
def partition(
    members: Members,
    bins: NDArray[Any],
    values: Floats,
    splits: Splits,
    chosen: Ints,
    cut_bins: Ints,
    first_children: Ints,
    child_of_bin: NDArray[np.int32],
    child_of_position: NDArray[np.uint32],
    children: Members,
) -> None:
    """Fills in `children` for the chosen splits, all on one feature.

    values: [rows], empty for a category. cut_bins: [chosen], the bin of each `lows`.
    child_of_bin: [bins] scratch, all -1. The children's `stops` start as zero.
    """
    for index in range(len(chosen)):
        split = chosen[index]
        node, default = splits.nodes[split], splits.default_children[split]
        start, stop = members.starts[node], members.stops[node]
        rows, sides = members.rows[start:stop], child_of_position[start:stop]
        missing = splits.missing_children[split] if splits.missing_children[split] >= 0 else default
        counts = children.stops[first_children[split] :][: splits.children[split]]
        if len(values):
            _side_by_cut(rows, bins, values, splits.lows[split], cut_bins[index], missing, sides)
            for side in sides:
                counts[1] += side
            counts[0] = len(rows) - counts[1]
        else:
            listed = range(splits.member_starts[split], splits.member_starts[split + 1])
            child_of_bin[MISSING_BIN] = missing
            for member in listed:
                child_of_bin[splits.member_bins[member]] = splits.member_children[member]
            for place in range(len(rows)):
                child = child_of_bin[bins[rows[place]]]
                sides[place] = child if child >= 0 else default
                counts[sides[place]] += 1
            for member in listed:
                child_of_bin[splits.member_bins[member]] = -1
        _scatter(members, start, sides, children, first_children[split], counts)


@helper
def _side_by_cut(
    rows: NDArray[np.uint32],
    bins: NDArray[Any],
    values: Floats,
    low: float,
    cut_bin: int,
    missing: int,
    sides: NDArray[np.uint32],
) -> None:
    for place in range(len(rows)):
        line = bins[rows[place]]
        if line == cut_bin:  # only here are the values needed, and they are rarely in the cache
            sides[place] = values[rows[place]] > low
        else:
            sides[place] = int(line > cut_bin) | (missing & int(line == MISSING_BIN))


@helper
def _scatter(
    members: Members, start: int, sides: NDArray[np.uint32], to: Members, first: int, stops: Ints
) -> None:
    """Lays the children side by side where their parent was. `stops` starts as their sizes."""
    cursor = start
    for child in range(len(stops)):
        to.starts[first + child] = cursor
        cursor += stops[child]
        stops[child] = to.starts[first + child]
    for place in range(len(sides)):
        source, target = np.uint64(start + place), np.uint64(stops[sides[place]])
        stops[sides[place]] += 1
        to.rows[target], to.slots[target] = members.rows[source], members.slots[source]
        if len(members.weights):
            to.weights[target] = members.weights[source]
        if len(members.values):
            to.values[target] = members.values[source]
