"""Array types, and the few helpers that formulas need beyond a NumPy-like namespace."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
BoolArray: TypeAlias = NDArray[np.bool_]
Namespace: TypeAlias = Any
"""`numpy` or `keras.ops`."""
Tensor: TypeAlias = Any
"""An array of a `Namespace`."""

TINY = 1e-30
"""A floor for denominators that float32 can hold."""


def as_real(array: NDArray) -> NDArray:
    """Return a complex array with its real and imaginary parts on a last axis; else as it is."""
    if array.dtype.kind != "c":
        return array
    return np.ascontiguousarray(array, np.complex128).view(np.float64).reshape(*array.shape, 2)


def as_complex(parts: NDArray) -> NDArray[np.complex128]:
    """Undo `as_real`."""
    return np.ascontiguousarray(parts, np.float64).view(np.complex128)[..., 0]


def positions(xp: Namespace, row: Tensor) -> Tensor:
    """Return 0, 1, 2, ... along the last axis of `row`, whose length a graph may not know."""
    return xp.cumsum(xp.ones_like(row), axis=-1) - 1.0


def indicator(xp: Namespace, chosen: Tensor, options: Tensor) -> Tensor:
    """Return 1.0 where two whole-numbered float arrays are equal and 0.0 elsewhere."""
    return xp.maximum(1.0 - xp.abs(chosen - options), 0.0)


def identity(xp: Namespace, rows: Tensor) -> Tensor:
    """Return the (1, K, K) identity matrix for `rows` of shape (S, K)."""
    if xp is np:
        return np.eye(rows.shape[-1], dtype=rows.dtype)[np.newaxis]
    index = positions(xp, rows[:1])
    return indicator(xp, xp.expand_dims(index, -1), xp.expand_dims(index, -2))


def first_maximum(xp: Namespace, values: Tensor, axis: int) -> Tensor:
    """Return a one-hot mask of the first largest value along `axis`."""
    top = xp.where(values >= xp.max(values, axis=axis, keepdims=True), 1.0, 0.0)
    return top * indicator(xp, xp.cumsum(top, axis=axis), 1.0)
