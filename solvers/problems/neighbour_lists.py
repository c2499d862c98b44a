"""Choosing the gains that each receiver keeps, from a matrix or from positions."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.problems.checks import Field, check_size, checked_field, checked_gain, numeric
from solvers.problems.problem import PIECE_VALUES

PathGain: TypeAlias = Callable[[NDArray], ArrayLike]

_RING = (8, 24)
"""Of the 24 nearest in a thinned set of transmitters, all but the first 8 stand for a ring."""


class Lists(NamedTuple):
    """The arguments of `SparseInterference` that describe the channel."""

    gain: FloatArray
    neighbours: NDArray
    far_gain: NDArray


def _budgets(max_power: ArrayLike | None, shape: tuple[int, ...]) -> NDArray:
    if len(shape) != 3 or shape[1] != shape[2]:
        raise InputError(
            f"gain has shape {shape[1:] if shape[0] == 1 else shape}, but from_matrix takes "
            "(sample, rx, tx) with as many receivers as transmitters."
        )
    return np.broadcast_to(
        checked_field("max_power", max_power, Field("link", 1), shape), shape[:2]
    )


def _from_dense(given: ArrayLike, keep: int, max_power: ArrayLike | None) -> Lists:
    matrix = checked_gain(given)
    budgets = _budgets(max_power, matrix.shape if matrix.ndim == 3 else (1, *matrix.shape))
    links = matrix.shape[-1]
    rows, keep = matrix.reshape(-1, links), min(keep, links)
    gain, neighbours = np.empty((len(rows), keep)), np.empty((len(rows), keep), np.int32)
    for row in np.array_split(np.arange(len(rows)), 1 + rows.size // PIECE_VALUES):
        weakness = -rows[row] * budgets[row // links]
        weakness[np.arange(len(row)), row % links] = -np.inf
        kept = np.argpartition(weakness, keep - 1)[:, :keep]
        kept = np.take_along_axis(kept, np.argsort(np.take_along_axis(weakness, kept, -1)), -1)
        gain[row], neighbours[row] = rows[row[:, np.newaxis], kept], kept
        rows[row[:, np.newaxis], kept] = 0.0
    shape = (*matrix.shape[:-1], keep)
    return Lists(gain.reshape(shape), neighbours.reshape(shape), matrix.sum(axis=-1))


def _from_scipy(matrix: Any, keep: int, max_power: ArrayLike | None) -> Lists:
    budgets, entries = _budgets(max_power, (1, *matrix.shape))[0], matrix.tocoo(copy=True)
    entries.sum_duplicates()
    values = checked_gain(entries.data) if entries.nnz else np.zeros(0)
    links, own = len(budgets), entries.row == entries.col
    order = np.lexsort((-values * budgets[entries.col], entries.row))
    order = order[~own[order]]
    rx, tx, cross = entries.row[order], entries.col[order], values[order]
    column = 1 + np.arange(len(rx)) - np.searchsorted(rx, rx)
    kept, shape = column < keep, (links, min(keep, 1 + column.max(initial=0)))
    check_size(shape)
    gain, neighbours = np.zeros(shape), np.indices(shape)[0]
    gain[entries.row[own], 0] = values[own]
    gain[rx[kept], column[kept]], neighbours[rx[kept], column[kept]] = cross[kept], tx[kept]
    return Lists(gain, neighbours, np.bincount(rx[~kept], cross[~kept], links))


def from_matrix(matrix: Any, keep: int, max_power: ArrayLike | None) -> Lists:
    """Return each receiver's own gain and then its strongest at full power, `keep` in all."""
    return (_from_scipy if hasattr(matrix, "tocoo") else _from_dense)(matrix, keep, max_power)


def _checked_points(tx: ArrayLike, rx: ArrayLike) -> tuple[FloatArray, FloatArray]:
    points = numeric("tx", tx).astype(np.float64), numeric("rx", rx).astype(np.float64)
    shape = points[0].shape
    if shape != points[1].shape or shape[1:] not in ((2,), (3,)) or not shape[0]:
        raise InputError(
            f"tx and rx have shapes {shape} and {points[1].shape}, but both must be (links, 2) "
            "or (links, 3), in metres."
        )
    if not np.isfinite(points).all():
        raise InputError("tx or rx holds NaN or infinite positions.")
    return points


def _gains_over(path_gain: PathGain, distance: FloatArray) -> NDArray:
    gain = numeric("what path_gain returns", path_gain(distance))
    if gain.shape != distance.shape:
        raise InputError(
            f"path_gain must return a gain for each distance, but turned the shape "
            f"{distance.shape} into {gain.shape}."
        )
    if (wrong := ~(np.isfinite(gain) & (gain >= 0))).any():
        raise InputError(
            f"path_gain gives {gain[wrong][0]:.4g} at {distance[wrong][0]:.4g} m, but a gain is "
            "finite, not negative and not in dB."
        )
    return gain


def _far_gain(
    tx: FloatArray, rx: FloatArray, path_gain: PathGain, kept: int, radius: FloatArray
) -> FloatArray:
    """Estimate each receiver's sum of gains past its `kept` nearest, which lie within `radius`.

    Rings hold three times as many transmitters each. In a ring every nth transmitter stands for n,
    and past the first ring, ever more receivers share one sum. So the work grows as K.

    Args:
        tx: Positions in the order of a k-d tree, which spreads every nth evenly; `rx` likewise.
    """
    from scipy.spatial import KDTree

    total, covered, links, together = np.zeros(len(rx)), kept, len(tx), 1
    while covered < links:
        stride = max(1, covered // _RING[0])
        thinned = tx[stride // 2 :: stride]
        last = min(_RING[1], len(thinned))
        ranks = np.arange(min(round(covered / stride), last - 1), last) + 1
        distance = KDTree(thinned).query(rx[::together], ranks)[0]
        ring = _gains_over(path_gain, np.maximum(distance, radius[::together, np.newaxis]))
        reached = links if last == len(thinned) else last * stride
        total += (reached - covered) * ring.mean(axis=-1).repeat(together)[: len(rx)]
        covered, together = reached, stride
    return total


def from_positions(tx: ArrayLike, rx: ArrayLike, path_gain: PathGain, keep: int) -> Lists:
    """Return each receiver's own gain and then those of its nearest transmitters, `keep` in all."""
    from scipy.spatial import KDTree

    tx, rx = _checked_points(tx, rx)
    links, keep = len(tx), min(keep, len(tx))
    check_size((links, keep))
    tree, order = KDTree(tx), KDTree(rx).indices
    distance, neighbours = tree.query(rx[order], np.arange(keep) + 1)
    far_gain = _far_gain(tx[tree.indices], rx[order], path_gain, keep, distance[:, -1])
    # A link's own transmitter leaves the list; where it is not in it, the farthest does.
    others = neighbours != order[:, np.newaxis]
    beyond = others.all(axis=-1)
    others[beyond, -1] = False
    length = np.linalg.norm(tx[order] - rx[order], axis=-1)
    gain = _gains_over(path_gain, np.column_stack([length, distance[others].reshape(links, -1)]))
    swapped = _gains_over(path_gain, distance[:, -1]) - gain[:, 0]
    far_gain = np.maximum(far_gain + beyond * swapped, 0.0)
    neighbours, back = (
        np.column_stack([order, neighbours[others].reshape(links, -1)]),
        order.argsort(),
    )
    return Lists(gain[back], neighbours[back], far_gain[back])
