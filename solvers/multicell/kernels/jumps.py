"""Jumps between on-off patterns on each subcarrier of a MultiCell sample.

Pricing alone stops at the first local optimum, where stations keep sharing subcarriers that one
of them should leave. Given a multiplier for each budget the subcarriers are independent, so one
trial switches a station off (or on) on all of them, and each subcarrier keeps it if it gains.
"""

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.multicell.kernels.pricing import FREE, Cells, climb, listen, measure, respond
from solvers.support.compiling import allocating_kernel, kernel

_ROUNDS = 8
_ROUGH, _FINE = 1e-5, 1e-8
"""The relative gain below which pricing stops, between jumps and at the end."""


@kernel
def _copy(source: FloatArray, target: FloatArray, chosen: FloatArray, above: float) -> None:
    """Copy the subcarriers on which `chosen` exceeds `above`."""
    for u in range(source.shape[0]):
        for n in range(source.shape[1]):
            if chosen[n] > above:
                target[u, n] = source[u, n]


@allocating_kernel
def _propose(cells: Cells, power: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the best powers found for each subcarrier at today's multipliers, and their gains."""
    stations, _, subcarriers = cells.cross.shape
    proposal = power.copy()
    worth, found = np.empty(subcarriers), np.empty(subcarriers)
    gain, step = np.zeros(subcarriers), np.empty(subcarriers)
    measure(cells, power, worth)
    for jump in range(2 * stations):
        b, switch_on = jump % stations, jump >= stations
        trial = proposal.copy()
        for u in range(len(trial)):
            if cells.serving[u] == b:
                trial[u].fill(0.0)
        listen(cells, trial)
        if switch_on:
            respond(cells, trial, b, 0.0, np.False_)
        for turn in range(1, 2 * stations + 1):
            respond(cells, trial, (b + turn) % stations, 1.0, np.False_)
        measure(cells, trial, found)
        for n in range(subcarriers):
            step[n] = found[n] - worth[n] - gain[n]
            gain[n] += max(step[n], 0.0)
        _copy(trial, proposal, step, 0.0)
    return proposal, gain


@allocating_kernel
def _search(cells: Cells, start: FloatArray) -> None:
    """Improve `start` in place."""
    worth = np.empty(start.shape[1])
    initial = measure(cells, start, worth)
    power = start.copy()
    rate = climb(cells, power, worth, _ROUGH)
    for _ in range(_ROUNDS):
        proposal, gain = _propose(cells, power)
        before, largest = rate, 0.0
        for each in gain:
            largest = max(largest, each)
        if not largest > _ROUGH * rate:
            break
        # Many jumps at once move the multipliers, so fall back on the most promising few.
        for above in (0.0, 0.5 * largest, 0.999 * largest):
            trial = power.copy()
            _copy(proposal, trial, gain, above)
            reached = climb(cells, trial, worth, _ROUGH)
            if reached > rate * (1.0 + _ROUGH):
                power, rate = trial, reached
                break
        if rate == before:
            break
    rate = climb(cells, power, worth, _FINE)
    spent = 1.0  # at very low SNR, rounding can leave a budget overspent
    for b in range(len(cells.sent)):
        spent = max(spent, cells.sent[b].sum())
    if rate > initial * spent:
        _copy(power, start, worth, -np.inf)


@allocating_kernel
def search_batch(
    direct: FloatArray,
    cross: FloatArray,
    shares: FloatArray,
    serving: NDArray[np.int64],
    fraction: FloatArray,
) -> None:
    """Improve `fraction` in place. The arrays are those of `Cells`, with a sample axis."""
    samples, stations, users, subcarriers = cross.shape
    for s in range(samples):
        cells = Cells(
            direct[s],
            cross[s],
            shares[s],
            serving[s],
            np.full(stations, FREE),
            np.empty((stations, subcarriers)),
            np.empty((users, subcarriers)),
            np.empty((users, subcarriers)),
            np.empty(subcarriers),
            np.empty(subcarriers),
        )
        _search(cells, fraction[s])
