"""What `InterferenceNet` takes the channel to be, given what was measured."""

from typing import Any

import keras
from keras import ops

from solvers.arrays import Tensor, identity
from solvers.problems.interference import InterferenceForm

_MISFIT_IGNORED = 1e-3


def _applied(layer: keras.layers.Dense, features: Tensor, like: Tensor) -> Tensor:
    """Apply a linear layer along the first axis, which keeps whole rows of gains together."""
    flat = ops.matmul(ops.transpose(layer.kernel), ops.reshape(features, (features.shape[0], -1)))
    flat = flat + ops.expand_dims(layer.bias, -1) if layer.use_bias else flat
    return ops.reshape(flat, (layer.units, *ops.shape(like)))


class Belief(keras.layers.Layer):
    """Corrects each SNR from its level, the reverse link's, and those around its two ends.

    It is the identity until training shows that other channels than the measured ones score the
    allocations. It then learns to predict those rates, so that both the refinement and the choice
    among candidates stop trusting stale or noisy gains.
    """

    def __init__(self, width: int = 8, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.of_link = keras.layers.Dense(2 * width)
        self.of_gain = keras.layers.Dense(width, use_bias=False)
        self.correction = keras.layers.Dense(1, kernel_initializer="zeros")
        self.of_link.build((None, 3))
        self.of_gain.build((None, 3))
        self.correction.build((None, width))
        self.built = True

    def believed(self, form: InterferenceForm) -> tuple[InterferenceForm, Tensor]:
        """Return the form with each SNR times a learned exp(c), and the doubt: mean c², (S, 1)."""
        level = 0.2 * ops.log(form.snr + 1e-2)
        own = level * identity(ops, form.weights)
        per_link = {
            "own level": ops.sum(own, axis=2),
            "mean level heard": ops.mean(level, axis=2),
            "mean level caused": ops.mean(level, axis=1),
        }
        per_gain = {"level": level, "reverse level": ops.transpose(level, (0, 2, 1)), "own": own}
        ends = _applied(self.of_link, ops.stack([*per_link.values()]), form.weights)
        receiver, transmitter = ops.split(ends, 2, axis=0)
        hidden = _applied(self.of_gain, ops.stack([*per_gain.values()]), level)
        hidden = ops.relu(hidden + ops.expand_dims(receiver, 3) + ops.expand_dims(transmitter, 2))
        correction = ops.squeeze(_applied(self.correction, hidden, level), 0)
        correction = ops.clip(8.0 * correction, -10.0, 10.0)
        doubt = ops.expand_dims(ops.mean(ops.square(correction), axis=(1, 2)), -1)
        return InterferenceForm(ops, form.snr * ops.exp(correction), form.weights), doubt

    @staticmethod
    def misfit(believed_rates: Tensor, actual_rates: Tensor) -> Tensor:
        """Return each sample's squared error in the rates (S, C, K), relative to their size.

        Errors as small as rounding count as none, so exact channels leave the identity alone.
        """
        error = ops.relu(ops.abs(believed_rates - actual_rates) - _MISFIT_IGNORED)
        size = ops.mean(ops.sum(ops.square(actual_rates), axis=-1)) + 1e-6
        return ops.mean(ops.sum(ops.square(error), axis=-1), axis=-1) / size
