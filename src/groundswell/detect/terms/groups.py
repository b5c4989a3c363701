"""NumPy's operations within groups. `groups` has each item's group as a number, and ascends."""

from itertools import pairwise

import numpy as np

from groundswell.detect.protocol import Array


def ranges(firsts: Array, lengths: Array) -> Array:
    """Runs of consecutive numbers, end to end."""
    return np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def groups_of(lengths: Array | list[int]) -> Array:
    return np.repeat(np.arange(len(lengths)), lengths)


def bounds_of(groups: Array, size: int) -> Array:
    """Group j has the items from `bounds[j]` to `bounds[j + 1]`."""
    return np.searchsorted(groups, np.arange(size + 1))


def ranks(groups: Array) -> Array:
    """Each item's position in its group."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def paired(groups: Array, values: Array) -> Array:
    """Keys that order by group and then by value. NumPy orders complex numbers by their real part first."""
    return groups + 1j * values


def running_sums(groups: Array, values: Array) -> Array:
    sums = np.cumsum(values)
    return sums - (sums - values)[np.searchsorted(groups, groups)]


def first_largest(groups: Array, values: Array) -> Array:
    """The position of each group's largest value, or in each of its columns. No group may be empty."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    is_largest = values == np.maximum.reduceat(values, starts)[groups]
    return np.minimum.reduceat(np.where(is_largest.T, np.arange(len(groups)), len(groups)).T, starts)


def lists(groups: Array, values: Array | list[str], size: int) -> Array:
    """Each group's part of the values, as an array of objects."""
    return np.fromiter((values[first:last] for first, last in pairwise(bounds_of(groups, size).tolist())), object, size)


def positions(known: Array, wanted: Array) -> Array:
    """Where each wanted value is among the sorted known ones, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


def distinct(values: Array) -> Array:
    """As `np.unique`, which is several times slower on integers."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
