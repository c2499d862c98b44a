"""Paper 1's dense network for one OFDM link (section V-B)."""

from typing import Any

import keras
import numpy as np

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.models.parts import dense
from solvers.arrays import Tensor
from solvers.problems import SingleLink
from solvers.support.options import check_counts, checked_choice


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
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        subcarriers: int = 32,
        depth: int = 5,
        width: int = 300,
        scale: str = "log",
        head: str = "leaky_relu",
        **kwargs: Any,
    ) -> None:
        check_counts(subcarriers=subcarriers, depth=depth, width=width)
        super().__init__(sizes=(subcarriers,), **kwargs)
        self.scale = checked_choice("scale", scale, dense.SCALES)
        self.head = checked_choice("head", head, dense.BAND_HEADS)
        self.stack = dense.DenseStack([width] * depth, subcarriers)
        self.build()

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        return dense.band_fractions(self.stack(dense.scaled_spectrum(x, self.scale)), self.head)

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        return dense.shifted(rng, batch)
