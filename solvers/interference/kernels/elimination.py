"""Small linear systems (I − P)·Δ = b, where P ≥ 0 has a spectral radius below 1.

I − P is then an M-matrix, for which Gaussian elimination is stable without pivoting.
"""

from solvers.arrays import FloatArray
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, store

DIAGONAL = 1.0 + 1e-13
"""Keeps the matrix regular where the noise is lost in rounding."""


@kernel
def eliminate(
    cross: FloatArray, x: FloatArray, per_heard: FloatArray, sides: FloatArray, rows: FloatArray
) -> None:
    """Turn the `sides` (S, K, n) into the solutions, for P_kj = per_heard_k·cross_kj·x_j.

    Args:
        rows: Work space for a matrix and its sides, shape (K, padded K + n).
    """
    samples, links, count = sides.shape
    for s in range(samples):
        for k in range(links):
            scale = -per_heard[s, k]
            for j in range(links):
                rows[k, j] = scale * cross[s, k, j] * x[s, j]
            rows[k, k] += DIAGONAL
            for n in range(count):
                rows[k, links + n] = sides[s, k, n]
        for k in range(links):
            per_pivot = 1.0 / max(rows[k, k], 1e-16)
            for i in range(k + 1, links):
                factor = rows[i, k] * per_pivot
                for at in range((k + 1) // WIDTH * WIDTH, rows.shape[1], WIDTH):
                    store(rows, (i, at), load(rows, (i, at)) - load(rows, (k, at)) * factor)
            rows[k, k] = per_pivot
        for n in range(count):
            for k in range(links - 1, -1, -1):
                sides[s, k, n] = known = rows[k, links + n] * rows[k, k]
                for i in range(k):
                    rows[i, links + n] -= rows[i, k] * known
