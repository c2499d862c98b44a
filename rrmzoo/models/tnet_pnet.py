"""The second paper's network for D2D pairs."""

from typing import Any, ClassVar

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.parts.blocks import logistic, top_rows
from rrmzoo.models.parts.minimum_rates import (
    ROUNDS,
    TRAINING_ROUNDS,
    meet_minimum_rates,
    penalised_score,
)
from solvers.arrays import Tensor
from solvers.problems import D2D
from solvers.problems.d2d import OBJECTIVES
from solvers.scope import Scope
from solvers.support.options import check_counts, checked_choice

_DIRECT_DB, _CROSS_DB, _LEAK_DB, _SPREAD_DB = 22.0, 0.0, -8.0, 15.0
"""Roughly the means of the inputs in the `underlay` scenario, and their standard deviation."""


def _standardised(ratio: Tensor, mean_db: Tensor) -> Tensor:
    return (ops.clip(4.343 * ops.log(ratio + 1e-9) - mean_db, -60.0, 60.0)) / _SPREAD_DB


def _stack(layers: int, width: int, outputs: int, name: str) -> keras.Sequential:
    hidden = [keras.layers.Dense(width, "relu") for _ in range(layers)]
    return keras.Sequential([*hidden, keras.layers.Dense(outputs)], name=name)


@keras.saving.register_keras_serializable("rrmzoo")
class TnetPnet(AllocationModel):
    """Two dense networks on standardised gains in dB (the second paper, section III-B).

    Tnet ends in a sigmoid, which gives each pair's share of its budget; Pnet ends in a softmax for
    each pair, which splits that among the channels. `raw` is their product. `model(x)` also
    scales the pairs to their minimum rates.

    Args:
        layers: Hidden layers in each of the two networks.
        width: Nodes in a hidden layer.
        objective: The one objective that the weights serve. Without it, none is refused.
        ordered: Sort the pairs and the channels by strength first, so that their order is
            irrelevant and there is less to learn.
    """

    PROBLEM = D2D
    OBJECTIVES = OBJECTIVES
    ABLATIONS: ClassVar = {"without repair": {"repair_rounds": 0}}
    repair_rounds = ROUNDS

    def __init__(
        self,
        pairs: int = 2,
        channels: int = 2,
        layers: int = 4,
        width: int = 100,
        objective: str | None = None,
        ordered: bool = False,
        **kwargs: Any,
    ) -> None:
        check_counts(pairs=pairs, channels=channels, layers=layers, width=width)
        if objective is not None:
            checked_choice("objective", objective, OBJECTIVES)
        super().__init__(sizes=(1 + pairs, 1 + pairs, channels), **kwargs)
        self.pairs, self.channels = pairs, channels
        self.objective, self.ordered = objective, ordered
        self.tnet = _stack(layers, width, pairs, "tnet")
        self.pnet = _stack(layers, width, pairs * channels, "pnet")
        self.build()

    @property
    def trainable_scope(self) -> Scope:
        return Scope(D2D, (self.objective,) if self.objective else OBJECTIVES, (), self.sizes)

    def _networks(self, snr: Tensor, leak: Tensor) -> Tensor:
        gains = ops.concatenate([snr, ops.expand_dims(leak, 2)], axis=2)
        inputs = ops.reshape(gains, (-1, self.pairs * (self.pairs + 1) * self.channels))
        split = ops.reshape(self.pnet(inputs), (-1, self.pairs, self.channels))
        total = logistic(ops.maximum(self.tnet(inputs), -40.0))
        return ops.expand_dims(total, -1) * ops.softmax(split)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form = self.form(x)
        own = ops.expand_dims(ops.eye(self.pairs), -1)
        snr = _standardised(form.snr, _CROSS_DB + own * (_DIRECT_DB - _CROSS_DB))
        leak = _standardised(form.leak, _LEAK_DB)
        if not self.ordered:
            return self._networks(snr, leak)
        # The weakest pair comes first, and the channels follow its preference.
        strength = ops.sum(snr * own, axis=2) - ops.relu(leak + _LEAK_DB / _SPREAD_DB)
        pairs = top_rows(-ops.max(strength, axis=2), self.pairs)
        channels = top_rows(ops.matmul(pairs, strength)[:, 0], self.channels)
        snr = ops.einsum("sak,skjm->sajm", pairs, snr)
        snr = ops.einsum("sbj,sajm->sabm", pairs, snr)
        snr = ops.einsum("snm,sabm->sabn", channels, snr)
        leak = ops.matmul(ops.matmul(pairs, leak), ops.transpose(channels, (0, 2, 1)))
        unsorted = ops.matmul(self._networks(snr, leak), channels)
        return ops.matmul(ops.transpose(pairs, (0, 2, 1)), unsorted)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return meet_minimum_rates(self.form(x), self.propose(x, training), self.repair_rounds)

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Return minus the log of the objective, with a penalty for rates that stay short."""
        proposed = self.propose(x, training=True)
        fraction = meet_minimum_rates(self.form(x), proposed, TRAINING_ROUNDS)
        return -penalised_score(actual, actual.project(fraction))

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Return the error of the log powers, since the useful ones span many decades.

        Power far below a label's strongest channel counts as none.
        """
        floor = 3e-3 * ops.max(labels, axis=-1, keepdims=True) + 1e-9
        error = ops.log((self.raw(x, training=True) + floor) / (labels + floor))
        return ops.mean(ops.sqrt(ops.square(error) + 0.1), axis=(1, 2))
