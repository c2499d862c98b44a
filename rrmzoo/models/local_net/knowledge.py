"""What one link knows, and the features that it works out from that.

Rates are in nats and in units of the link's own weight, and powers at a receiver are over its
noise. Every array has the links on its last axis, and no formula mixes them.
"""

from typing import NamedTuple

from keras import ops

from solvers.arrays import TINY, Tensor
from solvers.problems.prices import interference_price

_FACTS = 4
LEARNED = 8
"""The learned numbers in a message."""
MESSAGE = _FACTS + LEARNED
"""A message holds the sender's SNR, weight, lot and probe, and then the learned numbers."""

_RESOLUTION = 1e-4
"""The share of an interferer that stays when it is taken from a sum. Below it lies rounding."""
_LEVELS = (1.0, 0.1, 0.01)
"""The fractions of its budget that a link weighs against silence."""


class Link(NamedTuple):
    """What stays the same from step to step. The first three are (links,), the others (N, links).

    Attributes:
        snr: The link's own SNR at full power.
        lot: A number from 0 to 1, such as a hash of its address. It counts only between links
            that are exactly alike.
        heard: Each neighbour's INR at this link's receiver, at full power.
        caused: This link's INR at each neighbour's receiver. Where both are zero, nobody is.
    """

    snr: Tensor
    weight: Tensor
    lot: Tensor
    heard: Tensor
    caused: Tensor


def _level(ratio: Tensor) -> Tensor:
    """Return a power ratio at about 20 dB to a unit."""
    return 0.2 * ops.log(ratio + 1e-2)


def _nats(sinr: Tensor) -> Tensor:
    return ops.log(1.0 + sinr)


def _without(disturbance: Tensor, part: Tensor) -> Tensor:
    return ops.maximum(disturbance - part, 1.0) + _RESOLUTION * ops.minimum(part, disturbance)


class Knowledge:
    """A link's view at one step.

    Args:
        probe: The fraction of its budget with which it has been sending, shape (links,).
        disturbance: The noise plus interference that its receiver has measured meanwhile.
        inbox: Each neighbour's message followed by its `disturbance`, shape (13, N, links); zeros
            where none came. Such a neighbour counts as sending at full power.
    """

    def __init__(self, link: Link, probe: Tensor, disturbance: Tensor, inbox: Tensor) -> None:
        self.link, self.probe, self.disturbance = link, probe, disturbance
        snr, weight, self.their_lot, their_probe = (inbox[n] for n in range(_FACTS))
        self.learned = inbox[_FACTS:MESSAGE]
        self.received = ops.minimum(inbox[MESSAGE], 1.0)
        self.their_snr, self.their_probe = snr, their_probe + 1.0 - self.received
        self.their_weight = ops.minimum(weight / (link.weight + TINY), 1e4)
        self.sent = link.caused * probe
        self.spared = _without(inbox[MESSAGE], self.sent)
        self.rest = _without(disturbance, ops.sum(link.heard * self.their_probe, axis=0))
        signal = self.their_snr * self.their_probe
        self.price = link.caused * interference_price(
            signal, self.spared + self.sent, self.their_weight
        )
        self.harms = [self._harm(signal, level) for level in _LEVELS]
        self.harm_at_full = self._harm(self.their_snr, 1.0)

    def _harm(self, signal: Tensor, level: float) -> Tensor:
        """Return the exact rate that each neighbour loses if this link sends at `level`."""
        crowded = self.spared + level * self.link.caused
        return self.their_weight * ops.relu(_nats(signal / self.spared) - _nats(signal / crowded))

    def _seniority(self) -> Tensor:
        """Return about 1 where this link is the stronger and −1 where it is the weaker."""
        link = self.link
        lead = ops.log(link.snr + TINY) - ops.log(self.their_snr * self.their_weight + TINY)
        uneven = ops.abs(link.heard - link.caused) / (link.heard + link.caused + TINY)
        alike = ops.relu(1.0 - 1e3 * (ops.abs(lead) + uneven))
        drawn = ops.sign(link.lot - self.their_lot)
        return ops.tanh(30.0 * lead) + alike * drawn

    def of_neighbours(self) -> Tensor:
        """Return the features of each neighbour, shape (features, N, links)."""
        link, snr, disturbance = self.link, self.link.snr, self.disturbance
        arriving = link.heard * self.their_probe
        quiet = _without(disturbance, arriving)
        alone, beside = _nats(snr / quiet), _nats(snr / (quiet + link.heard))
        theirs = self.their_weight * _nats(self.their_snr / self.spared)
        known = {
            "heard": _level(link.heard),
            "caused": _level(link.caused),
            "own rate without it": 0.3 * alone,
            "own loss to it": _nats(alone - beside),
            "its share of the interference": ops.minimum(arriving / disturbance, 1.0),
        }
        told = {
            "received": self.received,
            "its probe": self.their_probe,
            "its probe's level": _level(1e2 * self.their_probe),
            "its SNR": _level(self.their_snr),
            "its disturbance without this link": _level(self.spared),
            "its weight": 2.0 * _level(self.their_weight),
            "its rate without this link": _nats(theirs),
            "its loss to this link": _nats(self.harms[0]),
            "that loss at its full power": _nats(self.harm_at_full),
            "its price": _nats(self.price * self.probe),
            "gain from taking its place": ops.tanh(0.5 * (alone - theirs)),
            "gain from joining it": ops.tanh(0.5 * (beside - self.harm_at_full)),
            "gain if it joins": ops.tanh(0.5 * (theirs - self.harm_at_full - alone + beside)),
            "seniority": self._seniority(),
        }
        tables = [ops.stack([*known.values()]), ops.stack([*told.values()]) * self.received]
        return ops.concatenate([*tables, self.learned], axis=0)

    def of_itself(self) -> Tensor:
        """Return the link's own features, shape (features, links)."""
        link, sinr = self.link, self.link.snr / self.disturbance
        benefit = sinr / (1.0 + sinr * self.probe)
        harms = [ops.sum(harm, axis=0) for harm in self.harms]
        gains = {
            f"gain from sending at {level}": ops.tanh(_nats(level * sinr) - harm)
            for level, harm in zip(_LEVELS, harms, strict=True)
        }
        features = gains | {
            "SNR": _level(link.snr),
            "disturbance": _level(self.disturbance),
            "disturbance from beyond": _level(self.rest),
            "rate at full power": 0.3 * _nats(sinr),
            "probe": self.probe,
            "probe's level": _level(1e2 * self.probe),
            "all heard": _level(ops.sum(link.heard, axis=0)),
            "all caused": _level(ops.sum(link.caused, axis=0)),
            "harm": _nats(harms[0]),
            "benefit over price": ops.tanh(
                0.5 * ops.log((benefit + 1e-6) / (ops.sum(self.price, axis=0) + 1e-6))
            ),
        }
        return ops.stack([*features.values()])

    def forecast(self, activity: Tensor) -> Tensor:
        """Return features (3, links) of full power, if the neighbours send at `activity`."""
        expected = self.rest + ops.sum(activity * self.link.heard, axis=0)
        rate, harm = _nats(self.link.snr / expected), ops.sum(activity * self.harm_at_full, axis=0)
        return ops.stack([0.3 * rate, _nats(harm), ops.tanh(0.5 * (rate - harm))])
