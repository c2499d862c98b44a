"""Exact water-filling, without a sort."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.support.compiling import allocating_kernel, compiler


@compiler(fastmath={"reassoc"})
def _wet(depth: FloatArray, sample: int, user: int, level: float) -> tuple[int, float]:
    """Return how many of a user's floors lie below `level`, and their sum."""
    count, total = 0, 0.0
    for n in range(depth.shape[2]):
        floor = depth[sample, user, n]
        count += floor < level
        total += floor if floor < level else 0.0
    return count, total


@allocating_kernel
def fill(snr: FloatArray, airtime: FloatArray) -> FloatArray:
    """Fill `snr` (S, U, N) at each station, whose users have the time shares `airtime` (S, U, B).

    Floors are measured from the lowest one, so that nothing cancels at low SNR. The level starts
    too high and falls to the one that spends the budget on the floors still under water; when no
    more fall dry it is exact (Michelot, 1986).
    """
    samples, users, subcarriers = snr.shape
    out = np.zeros(snr.shape)
    bits = snr.view(np.int64)  # ordered as the floats are, and their maximum vectorises
    peak_bits = np.zeros(1, np.int64)
    peak_value = peak_bits.view(np.float64)
    for s in range(samples):
        for b in range(airtime.shape[2]):
            top, level = 0, 0.0
            for u in range(users):
                if airtime[s, u, b] > 0.0:
                    level = max(level, 2.0 / airtime[s, u, b])
                    for n in range(subcarriers):
                        top = max(top, bits[s, u, n])
            if top == 0:
                continue
            peak_bits[0] = top
            peak = peak_value[0]
            inverse = min(1.0 / peak, 1e300)
            for u in range(users):
                if airtime[s, u, b] > 0.0:
                    for n in range(subcarriers):
                        out[s, u, n] = (peak - snr[s, u, n]) * inverse / abs(snr[s, u, n])
            while True:
                width, volume = 0.0, 1.0
                for u in range(users):
                    if airtime[s, u, b] > 0.0:
                        count, total = _wet(out, s, u, level)
                        width += airtime[s, u, b] * count
                        volume += airtime[s, u, b] * total
                if not volume / width < level:
                    break
                level = volume / width
            for u in range(users):
                if airtime[s, u, b] > 0.0:
                    for n in range(subcarriers):
                        out[s, u, n] = max(level - out[s, u, n], 0.0)
    return out
