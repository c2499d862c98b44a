"""Building blocks of the size-free networks: choosing among candidates, and switching links."""

from collections.abc import Callable

from keras import ops

from rrmzoo.models.allocation_model import FLOOR
from solvers.arrays import Tensor, indicator, positions

TURNED_DOWN = 1e-3
"""The share of its power that a transmitter keeps in a trial of switching off.

At zero, float32 would have to cancel a strong interferer exactly.
"""
TIE_MARGIN = 1e-4
"""By how much, relatively, a candidate must beat the one before it.

Without it, rounding would choose among candidates of equal merit, and differently in an export.
"""
BALANCING_STEPS = 6
_INVERTED_LOUDNESS = 30.0


def logistic(logit: Tensor) -> Tensor:
    """Return the sigmoid. ONNX Runtime's own is off by 1e-7, which is all of a faint power."""
    return 1.0 / (1.0 + ops.exp(-logit))


def times(matrix: Tensor, vector: Tensor) -> Tensor:
    """Return matrices (..., K, K) times vectors (..., K). For small K, `matmul` is slower."""
    return ops.sum(matrix * ops.expand_dims(vector, -2), axis=-1)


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


def repeated(batch: Tensor, count: int) -> Tensor:
    """Return the whole batch once for each of `count` candidates: (S, ...) becomes (C·S, ...)."""
    return ops.concatenate([batch] * count, axis=0)


def by_sample(candidates: Tensor, count: int) -> Tensor:
    """Turn (C·S, ...), in the order of `repeated`, into (S, C, ...)."""
    return ops.stack(ops.split(candidates, count, axis=0), axis=1)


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
    """Return ln(1 + S/(D + added)) − ln(1 + S/D), for a signal S and a disturbance D.

    It is one logarithm of a ratio, so that float32 need not subtract two large ones.
    `added` may have further axes than the others, given as axes of length 1 in those.
    """
    spared = disturbance / (disturbance + signal)
    return ops.log(spared + signal * spared / (disturbance + added))


def balancing_step(benefit: Tensor, cost: Tensor) -> Tensor:
    """Return the factor that moves a power towards its KKT condition, benefit = cost.

    A factor of benefit/cost is the fixed-point step of SCALE (Papandriopoulos and Evans, 2009).
    Raised to the power 1.5, it needs about half as many steps.
    """
    ratio = ops.minimum(benefit / cost, 1e6)
    return ratio * ops.sqrt(ratio)


def channel_inversion(loudness: Tensor) -> Tensor:
    """Return the fractions of full power at which each transmitter is equally loud, or quieter.

    `loudness` is all the interference that one causes at full power, over the noise.
    """
    return _INVERTED_LOUDNESS / ops.maximum(loudness, _INVERTED_LOUDNESS)


def rate_lost(alone: Tensor, beside: Tensor) -> Tensor:
    """Return the rate that an interferer takes away: exactly zero where it is below rounding."""
    return ops.relu(0.999 * alone - beside)


def take_turns(
    up: Tensor, down: Tensor, rivals: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """Return how far each node should switch on and off, from 0 to 1, and the contest it is in.

    `up` and `down` are what each would gain by switching alone. Nodes in conflict must not all
    switch at once, so the one with the most to gain goes first: with the urge u = gain⁴, node k's
    turn is u_k/contest_k, where contest = u + rivals(u), and `rivals` sums over the conflicts.
    """
    urge_up, urge_down = (ops.square(ops.square(ops.relu(gain))) for gain in (up, down))
    urge = urge_up + urge_down
    contest = rivals(urge) + urge + 1e-7
    return urge_up / contest, urge_down / contest, contest
