"""The physics that `BeamNet` reads at each user: features, messages and moves.

The symbols are those of `rrmzoo.models.beam_net.uplink`. The weighted sum rate's slope in q_j is
its benefit w_j·B_jj less its price Σ_k w_k·q_k·|B_kj|²/e_k, and at an optimum every served user's
slope equals the budget's multiplier λ.
"""

from keras import ops

from rrmzoo.models.beam_net.switching import gains, usual_power
from rrmzoo.models.beam_net.uplink import SILENT, Uplink, outer, total
from rrmzoo.models.parts.blocks import take_turns, times
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import TINY, Tensor, positions

PRIOR = {
    "any step": 0.0,
    "towards the usual power": 0.0,
    "benefit over cost": 0.7,
    "water-filling": 0.2,
    "switching on": 0.3,
    "switching off": 0.5,
    "yielding": 0.0,
}
"""Untrained coefficients of the moves that `read` returns."""
_TIE = 1e-5
_OFF = -16.0
"""The logarithm of the power that switching off aims at."""


def _mean(matrix: Tensor, sent: Tensor, factors: Tensor, whole: Tensor) -> Tensor:
    """Return Σ_j matrix_kj·factors_j·sent_j / whole_k, for messages (S, U, length)."""
    return ops.matmul(matrix, sent * ops.expand_dims(factors, -1)) / ops.expand_dims(whole, -1)


def precedence(weights: Tensor, snr: Tensor) -> Tensor:
    """Return 1.0 at [k, j] if user j would earn more alone than user k, or as much and comes first.

    Users that are alike read alike, so without this order neither would yield to the other.
    """
    alone, place = ops.log(weights * ops.log1p(snr) + TINY), positions(ops, snr)
    lead, earlier = (ops.expand_dims(row, 1) - ops.expand_dims(row, 2) for row in (alone, -place))
    return ops.relu(ops.sign(lead + _TIE * ops.sign(earlier)))


def read(uplink: Uplink, weights: Tensor, snr: Tensor, ahead: Tensor) -> Reading:
    """Return what a `Round` reads in this uplink, given the `precedence` as `ahead`."""
    power, error, own = uplink[:3]
    leak, ones, level = uplink.leak, ops.ones_like(power), ops.log(power)
    served = weights * power * own
    sensitivity = weights * power / error
    benefit, price = weights * own + TINY, times(leak, sensitivity)
    multiplier = ops.maximum(total(power * (benefit - price)), 1e-3 * total(served)) + TINY
    balance = ops.clip(ops.log(benefit / (price + multiplier) + TINY), -4.0, 4.0)
    water_filled = weights / (price + multiplier) - error / own
    filling = ops.log(ops.clip(water_filled / power, 0.01, 100.0))

    usual = usual_power(power, weights)
    per_user = total(power * power) * uplink.value(weights) + TINY
    unit = 1.0 / ops.minimum(per_user, 1.0)
    up, down = (unit * gains(uplink, leak, weights, aim) for aim in (usual, SILENT * ones))
    per_signal = 1.0 / (error * own + 1e-15)
    overlap = leak * outer(per_signal, per_signal)  # between served users, |E_kj|²/(E_kk·E_jj)
    conflict = overlap / (1.0 + overlap)
    crowd, behind = ops.sum(conflict, axis=-1), conflict * ahead
    shadowed = ops.max(behind, axis=-1)
    turn_up, turn_down, contest = take_turns(up, down, lambda urge: times(conflict, urge))

    positive = {
        "SNR alone": 1e-2 + snr,
        "share of the SNR that the others leave": 1e-5 + own / (error * snr + TINY),
        "1 + SINR": 1.0 / error,
        "SINR at the usual power": 1e-2 + usual * own / error,
        "power, over the usual": 1e-4 + power / usual,
        "weight": 1e-3 + weights,
        "price, over λ": 1e-2 + price / multiplier,
        "share of the disturbance that is noise": multiplier / (total(served) + TINY) * ones,
        "users served": ones / total(power * power),
        "rivals' gain from switching": contest,
        "users in conflict": 1e-2 + crowd,
        "those that are ahead": 1e-2 + ops.sum(behind, axis=-1),
    }
    signed = {
        f"gain from switching {name}, times {scale}": scale * gain
        for name, gain in (("on", up), ("off", down))
        for scale in (0.2, 1.0, 8.0)
    } | {
        "gain from switching on, less the best": up - ops.max(up, axis=1, keepdims=True),
        "gain from switching off, less the best": down - ops.max(down, axis=1, keepdims=True),
        "turn to switch on": turn_up,
        "turn to switch off": turn_down,
        "benefit over cost": balance,
        "water-filling": 0.5 * filling,
        "power, over the usual": power / usual,
        "users in conflict": crowd,
        "largest conflict with a user ahead": 2.0 * shadowed,
    }

    def messages(sent: Tensor) -> list[Tensor]:
        to_victims, to_sources, to_rivals, to_all = ops.split(sent, 4, axis=-1)
        return [
            _mean(leak, to_victims, power, error * own + TINY),
            _mean(leak, to_sources, sensitivity, price + multiplier),
            _mean(behind, to_rivals, ones, 1.0 + crowd),
            ops.matmul(ops.expand_dims(power, 1), to_all) * ops.expand_dims(ones, -1),
        ]

    to_usual = ops.log(usual) - level
    moves = {
        "any step": 4.0 * ones,
        "towards the usual power": 0.3 * to_usual,
        "benefit over cost": balance,
        "water-filling": filling,
        "switching on": turn_up * to_usual,
        "switching off": turn_down * (_OFF - level),
        "yielding": ops.square(shadowed) * (_OFF - level),
    }
    return Reading(positive, signed, messages, moves)
