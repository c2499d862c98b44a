"""The learned part of the size-free networks.

Each of them refines its allocations over a few rounds. A round reads physical features of the
current powers, exchanges messages, and steps each power's logarithm.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import keras
from keras import ops

from solvers.arrays import Tensor
from solvers.errors import InputError

Table: TypeAlias = Mapping[str, Tensor] | Sequence[Tensor]
"""Arrays, best by name. Their order is that of the rows of a round's weights, so it is fixed."""


def _entries(table: Table) -> Iterable[Tensor]:
    return table.values() if isinstance(table, Mapping) else table


class Reading(NamedTuple):
    """What the physics says about the current powers. Each array has one value a node.

    Attributes:
        positive: Features that enter as 0.2·ln(value), so about 20 dB to a unit.
        signed: Features that enter as tanh(value).
        messages: Gathers, for each node, what the other nodes send.
        moves: Steps that the physics suggests, in the order of the round's `prior`.
        plain: Features that need no scaling.
    """

    positive: Table
    signed: Table
    messages: Callable[[Tensor], list[Tensor]]
    moves: Table
    plain: Table = ()


class Nodes:
    """Converts between arrays shaped as `like`, one value a node, and a dense layer's matrices."""

    def __init__(self, like: Tensor) -> None:
        self.shape = ops.shape(like)

    @staticmethod
    def stacked(arrays: Table) -> Tensor:
        """Return (arrays, nodes). Stacking along the last axis would copy value by value."""
        return ops.reshape(ops.stack([*_entries(arrays)]), (len(arrays), -1))

    @staticmethod
    def rows(vectors: Tensor) -> Tensor:
        """Turn (..., width) into (nodes, width)."""
        return ops.reshape(vectors, (-1, vectors.shape[-1]))

    def shaped(self, rows: Tensor) -> Tensor:
        """Undo `rows`."""
        return ops.reshape(rows, (*self.shape, rows.shape[-1]))


class Round(keras.layers.Layer):
    """One round of message passing, with the same weights at every node.

    With state h, features f and moves m, and a node's messages gathered by the physics:
    e = relu(W₁·[h, f]), h ← h + relu(W₂·[e, messages(e)]), and the step is (W₃·h)·m.

    Args:
        width: The length of a node's state, whose quarters are its messages.
        prior: The untrained coefficient of each move, so that training starts from a working
            algorithm.
    """

    def __init__(self, width: int, prior: Table, **kwargs: Any) -> None:
        if width % 4:
            raise InputError(f"width must be a multiple of 4, not {width}.")
        super().__init__(**kwargs)
        self.encode = keras.layers.Dense(width, "relu")
        self.mix = keras.layers.Dense(width, "relu")
        self.steer = keras.layers.Dense(
            len(prior),
            kernel_initializer="zeros",
            bias_initializer=lambda shape, dtype: ops.convert_to_tensor([*_entries(prior)], dtype),
        )
        self.built = True

    def advance(self, nodes: Nodes, state: Tensor, reading: Reading) -> tuple[Tensor, Tensor]:
        """Return the new state (nodes, width), and each node's step: a learned blend of moves."""
        levels = 0.2 * ops.log(nodes.stacked(reading.positive) + 1e-9)
        features = [levels, ops.tanh(nodes.stacked(reading.signed))]
        features += [nodes.stacked(reading.plain)] if reading.plain else []
        features = ops.transpose(ops.concatenate(features, axis=0))
        encoded = self.encode(ops.concatenate([state, features], axis=-1))
        heard = map(nodes.rows, reading.messages(nodes.shaped(encoded)))
        state = state + self.mix(ops.concatenate([encoded, *heard], axis=-1))
        steps = ops.transpose(self.steer(state)) * nodes.stacked(reading.moves)
        return state, ops.reshape(ops.sum(steps, axis=0), nodes.shape)
