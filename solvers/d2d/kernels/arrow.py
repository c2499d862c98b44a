"""Symmetric linear systems with blocks on the diagonal and a dense border."""

from solvers.arrays import FloatArray
from solvers.support.compiling import kernel


@kernel
def solve_arrow(
    blocks: FloatArray, border: FloatArray, step: FloatArray, pivot: FloatArray, scaled: FloatArray
) -> int:
    """Factor the matrix as L·D·Lᵀ and solve for `step`, both in place.

    Args:
        blocks: The lower triangles of the blocks on the diagonal, shape (M, n, n).
        border: The last rows, shape (r, M·n + r).
        pivot: Work space as long as `step`, like `scaled`.

    Returns:
        How many eigenvalues are negative.
    """
    channels, size, _ = blocks.shape
    inner, negative = channels * size, 0
    for m in range(channels):
        at = m * size
        for i in range(size):
            for j in range(i + 1):
                entry = blocks[m, i, j]
                for t in range(j):
                    entry -= scaled[t] * blocks[m, j, t]
                if j < i:
                    scaled[j] = entry
                    blocks[m, i, j] = entry * pivot[at + j]
                    step[at + i] -= blocks[m, i, j] * step[at + j]
                else:
                    pivot[at + i] = 1.0 / entry
                    negative += entry < 0.0
    for i in range(len(border)):
        for m in range(channels):
            at = m * size
            for j in range(size):
                entry = border[i, at + j]
                for t in range(j):
                    entry -= scaled[at + t] * blocks[m, j, t]
                scaled[at + j] = entry
                border[i, at + j] = entry * pivot[at + j]
        for j in range(i + 1):
            entry = border[i, inner + j]
            for t in range(inner + j):
                entry -= scaled[t] * border[j, t]
            if j < i:
                scaled[inner + j] = entry
                border[i, inner + j] = entry * pivot[inner + j]
            else:
                pivot[inner + i] = 1.0 / entry
                negative += entry < 0.0
        carried = 0.0
        for t in range(inner + i):
            carried += border[i, t] * step[t]
        step[inner + i] -= carried
    for t in range(len(step)):
        step[t] *= pivot[t]
    for i in range(len(border) - 1, -1, -1):
        known = step[inner + i]
        for t in range(inner + i):
            step[t] -= border[i, t] * known
    for m in range(channels):
        for i in range(size - 1, 0, -1):
            for t in range(i):
                step[m * size + t] -= blocks[m, i, t] * step[m * size + i]
    return negative
