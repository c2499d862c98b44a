"""Paper 1's convolutional network for any number of OFDMA users (section V-C1 b)."""

from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import FLOOR, AllocationModel
from rrmzoo.models.parts import dense
from rrmzoo.models.parts.assignment import choice_loss, chosen_users, cross_entropy
from solvers.arrays import Tensor
from solvers.problems import OFDMA
from solvers.support.options import check_counts, checked_choice


@keras.saving.register_keras_serializable("rrmzoo")
class VariableUserCNN(AllocationModel):
    """Convolutions over the users × subcarriers grid, of any size. The paper gives no layers.

    Each convolution is followed by a maximum over users and its mean over subcarriers, which
    every cell of the grid then sees, so that no user or subcarrier is out of reach. Two output
    channels choose each subcarrier's user and, through a softmax, its power.

    Args:
        depth: Convolutions.
        width: Filters in each.
        kernel: Their extent in users and subcarriers. With one user, users' order has no effect.
        scale: The input: "log" for ln(SNR), or "linear" for the paper's normalised gains, here
            over the sample's mean.
    """

    PROBLEM = OFDMA
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        depth: int = 2,
        width: int = 16,
        kernel: tuple[int, int] = (1, 3),
        scale: str = "log",
        **kwargs: Any,
    ) -> None:
        check_counts(depth=depth, width=width, kernel=min(kernel))
        super().__init__(sizes=(None, None), **kwargs)
        self.copies = width // 4 + 1
        self.scale = checked_choice("scale", scale, dense.SCALES)
        self.convolutions = [
            keras.layers.Conv2D(
                width, kernel, padding="same", data_format="channels_last", activation="relu"
            )
            for _ in range(depth)
        ]
        self.across_users = [keras.layers.Dense(width) for _ in range(depth)]
        self.across_band = [keras.layers.Dense(width, use_bias=False) for _ in range(depth)]
        self.last = keras.layers.Dense(2)
        self.build()

    def _image(self, x: Tensor) -> Tensor:
        if self.scale == "linear":
            return ops.expand_dims(dense.over_mean(x, (1, 2)), -1)
        subcarriers = ops.sum(ops.ones_like(x[:1, :1]))
        levels = (x / subcarriers + 0.05, dense.over_mean(x, (1,)) + 0.3)
        return ops.log(ops.stack(levels, axis=-1)) * ops.convert_to_tensor([0.3, 1.0])

    def _outputs(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of the choice and of the power, each of shape (S, U, N)."""
        grid = self._image(x)
        layers = zip(self.convolutions, self.across_users, self.across_band, strict=True)
        for convolve, across_users, across_band in layers:
            grid = convolve(grid)
            top = ops.max(grid, axis=1, keepdims=True)
            context = across_users(top) + across_band(ops.mean(top, axis=2, keepdims=True))
            grid = ops.relu(grid + context)
        output = self.last(grid)
        return output[..., 0], output[..., 1]

    @staticmethod
    def _fractions(mask: Tensor, power: Tensor) -> Tensor:
        spread = ops.softmax(ops.sum(ops.stop_gradient(mask) * power, axis=1))
        return mask * ops.expand_dims(spread, 1)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        choice, power = self._outputs(x)
        return self._fractions(chosen_users(choice, training), power)

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        choice, power = self._outputs(x)
        rate = actual.sum_rate(self._fractions(chosen_users(choice), power))
        return 0.1 * choice_loss(choice, actual) - ops.log(rate + FLOOR)

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Train the choice by cross-entropy, and the power by its squared error."""
        return cross_entropy(self._outputs(x)[0], labels) + super().label_loss(x, labels)
