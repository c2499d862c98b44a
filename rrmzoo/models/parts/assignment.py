"""Choosing a user for each subcarrier, and the losses that train the choice.

Every array here has shape (S, U, N).
"""

import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import FLOOR, Batch
from solvers.arrays import Tensor, first_maximum
from solvers.problems.ofdma import OFDMAForm


def chosen_users(logits: Tensor, training: bool = False) -> Tensor:
    """Return a one-hot mask of each subcarrier's user. In training, it has a softmax's gradient."""
    mask = ops.stop_gradient(first_maximum(ops, logits, axis=1))
    if not training:
        return mask
    soft = ops.softmax(logits, axis=1)
    return mask + (soft - ops.stop_gradient(soft))


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Return each sample's binary cross-entropy; a label with any power marks the right user."""
    return ops.mean(ops.softplus(logits) - ops.sign(labels) * logits, axis=(1, 2))


def choice_loss(logits: Tensor, actual: OFDMAForm) -> Tensor:
    """Return each sample's softmax cross-entropy against the strongest users, weighted by regret.

    A wrong user counts by the rate that it would lose at equal power, so near ties matter little.
    """
    rate = actual.capacity(actual.snr / ops.cast(ops.shape(logits)[-1], "float32"))
    best = ops.max(rate, axis=1, keepdims=True)
    lead = ops.sum(first_maximum(ops, actual.snr, axis=1) * logits, axis=1, keepdims=True)
    regret = (best - rate) / (ops.mean(best - rate, axis=(1, 2), keepdims=True) + FLOOR)
    return ops.mean(regret * ops.softplus(logits - lead), axis=(1, 2))


def shuffled_users(rng: np.random.Generator, batch: Batch) -> Batch:
    """Return a batch with its users in another order."""
    order = rng.permutation(batch["x"].shape[1])
    return {name: array[:, order] for name, array in batch.items()}
