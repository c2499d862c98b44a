"""Paper 1's recurrent network for one OFDM link (section V-C1 c)."""

from typing import Any

import keras
import numpy as np

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.models.parts import dense
from solvers.arrays import Namespace, Tensor
from solvers.problems import SingleLink
from solvers.support.options import check_counts, checked_choice


@keras.saving.register_keras_serializable("rrmzoo")
class PowerLSTM(AllocationModel):
    """The pipeline's network B behind an LSTM layer. It takes samples in time order.

    Its input has shape (S, history + 1, N): each sample after those before it, padded with the
    first. The other arguments are those of `PowerDNN`.

    Args:
        history: How many earlier samples go with each one.
        cells: The LSTM's width, which the paper leaves open.
    """

    PROBLEM = SingleLink
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        subcarriers: int = 32,
        history: int = 10,
        cells: int = 64,
        depth: int = 3,
        width: int = 100,
        scale: str = "log",
        head: str = "leaky_relu",
        **kwargs: Any,
    ) -> None:
        check_counts(
            subcarriers=subcarriers, history=history, cells=cells, depth=depth, width=width
        )
        super().__init__(sizes=(subcarriers,), **kwargs)
        self.lookback, self.copies = history, history + 1
        self.scale = checked_choice("scale", scale, dense.SCALES)
        self.head = checked_choice("head", head, dense.BAND_HEADS)
        # Unrolled, it exports as plain operations.
        self.memory = keras.layers.LSTM(cells, unit_forget_bias=False, unroll=True)
        self.stack = dense.DenseStack([width] * depth, subcarriers)
        self.build()

    def arrange(self, xp: Namespace, packed: Tensor) -> Tensor:
        padded = xp.concatenate([packed[:1]] * self.lookback + [packed], axis=0)
        steps = range(self.lookback + 1)
        return xp.stack([padded[step : step - self.lookback or None] for step in steps], axis=1)

    def form(self, x: Tensor) -> Any:
        return super().form(x[:, -1])

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        state = self.memory(dense.scaled_spectrum(x, self.scale))
        return dense.band_fractions(self.stack(state), self.head)

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        return dense.shifted(rng, batch)
