"""Joint scheduling and power control as an engineer would write it in NumPy."""

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray

ROUNDS = 25
BISECTIONS = 30


def priced_rounds(
    snr: FloatArray, serving: NDArray, weights: FloatArray, max_rate: FloatArray
) -> FloatArray:
    """Return fractions of the budget (U, N) for one slot's SNRs (U, B, N).

    Each round gives every subcarrier to the highest weighted, capped rate; water-fills each
    station against the price of the interference it causes, never above the cap; and moves
    halfway there. The best round is kept.
    """
    users, stations, subcarriers = snr.shape
    member = serving[:, np.newaxis] == np.arange(stations)
    direct, cross = snr[np.arange(users), serving], snr * ~member[..., np.newaxis]
    cap, columns = 2.0**max_rate - 1, np.arange(subcarriers)
    occupied = member.any(axis=0)[:, np.newaxis]
    power = occupied * np.full(subcarriers, 1 / subcarriers)
    best, answer = -1.0, np.zeros((users, subcarriers))
    for _ in range(ROUNDS):
        disturbance = 1 + np.einsum("ubn,bn->un", cross, power)
        sinr = np.minimum(direct * power[serving] / disturbance, cap[:, np.newaxis])
        rate = weights[:, np.newaxis] * np.log1p(sinr)
        chosen = np.where(member[..., np.newaxis], rate[:, np.newaxis], -1).argmax(axis=0)
        weight = weights[chosen] * occupied
        if (value := (rate[chosen, columns] * occupied).sum()) > best:
            best, answer = value, power[serving] * (chosen[serving] == np.arange(users)[:, None])
        heard, sinr = disturbance[chosen, columns], sinr[chosen, columns]
        price = np.einsum(
            "cnb,cn->bn", cross[chosen, :, columns], weight * sinr / (1 + sinr) / heard
        )
        floor = heard / np.maximum(direct[chosen, columns], 1e-30)
        most = floor * cap[chosen]
        low, high = np.full((stations, 1), 1e-12), np.full((stations, 1), weights.sum() * 1e3)
        for _ in range(BISECTIONS):
            middle = np.sqrt(low * high)
            over = np.clip(weight / (middle + price) - floor, 0, most).sum(1, keepdims=True) > 1
            low, high = np.where(over, middle, low), np.where(over, high, middle)
        power = 0.5 * (power + np.clip(weight / (high + price) - floor, 0, most))
    return answer
