"""Whom each link listens to: the N others with the largest INR to it or from it."""

from typing import NamedTuple

import numpy as np
from keras import ops

from solvers.arrays import Tensor, indicator, positions
from solvers.problems.interference import InterferenceForm
from solvers.problems.sparse_interference import SparseForm, batch_rows
from solvers.sparse.kernels.neighbours import strongest_neighbours

_PAST_ANY_INR = 1e30


class Neighbours(NamedTuple):
    """Each link's neighbours, strongest first; every array is (S, K, N).

    `heard` and `caused` are as in `Link`. Where both are zero, `numbers` names any link.
    """

    numbers: Tensor
    heard: Tensor
    caused: Tensor


def _picked(values: Tensor, columns: Tensor) -> Tensor:
    """Return `values` (rows, n) at `columns` (rows, m), in operations that every export has."""
    rows, length = ops.shape(values)
    first = ops.expand_dims(ops.arange(rows, dtype="int32") * length, -1)
    return ops.take(ops.reshape(values, (-1,)), columns + first, axis=0)


def _strongest(heard: Tensor, caused: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return the columns of the strongest candidates (rows, n), and both INRs there."""
    heard, caused = (ops.pad(side, ((0, 0), (0, count))) for side in (heard, caused))
    columns = ops.top_k(ops.maximum(heard, caused), count)[1]
    return columns, _picked(heard, columns), _picked(caused, columns)


def dense_neighbours(form: InterferenceForm, count: int) -> Neighbours:
    """Choose `count` neighbours from the whole matrix."""
    links = ops.shape(form.cross)[1]
    heard, caused = form.cross, ops.transpose(form.cross, (0, 2, 1))
    rows = (-1, links)
    numbers, *inrs = _strongest(ops.reshape(heard, rows), ops.reshape(caused, rows), count)
    chosen = (ops.minimum(numbers, links - 1), *inrs)
    return Neighbours(*(ops.reshape(array, (-1, links, count)) for array in chosen))


def listed_neighbours(form: SparseForm, count: int) -> Neighbours:
    """Choose `count` neighbours from NumPy's lists."""
    samples, links = form.direct.shape
    rows, *inrs = strongest_neighbours(form.cross_matrix(np.float32), count)
    chosen = ((rows % links).astype(np.float32), *inrs)
    return Neighbours(*(array.reshape(samples, links, count) for array in chosen))


def _victims(cross: Tensor, lists: Tensor, own: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the `count` receivers that hear each transmitter most, and those INRs, by sorting.

    Args:
        cross: The INRs (L, D) from the transmitters in `lists`; zero where `own` is 1.
    """
    links, entries = ops.shape(lists)[0], ops.size(lists)
    itself = ops.expand_dims(ops.arange(links, dtype="int32"), -1)
    receivers = ops.minimum(lists, 0) + itself
    inr, tx, first, rx = (ops.reshape(array, (-1,)) for array in (cross, lists, own, receivers))
    order = ops.top_k(inr + _PAST_ANY_INR * first, entries)[1]
    # top_k keeps equals in order, so each transmitter's run is its own entry and then falls.
    order = ops.take(order, ops.top_k(-ops.cast(ops.take(tx, order), "float32"), entries)[1])
    starts = ops.top_k(ops.take(first, order), links)[1]
    places = ops.expand_dims(starts, -1) + ops.arange(1, count + 1, dtype="int32")
    found = ops.take(order, ops.minimum(places, entries - 1), axis=0)
    valid = ops.logical_and(ops.equal(ops.take(tx, found, axis=0), itself), places < entries)
    return ops.take(rx, found, axis=0), ops.take(inr, found, axis=0) * ops.cast(valid, "float32")


def traced_neighbours(form: SparseForm, count: int) -> Neighbours:
    """Choose as `listed_neighbours` does, but more slowly, inside an exported graph."""
    _, links, columns = ops.shape(form.snr)
    snr, lists = (
        ops.reshape(a, (-1, columns)) for a in (form.snr, batch_rows(ops, form.neighbours))
    )
    own = indicator(ops, positions(ops, snr), 0.0)
    cross = snr * (1.0 - own)

    def heard_from(wanted: Tensor, inrs: Tensor, listed: Tensor) -> Tensor:
        return ops.sum(inrs * ops.cast(ops.equal(listed, wanted), "float32"), axis=-1)

    theirs = (ops.take(array, lists, axis=0) for array in (cross, lists))
    returned = ops.sign(cross) * heard_from(ops.expand_dims(lists[:, :1], -1), *theirs)
    victims, caused = _victims(cross, lists, own, count)
    mine = (ops.expand_dims(array, 1) for array in (cross, lists))
    unlisted = 1.0 - ops.sign(heard_from(ops.expand_dims(victims, -1), *mine))
    heard = ops.pad(cross, ((0, 0), (0, count)))
    places, *inrs = _strongest(heard, ops.concatenate([returned, unlisted * caused], -1), count)
    rows = _picked(ops.pad(ops.concatenate([lists, victims], -1), ((0, 0), (0, count))), places)
    chosen = (ops.cast(rows % links, "float32"), *inrs)
    return Neighbours(*(ops.reshape(array, (-1, links, count)) for array in chosen))
