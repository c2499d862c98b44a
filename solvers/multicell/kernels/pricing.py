"""Interference pricing on a MultiCell sample: stations water-fill in turn against their harm."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.support.compiling import kernel

FREE = 1e-60
"""The multiplier of a budget that is not used up."""


class Cells(NamedTuple):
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


@kernel
def listen(cells: Cells, power: FloatArray) -> None:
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


@kernel
def measure(cells: Cells, power: FloatArray, worth: FloatArray) -> float:
    """Return the sum rate, and set `worth` to each subcarrier's rate less the cost of its power."""
    listen(cells, power)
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


@kernel
def _balance(cells: Cells, b: int) -> None:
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
        if abs(water - target) < 1e-10 + 1e-14 * target or (water < target and multiplier <= FREE):
            break
        step = (water - target) * water / (slope * target) if slope > 0.0 else -multiplier
        multiplier = max(multiplier + step, FREE)
    cells.multiplier[b] = multiplier


@kernel
def respond(cells: Cells, power: FloatArray, b: int, toll: float, balance: bool) -> None:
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


@kernel
def climb(cells: Cells, power: FloatArray, worth: FloatArray, tolerance: float) -> float:
    """Let the stations respond in turn until the sum rate settles, and return it."""
    stations = len(cells.multiplier)
    listen(cells, power)
    rate = 0.0
    for _ in range(200):
        for turn in range(3 * stations):
            respond(cells, power, turn % stations, 1.0, np.True_)
        before, rate = rate, measure(cells, power, worth)
        if not rate > before * (1.0 + tolerance):
            break
    return rate
