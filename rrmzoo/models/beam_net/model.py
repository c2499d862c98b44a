"""The size-free network for beams."""

import functools
from typing import Any, ClassVar, Self

import keras
from keras import ops

from rrmzoo.losses import FLOOR, objective_cost, utility
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.beam_net import user_graph
from rrmzoo.models.beam_net.inverse import iterated_inverse
from rrmzoo.models.beam_net.switching import switched_if_better
from rrmzoo.models.beam_net.uplink import SILENT, Station, Uplink
from rrmzoo.models.parts.rounds import Nodes, Round
from solvers.arrays import TINY, Tensor
from solvers.problems.beamforming import Beamforming, BeamformingForm
from solvers.support.options import check_counts, checked_count

_LEAST_ERROR = 1e-3
"""The root of the least error share; at zero it would have no gradient."""
_ERROR_STEP = 3.0
"""Lets Adam, whose steps have one size for all weights, move that one weight sooner."""


def _powers(level: Tensor) -> Tensor:
    """Return uplink powers (S, U) in proportion to exp(level)."""
    return ops.softmax(level, axis=1) + SILENT


@keras.saving.register_keras_serializable("rrmzoo")
class BeamNet(AllocationModel):
    """One permutation-equivariant network for any numbers of users and antennas.

    It chooses the U powers of the dual uplink, whose MMSE receivers are the beams. Each round
    inverts one matrix and steps every power's logarithm. Before the last round, single users are
    switched on and off by rank-one updates. That makes `rounds` + 2 inversions.

    Args:
        rounds: Rounds of refinement, each with its own weights.
        width: The length of a user's state; a multiple of 4.
        switches: How many times a user is switched.
    """

    PROBLEM = Beamforming
    OBJECTIVES = ("rate",)
    KEYWORDS = ()
    FINETUNE_RATE = 1e-3
    ABLATIONS: ClassVar = {"without switches": {"switches": 0}}
    XLA = False
    copies = 4

    def __init__(self, rounds: int = 4, width: int = 24, switches: int = 8, **kwargs: Any) -> None:
        check_counts(rounds=rounds, width=width)
        super().__init__(sizes=(None, None), **kwargs)
        self.width, self.switches = width, checked_count("switches", switches, 0)
        self.invert = ops.inv
        self.rounds = [Round(width, user_graph.PRIOR) for _ in range(rounds)]
        self.root_error = self.add_weight(
            name="root_error", shape=(), initializer="zeros", constraint=keras.constraints.NonNeg()
        )
        self.build()

    def portable(self) -> Self:
        """Return a copy that inverts by products, since ONNX and LiteRT have no inverse."""
        copy = self.clone()
        copy.invert = iterated_inverse
        return copy

    def _believed(self, form: BeamformingForm) -> Tensor:
        """Return the channel with a learned share s of its power counted as noise.

        An error of that share adds s·‖h‖²/M to a user's noise, whatever the beams. It stays near
        zero until training shows that other channels than the measured ones score the beams.
        """
        share = ops.square(_LEAST_ERROR + _ERROR_STEP * self.root_error)
        power = ops.mean(ops.sum(ops.square(form.snr), 3, keepdims=True), 2, keepdims=True)
        return form.snr * ops.rsqrt(1.0 + share * power)

    def _refine(self, form: BeamformingForm, training: bool) -> tuple[Tensor, Tensor]:
        """Return the beams, and a loss (S,) on the uplink's rate for the rounds before the last.

        Those rounds need one of their own, because no gradient passes through a switch.
        """

        def held(uplink: Uplink) -> Uplink:
            # In training the physics is an input, not a path for gradients: that is far cheaper.
            return Uplink(*map(ops.stop_gradient, uplink)) if training else uplink

        channel = self._believed(form)
        fixed = Station(ops.stop_gradient(channel) if training else channel, self.invert)
        weights = form.weights * form.reachable
        weights = weights / (ops.max(weights, axis=1, keepdims=True) + TINY)
        ahead = user_graph.precedence(weights, fixed.snr)
        read = functools.partial(user_graph.read, weights=weights, snr=fixed.snr, ahead=ahead)
        nodes, uplink = Nodes(weights), fixed.uplink(_powers(ops.log(weights + TINY)))
        zero = ops.reshape(ops.minimum(weights, 0.0), (-1, 1))  # LiteRT loses a constant's size
        state, loss = ops.pad(zero, ((0, 0), (0, self.width - 1))), 0.0
        for layer in self.rounds[:-1]:
            state, step = layer.advance(nodes, state, read(held(uplink)))
            uplink = fixed.uplink(_powers(ops.log(uplink.power) + step))
            share = 1.0 if layer is self.rounds[-2] else 0.1
            loss -= share * utility(form, uplink.value(weights)[:, 0])
        uplink = switched_if_better(fixed, held(uplink), weights, self.switches)
        _, step = self.rounds[-1].advance(nodes, state, read(uplink))
        station = Station(channel, self.invert) if training else fixed
        return station.beams(_powers(ops.log(uplink.power) + step), weights), loss

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        return self._refine(self.form(x), training)[0]

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        beams, loss = self._refine(self.form(x), training=True)
        return loss + objective_cost(actual, beams)

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Return the squared error after turning each beam to its label's phase, which is free."""
        beams, loss = self._refine(self.form(x), training=True)
        along = ops.sum(beams * labels, axis=(2, 3))
        across = ops.sum(beams[..., 0] * labels[..., 1] - beams[..., 1] * labels[..., 0], axis=2)
        overlap = ops.sqrt(ops.square(along) + ops.square(across) + FLOOR)
        powers = ops.sum(ops.square(beams) + ops.square(labels), axis=(2, 3))
        return loss + ops.sum(powers - 2.0 * overlap, axis=1)
