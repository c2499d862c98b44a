"""MultiCell: interference pricing, with jumps between on-off patterns on each subcarrier.

Pricing alone stops at the first local optimum, where stations keep sharing subcarriers that one
of them should leave. Given a multiplier for each budget the subcarriers are independent, so one
trial switches a station off (or on) on all of them, and each subcarrier keeps it if it gains.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.parallel import allocate_in_pieces
from solvers.problems import MultiCell
from solvers.problems.multi_cell import MultiCellForm
from solvers.water_filling import filled_fractions

_kernel = numba.njit(nogil=True, cache=True, error_model="numpy")

_ROUNDS = 8
_ROUGH, _FINE = 1e-5, 1e-8
"""The relative gain below which pricing stops, between jumps and at the end."""
_FREE = 1e-60
"""The multiplier of a budget that is not used up."""


class _Cells(NamedTuple):
    """One sample and its work space. Rates are in nats."""

    direct: FloatArray  # (U, N)
    cross: FloatArray  # (B, U, N)
    shares: FloatArray  # (U,)
    serving: NDArray[np.int64]  # (U,)
    multiplier: FloatArray  # (B,)
    sent: FloatArray  # (B, N)
    disturbance: FloatArray  # (U, N)
    floor: FloatArray  # (U, N)
    price: FloatArray  # (N,)
    change: FloatArray  # (N,)


def search_multicell(problem: MultiCell) -> FloatArray:
    """Return a local optimum of the sum rate that is never worse than water-filling."""
    return allocate_in_pieces(problem, _fractions)


def _fractions(form: MultiCellForm) -> FloatArray:
    fraction = filled_fractions(form)
    arrays = (form.direct, form.cross.swapaxes(1, 2), form.shares, form.airtime.argmax(axis=-1))
    _search_batch(*(np.ascontiguousarray(array) for array in arrays), fraction)
    return form.project(fraction)


@_kernel
def _listen(cells: _Cells, power: FloatArray) -> None:
    """Set what each station sends and what disturbs each user."""
    sent, disturbance, cross = cells.sent, cells.disturbance, cells.cross
    stations, users, subcarriers = cross.shape
    sent.fill(0.0)
    disturbance.fill(1.0)
    for u in range(users):
        b, share = cells.serving[u], cells.shares[u]
        for n in range(subcarriers):
            sent[b, n] += share * power[u, n]
    for b in range(stations):
        for u in range(users):
            for n in range(subcarriers):
                disturbance[u, n] += cross[b, u, n] * sent[b, n]


@_kernel
def _measure(cells: _Cells, power: FloatArray, worth: FloatArray) -> float:
    """Return the sum rate, and set `worth` to each subcarrier's rate less the cost of its power."""
    _listen(cells, power)
    direct, disturbance = cells.direct, cells.disturbance
    worth.fill(0.0)
    total = 0.0
    for u in range(power.shape[0]):
        share, cost = cells.shares[u], cells.multiplier[cells.serving[u]]
        for n in range(power.shape[1]):
            if power[u, n] > 0.0:
                rate = share * np.log1p(direct[u, n] * power[u, n] / disturbance[u, n])
                total += rate
                worth[n] += rate - cost * share * power[u, n]
    return total


@_kernel
def _balance(cells: _Cells, b: int) -> None:
    """Find the multiplier at which station `b` spends its budget: Newton on a reciprocal."""
    price, floor = cells.price, cells.floor
    multiplier = cells.multiplier[b]
    for _ in range(60):
        water, slope, target = 0.0, 0.0, 1.0
        for u in range(floor.shape[0]):
            if cells.serving[u] == b:
                share = cells.shares[u]
                for n in range(floor.shape[1]):
                    level = 1.0 / (multiplier + price[n])
                    wet = share if level > floor[u, n] else 0.0
                    water += wet * level
                    slope += wet * level * level
                    target += wet * floor[u, n]
        if abs(water - target) < 1e-10 + 1e-14 * target or (water < target and multiplier <= _FREE):
            break
        step = (water - target) * water / (slope * target) if slope > 0.0 else -multiplier
        multiplier = max(multiplier + step, _FREE)
    cells.multiplier[b] = multiplier


@_kernel
def _respond(cells: _Cells, power: FloatArray, b: int, toll: float, balance: bool) -> None:
    """Water-fill station `b` against `toll` times the rate that its power costs other cells.

    Their rates are convex in its power, so with a toll of 1 and `balance` the sum rate never falls.
    """
    direct, cross, disturbance = cells.direct, cells.cross, cells.disturbance
    price, floor, change, sent = cells.price, cells.floor, cells.change, cells.sent
    users, subcarriers = power.shape
    price.fill(0.0)
    for u in range(users):
        if cells.serving[u] == b:
            for n in range(subcarriers):
                floor[u, n] = disturbance[u, n] / max(direct[u, n], 1e-100)
        else:
            weight = toll * cells.shares[u]
            for n in range(subcarriers):
                signal, heard = direct[u, n] * power[u, n], disturbance[u, n]
                price[n] += weight * cross[b, u, n] * signal / (heard * (heard + signal))
    if balance:
        _balance(cells, b)
    multiplier = cells.multiplier[b]
    for n in range(subcarriers):
        change[n] = -sent[b, n]
    for u in range(users):
        share = cells.shares[u]
        if cells.serving[u] == b and share > 0.0:
            for n in range(subcarriers):
                wanted = max(1.0 / (multiplier + price[n]) - floor[u, n], 0.0)
                power[u, n] = min(wanted, 1.0 / share)
                change[n] += share * power[u, n]
    for n in range(subcarriers):
        sent[b, n] += change[n]
    for u in range(users):
        for n in range(subcarriers):
            disturbance[u, n] = max(disturbance[u, n] + cross[b, u, n] * change[n], 1.0)


@_kernel
def _climb(cells: _Cells, power: FloatArray, worth: FloatArray, tolerance: float) -> float:
    """Let the stations respond in turn until the sum rate settles, and return it."""
    stations = len(cells.multiplier)
    _listen(cells, power)
    rate = 0.0
    for _ in range(200):
        for turn in range(3 * stations):
            _respond(cells, power, turn % stations, 1.0, np.True_)
        before, rate = rate, _measure(cells, power, worth)
        if not rate > before * (1.0 + tolerance):
            break
    return rate


@_kernel
def _copy(source: FloatArray, target: FloatArray, chosen: FloatArray, above: float) -> None:
    """Copy the subcarriers on which `chosen` exceeds `above`."""
    for u in range(source.shape[0]):
        for n in range(source.shape[1]):
            if chosen[n] > above:
                target[u, n] = source[u, n]


@_kernel
def _propose(cells: _Cells, power: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the best powers found for each subcarrier at today's multipliers, and their gains."""
    stations, _, subcarriers = cells.cross.shape
    proposal = power.copy()
    worth, found = np.empty(subcarriers), np.empty(subcarriers)
    gain, step = np.zeros(subcarriers), np.empty(subcarriers)
    _measure(cells, power, worth)
    for jump in range(2 * stations):
        b, switch_on = jump % stations, jump >= stations
        trial = proposal.copy()
        for u in range(len(trial)):
            if cells.serving[u] == b:
                trial[u].fill(0.0)
        _listen(cells, trial)
        if switch_on:
            _respond(cells, trial, b, 0.0, np.False_)
        for turn in range(1, 2 * stations + 1):
            _respond(cells, trial, (b + turn) % stations, 1.0, np.False_)
        _measure(cells, trial, found)
        for n in range(subcarriers):
            step[n] = found[n] - worth[n] - gain[n]
            gain[n] += max(step[n], 0.0)
        _copy(trial, proposal, step, 0.0)
    return proposal, gain


@_kernel
def _search(cells: _Cells, start: FloatArray) -> None:
    """Improve `start` in place."""
    worth = np.empty(start.shape[1])
    initial = _measure(cells, start, worth)
    power = start.copy()
    rate = _climb(cells, power, worth, _ROUGH)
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
            reached = _climb(cells, trial, worth, _ROUGH)
            if reached > rate * (1.0 + _ROUGH):
                power, rate = trial, reached
                break
        if rate == before:
            break
    rate = _climb(cells, power, worth, _FINE)
    spent = 1.0  # at very low SNR, rounding can leave a budget overspent
    for b in range(len(cells.sent)):
        spent = max(spent, cells.sent[b].sum())
    if rate > initial * spent:
        _copy(power, start, worth, -np.inf)


@_kernel
def _search_batch(
    direct: FloatArray,
    cross: FloatArray,
    shares: FloatArray,
    serving: NDArray[np.int64],
    fraction: FloatArray,
) -> None:
    samples, stations, users, subcarriers = cross.shape
    for s in range(samples):
        cells = _Cells(
            direct[s],
            cross[s],
            shares[s],
            serving[s],
            np.full(stations, _FREE),
            np.empty((stations, subcarriers)),
            np.empty((users, subcarriers)),
            np.empty((users, subcarriers)),
            np.empty(subcarriers),
            np.empty(subcarriers),
        )
        _search(cells, fraction[s])
