"""The step that every link runs, with the same weights."""

from typing import Any, NamedTuple

import keras
from keras import ops

from rrmzoo.models.local_net.knowledge import LEARNED, Knowledge, Link
from rrmzoo.models.parts.blocks import logistic
from solvers.arrays import TINY, Tensor

STAGES = 3
"""Sets of weights: for before any exchange, for the first, and for all later ones."""


class Decision(NamedTuple):
    """What a step gives each link.

    Attributes:
        power: The fraction of its budget to keep if this step is the last, shape (links,).
        probe: Otherwise, the fraction to send with while the receivers measure again.
        message: What it tells its neighbours, shape (12, links).
        state: What it remembers; zeros before the first step. The first entry is ln(probe).
    """

    power: Tensor
    probe: Tensor
    message: Tensor
    state: Tensor


class StagedDense(keras.layers.Layer):
    """A dense layer from (inputs, n) to (units, n), with a set of weights for each stage."""

    def __init__(self, units: int, gain: float = 2.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.gain = units, gain

    def build(self, input_shape: tuple[int, ...]) -> None:
        spread = keras.initializers.RandomNormal(stddev=(self.gain / input_shape[0]) ** 0.5)
        self.kernel = self.add_weight((STAGES, input_shape[0], self.units), spread, name="kernel")
        self.bias = self.add_weight((STAGES, self.units), "zeros", name="bias")

    def call(self, columns: Tensor, *, stage: Tensor) -> Tensor:
        kernel, bias = (ops.convert_to_tensor(w)[stage] for w in (self.kernel, self.bias))
        return ops.matmul(ops.transpose(kernel), columns) + ops.expand_dims(bias, -1)


class LinkStep(keras.layers.Layer):
    """Turns a link's measurement and its neighbours' messages into a power and a new message.

    With state h, own features f and a neighbour's features g: e = relu(W₃·relu(W₁·g + W₂·[h, f])).
    Two more layers read h, f, and the maximum and the mean of e over the neighbours.

    Args:
        width: The length of h and of e.
    """

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.neighbour, self.context = StagedDense(width, 1.0), StagedDense(width, 1.0)
        self.edge, self.activity = StagedDense(width), StagedDense(1, 0.1)
        self.merge, self.update = StagedDense(3 * width), StagedDense(2 * width)
        self.decide = StagedDense(2 + LEARNED + width, 0.1)
        self.built = True

    def _listen(self, known: Knowledge, own: Tensor, stage: Tensor) -> list[Tensor]:
        """Return what the neighbours add up to, each part with the shape (features, links)."""
        features, present = known.of_neighbours(), ops.sign(known.link.heard + known.link.caused)
        by_link = (self.width, present.shape[0], -1)
        first = self.neighbour(ops.reshape(features, (features.shape[0], -1)), stage=stage)
        first = ops.reshape(first, by_link) + ops.expand_dims(self.context(own, stage=stage), 1)
        edges = ops.relu(self.edge(ops.reshape(ops.relu(first), (self.width, -1)), stage=stage))
        activity = logistic(2.0 * ops.reshape(self.activity(edges, stage=stage), by_link[1:]))
        edges = ops.reshape(edges, by_link) * present
        return [ops.max(edges, axis=1), ops.sum(edges, axis=1) / 8.0, known.forecast(activity)]

    def advance(
        self, stage: Tensor, link: Link, state: Tensor, disturbance: Tensor, inbox: Tensor
    ) -> Decision:
        """Run one step on each link by itself; the last two arguments are `Knowledge`'s."""
        known = Knowledge(link, ops.exp(state[0]), disturbance, inbox)
        own = ops.concatenate([state[1:], known.of_itself()])
        gathered = ops.concatenate([own, *self._listen(known, own, stage)])
        hidden = ops.relu(self.update(ops.relu(self.merge(gathered, stage=stage)), stage=stage))
        decided = self.decide(hidden, stage=stage)
        live = ops.sign(link.snr) * ops.sign(link.weight)
        power, probe = (live * logistic(ops.clip(4.0 * decided[n], -30.0, 16.0)) for n in (0, 1))
        vectors = ops.tanh(decided[2:])
        message = [ops.stack([link.snr, link.weight, link.lot, probe]), vectors[:LEARNED]]
        memory = [ops.expand_dims(ops.log(probe + TINY), 0), vectors[LEARNED:]]
        return Decision(power, probe, ops.concatenate(message), ops.concatenate(memory))
