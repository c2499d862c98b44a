"""Switching single users on and off, with no inversion.

A change δ in user j's power takes one rank-one update (Sherman and Morrison): with
s = δ/(1 + δ·B_jj), B loses s·b·bᴴ, e_j is divided by 1 + δ·B_jj, and each other e_k gains
s·q_k·|B_kj|². The symbols are those of `rrmzoo.models.beam_net.uplink`, and rates are in nats.
"""

from keras import ops

from rrmzoo.models.beam_net.uplink import LEAST_LOAD, SILENT, Station, Uplink, outer, total
from rrmzoo.models.parts.blocks import TIE_MARGIN, times, top_rows
from solvers.arrays import TINY, Tensor

_LOCKED_MOVES = 3.0
_FLOOR = 1e-6
"""The least share that an update leaves of a quantity, which rounding could turn negative."""


def usual_power(power: Tensor, weights: Tensor) -> Tensor:
    """Return the power at which to switch each user on: that of those served, for its weight."""
    usual = weights * total(power * power) / (total(power * weights) + TINY)
    return ops.minimum(usual, 1.0) + SILENT


def gains(uplink: Uplink, leak: Tensor, weights: Tensor, target: Tensor) -> Tensor:
    """Return the change in the value if one user alone went to its `target` power; (S, U).

    It is exact, but for scaling all powers back to the budget.
    """
    power, error, own = uplink[:3]
    shrink, load = error + target * own, total(power)
    grown = 1.0 + outer((target - power) / shrink, power / error) * leak
    harm = times(ops.log(ops.maximum(grown, _FLOOR)), weights)
    scaling = ops.maximum(load + target - power, LEAST_LOAD) / ops.maximum(load, LEAST_LOAD)
    return weights * ops.log(shrink) - harm - total(weights * power * own) * ops.log(scaling)


def _switched(uplink: Uplink, chosen: Tensor, target: Tensor) -> Uplink:
    """Return the uplink once the user marked by `chosen` (S, U) has gone to its `target`.

    Its row and column of B are set afresh, to b/(1 + δ·B_jj), so that nothing cancels in them.
    The diagonals of `real` and `imag` are no longer zero, and mean nothing.
    """
    power, error, own, real, imag = uplink
    kept, shrink = 1.0 - chosen, total(chosen * (error + target * own))
    share, itself = total(chosen * (target - power)) / shrink, chosen / shrink
    x, y = kept * times(real, chosen), -kept * times(imag, chosen)
    row, unchanged = ops.stack([x, y, chosen], axis=1), outer(kept, kept)

    def updated(part: Tensor, *columns: Tensor) -> Tensor:
        return part * unchanged + ops.matmul(ops.stack(columns, axis=2), row)

    lost = share * (ops.square(x) + ops.square(y))
    return Uplink(
        kept * power + chosen * target,
        ops.clip(error + power * lost, _FLOOR * error, 1.0) * (kept + itself),
        ops.maximum(own - lost, _FLOOR * own) * (kept + itself),
        updated(real, itself - share * x, -share * y, x / shrink),
        updated(imag, share * y, itself - share * x, -y / shrink),
    )


def _searched(station: Station, uplink: Uplink, weights: Tensor, moves: int) -> Tensor:
    """Return the best powers (S, U) that a short tabu search meets, or the best user alone.

    Each move switches the user that gains most or loses least, and locks it for a few moves.
    """
    alone = weights * ops.log1p(station.snr)
    best, most = top_rows(alone, 1)[:, 0] + SILENT, ops.max(alone, axis=1, keepdims=True)
    usual, locked = usual_power(uplink.power, weights), ops.zeros_like(alone)
    unit = 1.0 / (most + TINY)
    for _ in range(moves):
        served = 4.0 * uplink.power / usual + 10.0 * uplink.sinr > 1.0
        target = ops.where(served, SILENT, usual)
        gain = unit * gains(uplink, uplink.leak * station.others, weights, target)
        chosen = top_rows(gain - 100.0 * locked, 1)[:, 0]
        locked = ops.relu(locked - 1.0) + _LOCKED_MOVES * chosen
        uplink = _switched(uplink, chosen, target)
        value = uplink.value(weights)
        better = value > (1.0 + TIE_MARGIN) * most
        best, most = ops.where(better, uplink.power, best), ops.where(better, value, most)
    return best / total(best)


def switched_if_better(station: Station, uplink: Uplink, weights: Tensor, moves: int) -> Uplink:
    """Return the uplink after up to `moves` switches, if a fresh inversion confirms the gain."""
    found = station.uplink(_searched(station, uplink, weights, moves))
    better = found.value(weights) > (1.0 + TIE_MARGIN) * uplink.value(weights)
    masks = [better] * 3 + [ops.expand_dims(better, -1)] * 2
    return Uplink(*map(ops.where, masks, found, uplink))
