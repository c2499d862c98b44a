"""Beams from the powers of the dual uplink (Rashid-Farrokhi, Liu and Tassiulas, 1998).

Let the users send to the station with powers q, and let it listen with MMSE receivers. The same
vectors, used as beams, give every user the same SINR for the same total power, and every optimal
set of beams arises so. That leaves U real numbers to choose instead of U·M complex ones.

`channel` is always h·√(max_power/noise), shape (S, U, M), and powers are fractions of the budget.
"""

from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import TINY, FloatArray

ComplexArray: TypeAlias = NDArray[np.complex128]

LOUDEST = 1e10
"""Beams are designed for an SNR of at most 100 dB; far above it, float64 loses the noise."""
LOADING = 1 + 1e-13
"""Keeps a system of powers regular where interference has swamped the noise."""


def squared_norms(vectors: ComplexArray) -> FloatArray:
    """Return Σ |v|² along the last axis."""
    return np.vecdot(vectors, vectors).real


def norms(vectors: ComplexArray) -> FloatArray:
    """Return norms to divide by: on a last axis of length 1, and infinite for a zero vector."""
    squared = squared_norms(vectors)[..., np.newaxis]
    return np.where(squared > 0, np.sqrt(squared), np.inf)


def unit(vectors: ComplexArray) -> ComplexArray:
    """Return the vectors along the last axis with norm 1. A zero vector stays zero."""
    return vectors * (1 / norms(vectors))


def spending_all(beams: ComplexArray) -> ComplexArray:
    """Return each sample's beams scaled by one factor, so that Σ |v|² = 1."""
    return unit(beams.reshape(len(beams), -1)).reshape(beams.shape)


def capped(channel: ComplexArray) -> ComplexArray:
    """Return the channel with no user's SNR above `LOUDEST`."""
    return channel * np.sqrt(LOUDEST / np.maximum(squared_norms(channel), LOUDEST))[..., np.newaxis]


def mmse_beams(channel: ComplexArray, uplink: FloatArray) -> ComplexArray:
    """Return (I + Σ_j q_j·h_jᴴ·h_j)⁻¹·h_kᴴ for each user k, by the smaller of the two inverses."""
    users, antennas = channel.shape[1:]
    uplink = np.minimum(uplink, LOUDEST / np.maximum(squared_norms(channel), TINY))
    conjugate, weighted = channel.conj(), channel * uplink[..., np.newaxis]
    if users <= antennas:
        return np.linalg.inv(np.eye(users) + conjugate @ weighted.mT) @ conjugate
    return conjugate @ np.linalg.inv(np.eye(antennas) + weighted.mT @ conjugate)


class Uplink(NamedTuple):
    """The dual uplink at given powers.

    Attributes:
        powers: q, shape (S, U).
        receivers: The MMSE receivers, of norm 1; shape (S, U, M).
        own: Each user's gain through its own receiver, shape (S, U).
        cross: The gain [k, j] of user j through receiver k, with a zero diagonal.
        disturbance: Noise plus interference at each receiver, shape (S, U).
    """

    powers: FloatArray
    receivers: ComplexArray
    own: FloatArray
    cross: FloatArray
    disturbance: FloatArray

    @classmethod
    def at(cls, channel: ComplexArray, powers: FloatArray) -> Self:
        """Return the uplink in which the users send with `powers`."""
        receivers = unit(mmse_beams(channel, powers))
        heard = receivers @ channel.mT
        cross, users = heard.real**2 + heard.imag**2, np.arange(channel.shape[1])
        own = cross[:, users, users]
        cross[:, users, users] = 0
        return cls(powers, receivers, own, cross, 1 + np.matvec(cross, powers))

    @property
    def sinr(self) -> FloatArray:
        """Each user's SINR, in the uplink and under `beams` alike; shape (S, U)."""
        return self.powers * self.own / self.disturbance

    def carried(self, cross: FloatArray, noise: FloatArray) -> NDArray:
        """Return the factors z on q that keep every SINR under these cross gains and this noise.

        They solve disturbance_k·z_k − Σ_j cross_kj·q_j·z_j = noise_k.
        """
        system, users = -cross * self.powers[:, np.newaxis], np.arange(self.own.shape[1])
        system[:, users, users] = LOADING * self.disturbance
        return np.linalg.solve(system, noise[..., np.newaxis])[..., 0]

    def downlink_powers(self) -> FloatArray:
        """Return the powers (S, U) for these SINRs in the downlink, whose gains are crossᵀ."""
        powers = self.powers * np.abs(self.carried(self.cross.mT, np.ones_like(self.own)))
        spent = np.maximum(powers.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return powers / spent * self.powers.sum(axis=1, keepdims=True)

    def costs(self) -> FloatArray:
        """Return ∂(total power)/∂ln SINR_k = p_k·disturbance_k, for downlink powers p; (S, U)."""
        return self.downlink_powers() * self.disturbance

    def beams(self) -> ComplexArray:
        """Return the beams that give the downlink these SINRs, shape (S, U, M)."""
        return self.receivers * np.sqrt(self.downlink_powers())[..., np.newaxis]
