"""Paper 1's dense network for one OFDM link (section V-B)."""

from typing import Any

import keras
import numpy as np

from rrmzoo.models import parts
from rrmzoo.models.allocation_model import AllocationModel, Batch
from solvers.arrays import Tensor
from solvers.problems import SingleLink


@keras.saving.register_keras_serializable("rrmzoo")
class PowerDNN(AllocationModel):
    """Dense ReLU layers from N gains to N powers. Untrained, it gives equal power.

    Args:
        depth: Hidden layers.
        width: Nodes in each of them.
        scale: The input: "log" for ln(1 + SNR), or "linear" for the paper's normalised gains,
            here over the sample's mean.
        head: The output: the paper's "leaky_relu", in units of an equal share, which can miss
            the budget; or "softmax", which spends exactly the budget.
    """

    PROBLEM = SingleLink

    def __init__(
        self,
        subcarriers: int = 32,
        depth: int = 5,
        width: int = 300,
        scale: str = "log",
        head: str = "leaky_relu",
        **kwargs: Any,
    ) -> None:
        parts.check_counts(subcarriers=subcarriers, depth=depth, width=width)
        super().__init__(sizes=(subcarriers,), **kwargs)
        self.scale = parts.checked_choice("scale", scale, parts.SCALES)
        self.head = parts.checked_choice("head", head, parts.BAND_HEADS)
        self.stack = parts.DenseStack([width] * depth, subcarriers)
        self.build()

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        return parts.band_fractions(self.stack(parts.scaled_spectrum(x, self.scale)), self.head)

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        return parts.shifted(rng, batch)
