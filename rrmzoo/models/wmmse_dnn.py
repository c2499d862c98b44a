"""Paper 1's dense network for interfering links (section V-C2 a)."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.models.parts import dense
from rrmzoo.models.parts.blocks import top_rows
from solvers.arrays import Tensor, identity
from solvers.problems import Interference
from solvers.support.options import check_counts, checked_choice

_ENTROPY = 0.03
_SOFT_LOGIT = 1e-5


@keras.saving.register_keras_serializable("rrmzoo")
class WmmseDNN(AllocationModel):
    """Dense ReLU layers from K × K gains to K powers. Untrained, it gives half power.

    Args:
        widths: The nodes of each hidden layer.
        scale: The input: "log" for ln(1 + SNR), with each link's own entry times its weight, or
            "linear" for the paper's normalised gains, here over the sample's mean.
        head: The output: the paper's "leaky_relu", or "sigmoid".
        sort: Present the links strongest first, which makes their given order irrelevant.
    """

    PROBLEM = Interference
    OBJECTIVES = ("rate",)
    KEYWORDS = ()
    FINETUNE_RATE = 2e-3

    def __init__(
        self,
        links: int = 10,
        widths: Sequence[int] = (200, 80, 50),
        scale: str = "log",
        head: str = "leaky_relu",
        sort: bool = False,
        **kwargs: Any,
    ) -> None:
        check_counts(links=links, widths=min(widths, default=0))
        super().__init__(sizes=(links, links), **kwargs)
        self.scale = checked_choice("scale", scale, dense.SCALES)
        self.head = checked_choice("head", head, ("leaky_relu", "sigmoid"))
        self.sort = sort
        self.stack = dense.DenseStack(widths, links)
        self.build()

    def _output(self, x: Tensor) -> Tensor:
        """Return the last layer's values before the head, in the links' given order."""
        form, links = self.form(x), x.shape[1]
        weights = dense.over_mean(form.weights, (-1,))
        alone = weights * ops.log1p(form.direct)
        if self.scale == "linear":
            level = dense.over_mean(form.snr, (1, 2))
        else:
            emphasis = 1.0 + identity(ops, weights) * ops.expand_dims(weights - 1.0, -1)
            level = emphasis * ops.log(1.0 + form.snr)
            # At high SNR only ratios of logarithms matter, so strong channels keep the same range.
            reach = ops.maximum(ops.mean(alone, axis=-1, keepdims=True), 1.0)
            level = 2.0 * level / ops.expand_dims(reach, -1) - 1.0
        if not self.sort:
            return self.stack(ops.reshape(level, (-1, links * links)))
        order = top_rows(alone, links)
        level = ops.matmul(ops.matmul(order, level), ops.transpose(order, (0, 2, 1)))
        output = self.stack(ops.reshape(level, (-1, links * links)))
        return ops.sum(order * ops.expand_dims(output, -1), axis=1)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        output = self._output(x)
        return ops.sigmoid(output) if self.head == "sigmoid" else dense.leaky(0.5 + output)

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """With the sigmoid head, add a fading entropy bonus, so that no link is settled early."""
        if self.head != "sigmoid":
            return super().objective_loss(x, actual, progress)
        logit = self._output(x)
        power = ops.sigmoid(logit)
        entropy = ops.sum(ops.softplus(logit) - power * logit, axis=-1)
        rate = dense.over_batch_mean(actual.sum_rate(power))
        bonus = _ENTROPY * (1.0 - progress) * entropy
        return _SOFT_LOGIT * ops.mean(ops.square(logit), axis=-1) - rate - bonus

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        """Reorder the links; without labels, also deal half the samples new direct gains.

        Those come from other links of the batch, so a few thousand samples are not memorised.
        """
        samples, links, columns = batch["x"].shape
        if not self.sort:
            order = rng.permutation(links)
            batch = {
                name: array[:, order]
                if name == "labels"
                else array[:, order][..., np.r_[order, links:columns]]
                for name, array in batch.items()
            }
        if "labels" in batch:
            return batch
        dealt, own = rng.permutation(samples // 2 * links).reshape(-1, links), np.arange(links)
        batch = {name: array.copy() for name, array in batch.items()}
        for array in batch.values():
            array[: len(dealt), own, own] = array[:, own, own].take(dealt)
        return batch
