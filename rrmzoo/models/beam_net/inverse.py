"""The inverse of a matrix in products alone, for the formats that have no other."""

from keras import ops

from solvers.arrays import Tensor, identity

_RUSHED_STEPS, _PLAIN_STEPS = 11, 7
_RUSH = 1.9


def iterated_inverse(matrix: Tensor) -> Tensor:
    """Invert positive definite matrices (S, N, N) whose condition number is below 10⁷.

    Each step of Newton and Schulz, X ← X·(2·I − A·X), doubles the small eigenvalues of A·X and
    squares their distance from 1. Scaling X up before the first steps nearly doubles them again.
    """
    one = identity(ops, matrix[:, 0])
    inverse = one / ops.max(ops.sum(ops.abs(matrix), axis=2, keepdims=True), axis=1, keepdims=True)
    for rush in (_RUSH,) * _RUSHED_STEPS + (1.0,) * _PLAIN_STEPS:
        inverse = rush * inverse
        inverse = ops.matmul(inverse, 2.0 * one - ops.matmul(matrix, inverse))
    return inverse
