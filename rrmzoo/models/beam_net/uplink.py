"""The dual uplink in float32 and real arithmetic.

The symbols are those of `solvers.beamforming.kernels.uplink`: the Gram matrix G, uplink powers q,
mean square errors e, and B, whose entry [k, j] is what user k receives of beam j. A complex matrix
R + j·I is inverted as the real matrix [[R, −I], [I, R]].
"""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from solvers.arrays import TINY, Tensor, identity

LOUDEST = 1e5
"""Beams are designed for an SNR of at most 50 dB; far above it, float32 loses the noise."""
SILENT = 1e-10
"""The uplink power of a user that is not served."""
_NEGLIGIBLE = 1e-4
LEAST_LOAD = 0.5
"""Powers that sum to less are valued as if they summed to this."""


def total(row: Tensor) -> Tensor:
    """Return the sum of a row (S, U) over the users, shape (S, 1)."""
    return ops.sum(row, axis=1, keepdims=True)


def outer(first: Tensor, second: Tensor) -> Tensor:
    """Return the (S, U, U) products of two rows (S, U)."""
    return ops.expand_dims(first, 2) * ops.expand_dims(second, 1)


def _twice(row: Tensor) -> Tensor:
    return ops.concatenate([row, row], axis=1)


class Uplink(NamedTuple):
    """What the MMSE receivers see at given powers.

    Attributes:
        power: q, shape (S, U).
        error: e, shape (S, U).
        own: B's diagonal, shape (S, U).
        real: The real part of the rest of B, shape (S, U, U).
        imag: Its imaginary part.
    """

    power: Tensor
    error: Tensor
    own: Tensor
    real: Tensor
    imag: Tensor

    @property
    def sinr(self) -> Tensor:
        """Each user's SINR, shape (S, U)."""
        return self.power * self.own / self.error

    @property
    def leak(self) -> Tensor:
        """|B|² off the diagonal."""
        return ops.square(self.real) + ops.square(self.imag)

    def value(self, weights: Tensor) -> Tensor:
        """Return the weighted sum rate in nats, shape (S, 1).

        Where switches have changed the sum of the powers, the SINRs are scaled back by it.
        """
        return total(weights * ops.log1p(self.sinr / ops.maximum(total(self.power), LEAST_LOAD)))


class Station:
    """A batch of channels (S, U, M, 2), in units of the noise and the budget.

    Args:
        invert: Inverts a batch of real matrices.
    """

    def __init__(self, channel: Tensor, invert: Callable[[Tensor], Tensor]) -> None:
        self.invert = invert
        snr = ops.sum(ops.square(channel), axis=(2, 3))
        cap = LOUDEST / ops.maximum(snr, LOUDEST)
        self.snr = snr * cap
        real, imag = (
            part * ops.expand_dims(ops.sqrt(cap), -1) for part in ops.unstack(channel, 2, axis=-1)
        )
        rows = [ops.concatenate(pair, axis=2) for pair in ((real, -imag), (imag, real))]
        self.channel = ops.concatenate(rows, axis=1)
        self.one, self.others = identity(ops, _twice(snr)), 1.0 - identity(ops, snr)
        gram = ops.matmul(self.channel, ops.transpose(self.channel, (0, 2, 1)))
        others = ops.concatenate([self.others] * 2, axis=2)  # LiteRT loses a tile
        self.cross = gram * _twice(others)

    def _solved(self, power: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Invert I + √q·G·√q after scaling it to a unit diagonal, which keeps weak users exact.

        Returns:
            The scaled matrix less its diagonal, and the inverse, each cut to its top half
            (S, U, 2·U); and the diagonal before scaling, 1 + q·G_kk.
        """
        diagonal = 1.0 + power * self.snr
        scale = _twice(ops.sqrt(power / diagonal))
        cross = self.cross * outer(scale, scale)
        # Rounding leaves A·X close to I, but not X·A, on which the beams rest: so read columns.
        inverse = ops.transpose(ops.split(self.invert(self.one + cross), 2, axis=2)[0], (0, 2, 1))
        return ops.split(cross, 2, axis=1)[0], inverse, diagonal

    def _errors(self, inverse: Tensor, diagonal: Tensor) -> Tensor:
        own = ops.sum(inverse * ops.split(self.one, 2, axis=1)[0], axis=2)
        return ops.clip(own / diagonal, 0.1 / LOUDEST, 1.0)

    def uplink(self, power: Tensor) -> Uplink:
        """Return the uplink at `power` (S, U), from E = (I + √q·G·√q)⁻¹ = I − √q·B·√q.

        For a weak user 1 − e cancels, so B_kk then comes from the diagonal of E·√q·G·√q instead.
        """
        cross, inverse, diagonal = self._solved(power)
        error = self._errors(inverse, diagonal)
        weak = error * self.snr + ops.sum(inverse * cross, axis=2) / power
        own = ops.where(error < 0.5, (1.0 - error) / power, weak)
        scale = ops.rsqrt(power * diagonal)
        scales = outer(scale, scale) * self.others
        real, imag = ops.split(inverse, 2, axis=2)
        own = ops.maximum(own, (0.1 / LOUDEST) * self.snr + TINY)
        return Uplink(power, error, own, -real * scales, imag * scales)

    def beams(self, power: Tensor, weights: Tensor) -> Tensor:
        """Return beams (S, U, M, 2) that spend the budget: v_k ∝ √(w_k·q_k/e_k)·A⁻¹·h_kᴴ.

        That is the fixed point of WMMSE, so where q is a local optimum for these weights, the
        downlink has the uplink's rates with no further system to solve. A user whose power is
        negligible gets no beam, which would disturb the others above `LOUDEST`.
        """
        power = ops.relu(power - _NEGLIGIBLE * ops.max(power, axis=1, keepdims=True))
        served, power = ops.stop_gradient(ops.sign(power)), power + SILENT
        _, inverse, diagonal = self._solved(power)
        scale = ops.expand_dims(_twice(ops.sqrt(power / diagonal)), 1)
        beams = ops.matmul(inverse * scale, self.channel)
        size = served * ops.sqrt(weights / (self._errors(inverse, diagonal) * diagonal) + TINY)
        beams = beams * ops.expand_dims(size, -1)
        beams = beams / (ops.max(ops.abs(beams), axis=(1, 2), keepdims=True) + TINY)
        beams = beams * ops.rsqrt(ops.sum(ops.square(beams), axis=(1, 2), keepdims=True) + 1e-12)
        return ops.stack(ops.split(beams, 2, axis=2), axis=-1)
