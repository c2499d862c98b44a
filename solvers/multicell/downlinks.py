"""Running the compiled search on cells whose users share subcarriers, or take them whole."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from solvers.arrays import FloatArray
from solvers.interference.kernels.tiles import Links
from solvers.interference.search import search_links
from solvers.multicell.kernels.cells import ROWS, Cells
from solvers.multicell.kernels.search import Downlinks, search_batch
from solvers.problems.problem import Problem
from solvers.support.lanes import WIDTH, aligned_zeros, padded
from solvers.support.parallel import allocate_in_pieces, stop_flag

_MOST_SWEEPS = 2**40
_PIECE_SECONDS = 2e-3
_LENGTHY_SECONDS = 0.02
"""A sample that usually takes longer runs where Ctrl-C can stop it; a flat one takes far longer."""


def sweep_seconds(users: int, stations: int, subcarriers: int) -> float:
    """Return roughly how long every station takes to respond once. It is a count, not a clock."""
    vectors = users * math.ceil(subcarriers / WIDTH)
    return 1e-9 * (vectors * (1.6 * stations + 25) + 100 * stations)


def allocate_searching(
    problem: Problem, fractions: Callable[[Any], FloatArray], seconds: float
) -> FloatArray:
    """Return `allocate_in_pieces` for a search that takes about `seconds` a sample."""
    seconds = max(seconds, 3e-9 * math.prod(problem.shape[1:]), 1e-5)  # the starts take this long
    grain = int(_PIECE_SECONDS / seconds)
    return allocate_in_pieces(problem, fractions, grain, seconds > _LENGTHY_SECONDS)


def as_links(batch: Downlinks, effort: float) -> FloatArray:
    """Return fractions (S, U, N) from the search for Interference, alike on every subcarrier.

    Each cell is the link to its strongest user, with the mean gains over the band. On flat
    channels with one user a cell, that is the whole problem of a subcarrier at 1/N of the budget.
    """
    samples, _, stations, subcarriers = batch.snr.shape
    snr = batch.snr.mean(axis=-1) / subcarriers
    member = batch.serving[..., np.newaxis] == np.arange(stations)
    strength = batch.weights[..., np.newaxis] * np.log1p(
        np.minimum(snr, batch.caps[..., np.newaxis])
    )
    strongest = (member * strength).argmax(axis=1)
    rows, cells = np.arange(samples)[:, np.newaxis], np.arange(stations)
    # Users who share the time add up their weights, and one who has all of it stands alone.
    airtime = np.einsum("su,sub->sb", batch.shares, member)
    share = np.maximum(batch.shares[rows, strongest], 1e-300) / np.clip(airtime, 1e-300, 1)
    weights = batch.weights[rows, strongest] / share * member[rows, strongest, cells]
    on = search_links(Links(snr[rows, strongest], weights=weights), effort=effort)
    spent = on / np.maximum(airtime, 1e-300) / subcarriers
    return np.repeat(spent[rows, batch.serving][..., np.newaxis], subcarriers, axis=-1)


def search_downlinks(
    batch: Downlinks, start: FloatArray, sweeps: FloatArray | float, exclusive: bool
) -> FloatArray:
    """Return `start` (S, U, N), improved in place on the calling thread.

    Args:
        sweeps: How often every station may respond, in each sample.
        exclusive: Whether a subcarrier has only one user in each cell.
    """
    samples, users, stations, subcarriers = batch.snr.shape
    shapes = (users, stations), (ROWS, users), (ROWS, stations), (stations, stations)
    cross, by_user, by_station, prices = (aligned_zeros(*s, padded(subcarriers)) for s in shapes)
    first, left = np.zeros(stations + 1, np.int64), np.zeros(1, np.int64)
    cells = Cells(
        cross, by_user, by_station, prices, first, left, stop_flag(), subcarriers, exclusive
    )
    batch = Downlinks(*map(np.ascontiguousarray, batch))
    counts = np.full(samples, np.minimum(sweeps, _MOST_SWEEPS)).astype(np.int64)
    search_batch(cells, batch, np.empty(users, np.int64), start, counts)
    return start
