"""The physics that `InterferenceNet` reads: starts, features, messages and moves."""

from keras import ops

from rrmzoo.models.parts.blocks import (
    TURNED_DOWN,
    logistic,
    rate_change,
    take_turns,
    top_rows,
)
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import TINY, Tensor, first_maximum, identity
from solvers.problems.interference import InterferenceForm

_ON, _OFF = 6.0, -18.0
"""Logits of a link at full power and of a silent one."""


def _transpose(matrix: Tensor) -> Tensor:
    return ops.transpose(matrix, (0, 2, 1))


class LinkGraph:
    """A batch of interfering links, with rates in nats and in units of the best link's."""

    PRIOR = (0.0, 0.0, 0.5, 0.7, 0.5)
    """Untrained coefficients of the moves that `read` returns."""

    def __init__(self, form: InterferenceForm) -> None:
        self.form = form
        alone = form.weights * ops.log1p(form.direct)
        unit = 4.0 / (ops.max(alone, axis=-1, keepdims=True) + TINY)
        self.alone = alone * unit
        weights = form.weights * unit
        self.weights, self.direct = ops.expand_dims(weights, 1), ops.expand_dims(form.direct, 1)

        beside = ops.expand_dims(weights, -1) * ops.log1p(
            ops.expand_dims(form.direct, -1) / (1.0 + form.cross)
        )
        self.together = beside + _transpose(beside)
        own = ops.expand_dims(self.alone, -1)
        lost = ops.relu(0.999 * own - beside) / (own + 1e-6)  # exactly zero below rounding
        self.conflict = 0.5 * (lost + _transpose(lost))

        self.heard = ops.expand_dims(form.cross, 1)
        self.caused = ops.expand_dims(_transpose(form.cross), 1)
        crowd = 1.0 + ops.sum(self.conflict, axis=-1, keepdims=True)
        self.rivals = ops.expand_dims(self.conflict / crowd, 1)
        self.both_trials = ops.concatenate([self.heard, self.heard], axis=-1)

    def starts(self, count: int) -> Tensor:
        """Return logits (S, count, K): the strongest link, then the best pairs, at full power.

        Each link is paired with its best weaker partner, or with none. The other links start
        below the noise of those that they disturb.
        """
        own = ops.expand_dims(self.alone, -1)
        weaker = ops.cast(ops.expand_dims(self.alone, 1) <= own, "float32")
        pairs = weaker * (self.together - own * identity(ops, self.alone))
        leaders = top_rows(ops.max(pairs, axis=-1), count - 1)
        partners = ops.matmul(leaders, first_maximum(ops, pairs, axis=-1))
        chosen = ops.concatenate([top_rows(self.alone, 1), ops.maximum(leaders, partners)], axis=1)
        quiet = -1.0 - ops.log1p(ops.sum(self.form.cross, axis=1, keepdims=True))
        return quiet + chosen * (_ON - quiet)

    def _switch_gains(
        self, power: Tensor, signal: Tensor, disturbance: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the exact change in sum rate if one link alone went to full power, or off."""
        change = ops.concatenate([1.0 - power, (TURNED_DOWN - 1.0) * power], axis=-1)
        added = self.both_trials * ops.expand_dims(change, 2)
        gained = rate_change(ops.expand_dims(signal, -1), ops.expand_dims(disturbance, -1), added)
        others = ops.matmul(ops.expand_dims(self.weights, 2), gained)[:, :, 0]
        up, down = ops.split(others, 2, axis=-1)
        total = disturbance + signal
        own_up, own_down = (
            ops.log((disturbance + self.direct) / total),
            ops.log(disturbance / total),
        )
        return up + self.weights * own_up, down + self.weights * own_down

    def read(self, logit: Tensor) -> Reading:
        """Return what a `Round` reads at these logits."""
        power = logistic(logit)
        signal, disturbance = self.direct * power, self.form.disturbance(power)
        sinr = signal / disturbance
        marginal = self.weights / (disturbance + signal)
        sensitivity = marginal * sinr
        price = ops.matmul(sensitivity, self.form.cross) + 1e-9
        benefit = marginal * self.direct + 1e-9

        up, down = self._switch_gains(power, signal, disturbance)
        turn_up, turn_down, contest = take_turns(up, down, lambda u: ops.matmul(u, self.conflict))
        balance = ops.clip(ops.log(benefit / price), -4.0, 4.0)

        ones = ops.ones_like(logit)
        per_link = 4.0 / (ops.expand_dims(self.alone, 1) + 1e-3)
        lead = up - ops.max(up, axis=-1, keepdims=True)
        bounded = [up, down, up * per_link, down * per_link, 8.0 * up, 8.0 * down, 4.0 * lead]
        bounded += [balance, turn_up, turn_down, power, 0.1 * logit]
        logged = [self.direct / disturbance, 1.0 + sinr, disturbance, benefit, price, contest]
        logged += [price * power + 1e-4, per_link * ones]

        def messages(sent: Tensor) -> list[Tensor]:
            to_victims, to_sources, to_rivals, _ = ops.split(sent, 4, axis=-1)
            heard = ops.matmul(self.heard, to_victims * ops.expand_dims(power, -1))
            caused = ops.matmul(self.caused, to_sources * ops.expand_dims(sensitivity, -1))
            return [
                heard / ops.expand_dims(disturbance, -1),
                caused / ops.expand_dims(price, -1),
                ops.matmul(self.rivals, to_rivals),
            ]

        moves = [
            4.0 * ones,
            -0.3 * logit,
            balance,
            turn_up * (_ON - logit),
            turn_down * (_OFF - logit),
        ]
        return Reading(logged, bounded, messages, moves)
