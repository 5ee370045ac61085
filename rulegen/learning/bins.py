"""Bins for each column. They depend on its values alone, never on the order of the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rulegen.kernels import Kernel, in_parallel, read_only
from rulegen.tables.table import Column

MISSING_BIN = 0
MOST_BINS = 255


class Feature(Struct, frozen=True):
    """A column as growth sees it. Bin 0 is missing, and a category's code `c` is bin `c + 1`.

    For a number or date, bin `b` holds the values from `edges[b - 1]` up to the next edge.
    """

    column: Column
    edges: NDArray[np.float64]
    single: NDArray[np.bool_]  # per edge: the bin holds no other value than its edge

    @property
    def bins(self) -> int:
        """How many, the missing one included."""
        return 1 + (len(self.edges) if self.column.is_ordered else len(self.column.values))


def category_feature(column: Column) -> Feature:
    return Feature(column, np.empty(0), np.empty(0, np.bool_))


def exact_feature(column: Column, distinct: NDArray[np.float64]) -> Feature:
    """For a column of at most `MOST_BINS` distinct values, given in order."""
    return Feature(column, distinct + 0.0, np.ones(len(distinct), np.bool_))  # -0.0 becomes 0.0


def quantile_ranks(present: int) -> NDArray[np.int64]:
    """The positions, from 0, in the sorted values that `quantile_feature` takes."""
    return np.arange(MOST_BINS) * present // MOST_BINS


def quantile_feature(column: Column, quantiles: NDArray[np.float64]) -> Feature:
    """A value that fills two quantiles gets a bin to itself, closed by the next double."""
    values, repeats = np.unique(quantiles + 0.0, return_counts=True)
    common = values[repeats > 1]
    edges = np.union1d(values, np.nextafter(common, np.inf))
    return Feature(column, edges, np.isin(edges, common))


def feature_of(column: Column) -> Feature:
    if not column.is_ordered:
        return category_feature(column)
    ordered = np.sort(column.data)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    starts_value = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts_value[1:])
    if np.count_nonzero(starts_value) <= MOST_BINS:
        return exact_feature(column, ordered[starts_value])
    return quantile_feature(column, ordered[quantile_ranks(len(ordered))])


class Binned(Struct, frozen=True):
    features: Sequence[Feature]
    matrix: NDArray[Any]  # [features, rows] bins: uint8, or uint32 if a category needs it


def bin_columns(columns: Sequence[Column], rows: int) -> Binned:
    is_wide = any(len(column.values) > MOST_BINS for column in columns)
    matrix = np.empty((len(columns), rows), np.uint32 if is_wide else np.uint8)
    find_bins = _find_bins.sized(2 * rows * sum(column.is_ordered for column in columns))

    def fill(index: int) -> Feature:
        column = columns[index]
        feature = feature_of(column)
        if column.is_ordered:
            edges = np.full(MOST_BINS + 1, np.nan)
            edges[1 : feature.bins] = feature.edges
            find_bins(read_only(column.data), edges, matrix[index])
        else:
            np.add(column.data, 1, out=matrix[index], casting="unsafe")
        return feature

    return Binned(in_parallel(fill, range(len(columns)), steps=matrix.size * 10), matrix)


@Kernel
def _find_bins(values: NDArray[np.float64], edges: NDArray[np.float64], bins: NDArray[Any]) -> None:
    """values, bins: [rows]. edges: [256], padded with NaN, which no value reaches."""
    for row in range(len(values)):
        value = values[row]
        found = 0
        for bit in range(7, -1, -1):  # a binary search with no branch to mispredict
            found |= int(edges[found | 1 << bit] <= value) << bit
        bins[row] = found
