"""Parts that paper 1's networks share: input scales, dense stacks and outputs."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import FLOOR, Batch
from solvers.arrays import TINY, Tensor

SCALES = ("log", "linear")
BAND_HEADS = ("leaky_relu", "softmax")
_LEAK = 0.01
_KEPT_MEAN = 0.2


def over_mean(values: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Return `values` over their mean along `axes`: the paper's normalised gains."""
    return values / ops.maximum(ops.mean(values, axis=axes, keepdims=True), TINY)


def over_batch_mean(rate: Tensor) -> Tensor:
    """Return rates (S,) in units of their mean, so that other terms weigh the same at any SNR."""
    return rate / ops.stop_gradient(ops.mean(rate) + FLOOR)


def scaled_spectrum(snr: Tensor, scale: str) -> Tensor:
    """Return a network's input for SNRs at full budget, with subcarriers on the last axis.

    The log scale is ln(1 + SNR at equal power), less most of its mean, which would otherwise
    drown the differences between subcarriers.
    """
    if scale == "linear":
        return over_mean(snr, (-1,))
    level = ops.log(1.0 + snr * (1.0 / snr.shape[-1]))
    return level - (1.0 - _KEPT_MEAN) * ops.mean(level, axis=-1, keepdims=True)


def leaky(values: Tensor) -> Tensor:
    """Return the paper's output activation, a leaky ReLU of slope 0.01."""
    return ops.leaky_relu(values, _LEAK)


def band_fractions(output: Tensor, head: str) -> Tensor:
    """Turn a last layer's values (S, N) into fractions of one budget; zeros give equal power."""
    return ops.softmax(output) if head == "softmax" else leaky(1.0 + output) / output.shape[-1]


class DenseStack(keras.layers.Layer):
    """ReLU layers and then a linear one, whose output starts near zero.

    A layer as wide as the one before it starts as the identity, so depth does not slow training.
    """

    def __init__(self, widths: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.hidden = [
            keras.layers.Dense(
                width, "relu", kernel_initializer="identity" if width == before else "he_uniform"
            )
            for before, width in zip((None, *widths), widths, strict=False)
        ]
        quiet = keras.initializers.VarianceScaling(1e-3)
        self.last = keras.layers.Dense(outputs, kernel_initializer=quiet)
        self.built = True

    def call(self, values: Tensor) -> Tensor:
        for layer in self.hidden:
            values = layer(values)
        return self.last(values)


def shifted(rng: np.random.Generator, batch: Batch) -> Batch:
    """Return a batch whose subcarriers, on the last axis, are rotated and perhaps reversed."""
    count = batch["x"].shape[-1]
    order = np.roll(np.arange(count), rng.integers(count))[:: rng.choice((1, -1))]
    return {name: array.take(order, axis=-1) for name, array in batch.items()}
