"""Building blocks of the size-free networks.

Each of them refines several candidate allocations over a few rounds and keeps the best. A round
reads physical features of the current powers, exchanges messages, and steps each power's logarithm.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import FLOOR
from solvers.arrays import Tensor, indicator, positions
from solvers.errors import InputError

TURNED_DOWN = 1e-3
"""The share of its power that a transmitter keeps in a trial of switching off.

At zero, float32 would have to cancel a strong interferer exactly.
"""
TIE_MARGIN = 1e-4
"""By how much, relatively, a candidate must beat the one before it.

Without it, rounding would choose among candidates of equal merit, and differently in an export.
"""


def log_features(positives: Sequence[Tensor]) -> Tensor:
    """Stack equally shaped arrays along a new last axis, on a log scale of 20 dB a unit or so."""
    return 0.2 * ops.log(ops.stack(positives, axis=-1) + 1e-9)


def logistic(logit: Tensor) -> Tensor:
    """Return the sigmoid. ONNX Runtime's own is off by 1e-7, which is all of a faint power."""
    return 1.0 / (1.0 + ops.exp(-logit))


def at_each_node(layer: keras.layers.Dense, inputs: Tensor) -> Tensor:
    """Apply a dense layer along the last axis, in a third of the operations that Keras takes."""
    flat = layer(ops.reshape(inputs, (-1, inputs.shape[-1])))
    return ops.reshape(flat, (*ops.shape(inputs)[:-1], layer.units))


def top_rows(scores: Tensor, count: int) -> Tensor:
    """Return one-hot rows (S, count, K) for the highest `scores` (S, K); zeros past the Kth."""
    padded = ops.pad(scores, ((0, 0), (0, count)), constant_values=-1e30)
    chosen = ops.cast(ops.top_k(padded, count)[1], "float32")
    options = ops.expand_dims(positions(ops, scores), 1)
    return indicator(ops, ops.expand_dims(chosen, -1), options)


def keep_best(candidates: Tensor, scores: Tensor) -> Tensor:
    """Return the candidate (S, C, ...) with the highest log-scale score (S, C)."""
    chosen = top_rows(scores - TIE_MARGIN * positions(ops, scores), 1)[:, 0]
    for _ in candidates.shape[2:]:
        chosen = ops.expand_dims(chosen, -1)
    return ops.sum(chosen * candidates, axis=1)


def log_score(value: Tensor) -> Tensor:
    """Return the logarithm of an objective that may be zero."""
    return ops.log(value + FLOOR)


def best_of_loss(scores: Tensor, temperature: Tensor, ranking: Tensor = None) -> Tensor:
    """Return minus a soft maximum of the candidates' scores (S, C).

    A high temperature trains every candidate; a low one lets each specialise. `ranking` is what
    the network chooses by, where that is not `scores`.
    """
    ranking = scores if ranking is None else ranking
    weights = ops.stop_gradient(ops.softmax(ranking / temperature, axis=-1))
    return -ops.sum(weights * scores, axis=-1)


def rate_change(signal: Tensor, disturbance: Tensor, added: Tensor) -> Tensor:
    """Return the nats that a receiver gains if `added` joins its disturbance.

    `added` may have further axes than the others, given as axes of length 1 in those.
    """
    spared = disturbance / (disturbance + signal)
    return ops.log(spared + signal * spared / (disturbance + added))


def take_turns(
    up: Tensor, down: Tensor, rivals: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """Return how far each node should switch on and off, from 0 to 1, and the contest it is in.

    `up` and `down` are what each would gain by switching alone. Nodes in conflict must not all
    switch at once, so the one with the most to gain goes first.
    """
    urge_up, urge_down = (ops.square(ops.square(ops.relu(gain))) for gain in (up, down))
    urge = urge_up + urge_down
    contest = rivals(urge) + urge + 1e-7
    return urge_up / contest, urge_down / contest, contest


class Round(keras.layers.Layer):
    """One round of message passing, with the same weights at every node.

    Args:
        width: The length of a node's state, whose quarters are its messages.
        prior: The untrained coefficient of each move, so that training starts from a working
            algorithm.
    """

    def __init__(self, width: int, prior: Sequence[float], **kwargs: Any) -> None:
        if width % 4:
            raise InputError(f"width must be a multiple of 4, not {width}.")
        super().__init__(**kwargs)
        self.encode = keras.layers.Dense(width, "relu")
        self.mix = keras.layers.Dense(width, "relu")
        self.steer = keras.layers.Dense(
            len(prior),
            kernel_initializer="zeros",
            bias_initializer=lambda shape, dtype: ops.convert_to_tensor(list(prior), dtype),
        )
        self.built = True

    def advance(
        self,
        state: Tensor,
        features: Sequence[Tensor],
        messages: Callable[[Tensor], list[Tensor]],
        moves: Sequence[Tensor],
    ) -> tuple[Tensor, Tensor]:
        """Return the nodes' new state, and each node's step: a learned blend of `moves`.

        Args:
            state: Shape (..., width).
            features: Arrays of shape (..., any).
            messages: Gathers, for each node, what the other nodes send.
            moves: Steps that the physics suggests, each of shape (...).
        """
        encoded = at_each_node(self.encode, ops.concatenate([state, *features], axis=-1))
        gathered = ops.concatenate([encoded, *messages(encoded)], axis=-1)
        state = state + at_each_node(self.mix, gathered)
        return state, ops.sum(at_each_node(self.steer, state) * ops.stack(moves, axis=-1), axis=-1)
