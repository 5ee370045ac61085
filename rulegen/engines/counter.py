"""The counting interface as SQL: at most two scans for each level of the tree."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engines.fields import Field
from rulegen.engines.frontier import ELSEWHERE, Frontier
from rulegen.engines.history import History
from rulegen.engines.relation import changed_meanwhile
from rulegen.engines.routing import Router, code_of
from rulegen.engines.tactics import switch
from rulegen.learning.bins import MISSING_BIN, Feature
from rulegen.learning.counting import LARGEST, ROWS, Floats, Ints, Jobs, Requests, Runs, Splits
from rulegen.model.types import Branch, Condition, Decision, Leaf, Node, Test
from rulegen.model.walk import all_of, any_of, branches_in, tests_in


class SqlCounter:
    """A slot is one bin of one feature, and a level's histograms are kept by node and slot."""

    def __init__(self, history: History, features: Sequence[Feature]) -> None:
        self.features, self.target = features, history.target.column
        self.shift = 0.0
        if self.target.is_ordered:
            [(_, least, most)] = history.extents([history.target])
            self.shift = least / 2 + most / 2
        self._history, self._tactics, self._fields = history, history.tactics, history.inputs
        self._classes = max(1, len(self.target.values))
        self._offsets = np.cumsum([0, *(feature.bins for feature in features)])
        self._slots = max(1, int(self._offsets[-1]))
        self._is_ordered = np.array([f.column.is_ordered for f in features], np.bool_)
        self._frontier = Frontier(history.inputs)
        self._router = Router(history, history.inputs)
        # Subtracting sums of doubles would leave residues that look like gains.
        self._can_subtract = not (history.weight or self.target.is_ordered)
        self._level: tuple[Ints, Floats] | None = None  # sorted node * slots + slot, and statistics
        self._above: tuple[Ints, Floats] | None = None

    def totals(self) -> Floats:
        keys, stats = self._histograms(np.zeros(1, np.int64))
        in_first_feature = keys < (self._offsets[1] if self.features else 1)
        return np.asarray(stats[in_first_feature].sum(axis=0, keepdims=True))

    def histograms(self, requests: Requests) -> Jobs:
        owners, bins, stats = self._entries(requests)
        runs = _runs(len(requests.nodes), owners, bins.astype(np.float64), stats)
        return [lambda: runs]

    def details(self, requests: Requests) -> Jobs:
        owners, bins, stats = self._entries(requests)
        slots = self._offsets[requests.features[owners]] + bins
        edges, single = np.zeros(self._slots), np.ones(self._slots, np.bool_)
        for start, feature in zip(self._offsets + 1, self.features, strict=False):
            span = slice(start, start + len(feature.edges))
            edges[span], single[span] = feature.edges, feature.single
        is_value = self._is_ordered[requests.features[owners]] & (bins != MISSING_BIN)
        is_below, is_above = bins < requests.first_bins[owners], bins > requests.last_bins[owners]
        is_inside = is_value & ~is_below & ~is_above
        keys = np.select([is_inside, ~is_value, is_below], [_finite(edges[slots]), bins, -inf], inf)
        # The histograms already hold all but the windows that have a bin of several values.
        opened = np.unique(owners[is_inside & ~single[slots]])
        is_present = bins != MISSING_BIN
        if len(opened):
            kept = ~(is_inside & np.isin(owners, opened))
            found, values, found_stats = self._count_values(requests.take(opened))
            owners, keys = np.r_[owners[kept], opened[found]], np.r_[keys[kept], _finite(values)]
            stats = np.concatenate((stats[kept], found_stats))
            is_present = np.r_[is_present[kept], np.ones(len(found), np.bool_)]
        (owners, _, keys), stats = _summed((owners, is_present, keys), stats)
        runs = _runs(len(requests.nodes), owners, keys, stats)
        return [lambda: runs]

    def split(self, splits: Splits) -> None:
        self._frontier.split(splits)
        self._above, self._level = self._level, None

    def _entries(self, requests: Requests) -> tuple[Ints, Ints, Floats]:
        """Each request's position, bins and statistics. The missing bin is there even if empty."""
        keys, stats = self._histograms(np.unique(requests.nodes))
        firsts = requests.nodes * self._slots + self._offsets[requests.features]
        starts = keys.searchsorted(firsts, "right")
        stops = keys.searchsorted(firsts + np.diff(self._offsets)[requests.features])
        lengths = stops - starts + 1
        owners = np.repeat(np.arange(len(firsts)), lengths)
        heads = np.cumsum(lengths) - lengths
        entries = np.arange(len(owners)) + (starts - 1 - heads)[owners]
        bins, found = keys[entries] - firsts[owners], stats[entries]
        found[heads[bins[heads] != MISSING_BIN]] = 0
        bins[heads] = MISSING_BIN
        return owners, bins, found

    def _histograms(self, nodes: Ints) -> tuple[Ints, Floats]:
        """Growth names all of a level's open nodes the first time that it asks."""
        if self._level is not None:
            return self._level
        if self._above is None or not self._can_subtract:
            self._level = self._count_bins(nodes)
            return self._level
        parents, largest = self._frontier.parents, self._frontier.largest
        derived = nodes[largest[nodes] == nodes]
        is_sibling = np.isin(largest, derived) & (largest != np.arange(len(largest)))
        counted = self._count_bins(
            np.setdiff1d(np.union1d(nodes, np.flatnonzero(is_sibling)), derived)
        )
        heirs = np.full(self._above[0][-1] // self._slots + 1, -1)
        heirs[parents[derived]] = derived
        inherited = self._moved(self._above, heirs)
        taken = self._moved(counted, np.where(is_sibling, largest, -1))
        (keys,), stats = _summed(
            (np.concatenate((counted[0], inherited[0], taken[0])),),
            np.concatenate((counted[1], inherited[1], -taken[1])),
        )
        if (stats < 0).any():
            raise changed_meanwhile(self._history.name)
        self._level = keys[stats[:, ROWS] > 0], stats[stats[:, ROWS] > 0]
        return self._level

    def _moved(self, histograms: tuple[Ints, Floats], targets: Ints) -> tuple[Ints, Floats]:
        """Each node's entries under the node `targets[node]`, or dropped if that is -1."""
        nodes, slots = np.divmod(histograms[0], self._slots)
        kept = targets[nodes] >= 0
        return (targets[nodes] * self._slots + slots)[kept], histograms[1][kept]

    def _count_bins(self, nodes: Ints) -> tuple[Ints, Floats]:
        """Numbers are binned in the engine. Categories come back as text, to be coded here."""
        fields, dialect = self._fields, self._tactics.dialect
        coded = [at for at, field in enumerate(fields) if not field.column.is_ordered]
        ordered = [at for at, field in enumerate(fields) if field.column.is_ordered]
        rows, bins = self._tactics.bins(
            self._rows({node: Leaf(node) for node in nodes.tolist()}, fields),
            [(fields[at].alias, self.features[at].edges[1:]) for at in ordered],
        )
        slots = [str(self._offsets[at]) for at in coded]
        slots += [f"{self._offsets[at]} + {found}" for at, found in zip(ordered, bins, strict=True)]
        texts = [
            (dialect.as_text if fields[at].holds_integers else "{0}").format(fields[at].alias)
            for at in coded
        ]
        keys, raws, stats = self._grouped(rows, slots or ["0"], texts, self._slots, object)
        if coded:
            slot_of = keys % self._slots
            order = np.argsort(slot_of, kind="stable")
            for at in coded:
                span = slot_of.searchsorted(self._offsets[at] + np.arange(2), sorter=order)
                own = order[slice(*span)]
                keys[own] += fields[at].decode(raws[own].tolist()) + 1
        (keys,), stats = _summed((keys,), stats)
        return keys, stats

    def _count_values(self, requests: Requests) -> tuple[Ints, Floats, Floats]:
        """Each request's position, with the exact values in its window and their statistics."""
        windows: dict[int, list[tuple[int, Field, Condition]]] = {}
        for position, (node, at, first, last) in enumerate(np.transpose(requests).tolist()):
            field = self._fields[at]
            window = _window(field.alias, self.features[at].edges, first, last)
            windows.setdefault(node, []).append((position, field, window))
        nodes = sorted(windows)
        layers = max(map(len, windows.values()))
        cases = [[self._tactics.dialect.null_number] * len(nodes) for _ in range(layers)]
        positions = np.zeros((len(nodes), layers), np.int64)
        endings: dict[int, Node] = {}
        for number, node in enumerate(nodes):
            inside = any_of(window for _, _, window in windows[node])
            endings[node] = Decision((Branch(inside, Leaf(number)),), ELSEWHERE)
            for layer, (position, field, window) in enumerate(windows[node]):
                positions[number, layer] = position
                cases[layer][number] = (
                    f"CASE WHEN {self._router.condition(window)} THEN {field.alias} END"
                )
        starts = [str(number * self._classes) for number in range(len(nodes))]
        values = [switch("base", starts, own) for own in cases]
        rows = self._rows(endings, [])
        keys, found, stats = self._grouped(
            rows, [*map(str, range(layers))], values, layers, np.float64
        )
        return positions.ravel()[keys], found, stats

    def _rows(self, endings: Mapping[int, Node], fields: Sequence[Field]) -> str:
        """The rows that reach a leaf among the endings. `base` holds that leaf and the class."""
        history = self._history
        root = self._frontier.leading_to(endings)
        needed = {test.input for branch in branches_in(root) for test in tests_in(branch.condition)}
        fields = fields or [field for field in self._fields if field.alias in needed]
        leaf = self._router.outcome(root)
        base = (
            leaf
            if self.target.is_ordered
            else f"({leaf}) * {self._classes} + {code_of(history, history.target)}"
        )
        filters = [f"{leaf} >= 0"] * isinstance(root, Decision) + ["w > 0"] * bool(history.weight)
        rows = history.select(history.target, history.weight, *fields)
        rest = f"AS base, r.* FROM ({rows}) AS r WHERE {' AND '.join(filters) or '1 = 1'}"
        return self._tactics.once(base, rest)

    def _grouped(
        self, rows: str, slots: Sequence[str], values: Sequence[str], width: int, kind: type
    ) -> tuple[Ints, NDArray[Any], Floats]:
        """For each group: leaf * width + slot, its value, and statistics for its one class."""
        history, dialect = self._history, self._tactics.dialect
        weight = "w" if history.weight else dialect.double(1.0)
        kept, sums = ["base", *["w"] * bool(history.weight)], ["SUM(w)"] * bool(history.weight)
        if self.target.is_ordered:
            kept.append(history.target.alias)
            shifted = f"({history.target.alias} - ({dialect.double(self.shift)}))"
            sums += [f"SUM({weight} * {shifted})", f"SUM({weight} * {shifted} * {shifted})"]
        cells = self._tactics.unpivoted(rows, ", ".join(kept), slots, values)
        keys = [f"{dialect.wide_integer.format('base')} * {width} + slot", *["val"] * bool(values)]
        only_values = "WHERE val IS NOT NULL" if kind is np.float64 else ""
        cell, *columns = self._tactics.fetch(
            f"SELECT {', '.join([*keys, 'COUNT(*)', *sums])} FROM ({cells}) AS c {only_values}"
            f" GROUP BY {'1, 2' if values else '1'}",
            (np.int64, *[kind] * bool(values), *[np.float64] * (1 + len(sums))),
        )
        found = columns.pop(0) if values else np.empty(0)
        if not history.weight:
            columns.insert(0, columns[0])
        if self.target.is_ordered:
            return cell, found, np.column_stack(columns)
        base, slot = np.divmod(cell, width)
        leaf, label = np.divmod(base, self._classes)
        stats = np.zeros((len(cell), 1 + self._classes))
        stats[:, ROWS], stats[np.arange(len(cell)), 1 + label] = columns
        return leaf * width + slot, found, stats


def _window(name: str, edges: Floats, first: int, last: int) -> Condition:
    """The test for being in these bins. No literal may be infinite."""
    tests = []
    if first > 1:
        low = float(edges[first - 1])
        tests.append(Test(name, ">=", low) if low < inf else Test(name, ">", LARGEST))
    if last < len(edges):
        high = float(edges[last])
        tests.append(Test(name, "<", high) if high < inf else Test(name, "<=", LARGEST))
    return all_of(tests or [Test(name, "is not missing")])


def _finite(values: Floats) -> Floats:
    return np.add(values.clip(-LARGEST, LARGEST), 0.0)


def _summed(keys: Sequence[NDArray[Any]], stats: Floats) -> tuple[list[NDArray[Any]], Floats]:
    """The distinct keys in order, the first being the most significant, with their sums."""
    if not len(stats):
        return [*keys], stats
    order = np.lexsort(tuple(reversed(keys)))
    keys = [key[order] for key in keys]
    starts = np.flatnonzero(np.r_[True, np.any([key[1:] != key[:-1] for key in keys], axis=0)])
    return [key[starts] for key in keys], np.add.reduceat(stats[order], starts)


def _runs(requests: int, owners: Ints, keys: Floats, stats: Floats) -> Runs:
    return Runs(np.arange(requests), owners.searchsorted(np.arange(requests + 1)), keys, stats)
