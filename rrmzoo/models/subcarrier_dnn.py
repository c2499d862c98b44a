"""Paper 1's network A, which gives each subcarrier to a user (section V-C1)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import CEILING, AllocationModel, Batch
from rrmzoo.models.parts import dense
from rrmzoo.models.parts.assignment import choice_loss, chosen_users, cross_entropy, shuffled_users
from solvers.arrays import Tensor
from solvers.problems import OFDMA
from solvers.support.options import check_counts, checked_choice


@keras.saving.register_keras_serializable("rrmzoo")
class SubcarrierDNN(AllocationModel):
    """Dense ReLU layers from U × N gains to a sigmoid for each user and subcarrier.

    `raw` gives the sigmoids, for binary cross-entropy against zeros and ones. Alone, it allocates
    equal power to the likeliest user of each subcarrier.

    Args:
        depth: Hidden layers.
        width: Nodes in each of them.
        scale: The input: "log" for SNRs in dB about the subcarrier's mean, or "linear" for the
            paper's normalised gains, here over the sample's mean.
    """

    PROBLEM = OFDMA
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        users: int = 4,
        subcarriers: int = 32,
        depth: int = 1,
        width: int = 200,
        scale: str = "log",
        **kwargs: Any,
    ) -> None:
        check_counts(users=users, subcarriers=subcarriers, depth=depth, width=width)
        super().__init__(sizes=(users, subcarriers), **kwargs)
        self.scale = checked_choice("scale", scale, dense.SCALES)
        self.stack = dense.DenseStack([width] * depth, users * subcarriers)
        self.build()

    def logits(self, x: Tensor) -> Tensor:
        """Return each user's claim to each subcarrier, shape (S, U, N)."""
        users, subcarriers = x.shape[1:]
        if self.scale == "linear":
            level = dense.over_mean(x, (1, 2))
        else:
            level = ops.log(dense.over_mean(x, (1,)) + 0.3)
        output = self.stack(ops.reshape(level, (-1, users * subcarriers)))
        return ops.reshape(output, (-1, users, subcarriers))

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        return ops.sigmoid(self.logits(x))

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return chosen_users(self.logits(x), training) * (CEILING / x.shape[-1])

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        return choice_loss(self.logits(x), actual)

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(self.logits(x), labels)

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        return shuffled_users(rng, dense.shifted(rng, batch))
