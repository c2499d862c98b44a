"""The physics that `InterferenceNet` reads: starts, features, messages and moves.

With fractions x of the budgets, link k has the signal S_k = direct_k·x_k, the disturbance
D_k = 1 + Σ_j cross[k, j]·x_j, and the rate w_k·ln(1 + S_k/D_k). Arrays are (S, C, K) for C
candidates, and the network moves the logit of each x.
"""

from typing import ClassVar

from keras import ops

from rrmzoo.models.parts.blocks import (
    BALANCING_STEPS,
    TURNED_DOWN,
    balancing_step,
    channel_inversion,
    logistic,
    rate_change,
    rate_lost,
    take_turns,
    top_rows,
)
from rrmzoo.models.parts.independent_set import independent_set
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import TINY, Tensor, first_maximum, identity
from solvers.problems.interference import InterferenceForm
from solvers.problems.prices import interference_price

_ON, _OFF = 6.0, -18.0
"""Logits of a link at full power and of a silent one."""


def _transpose(matrix: Tensor) -> Tensor:
    return ops.transpose(matrix, (0, 2, 1))


class LinkGraph:
    """A batch of interfering links, with weights that give the best link alone a rate of 4.

    Attributes:
        alone: Each link's rate with every other off, shape (S, K).
        together: The sum rate of two links with every other off, shape (S, K, K).
        conflict: The share of their rates that two links lose to each other, shape (S, K, K).
        strongest: 1.0 for the link with the highest rate alone, shape (S, 1, K).
        apart: 1.0 for a set of links that conflict little, shape (S, 1, K).
        loudness: The interference that each link causes in all at full power, shape (S, 1, K).
    """

    PRIOR: ClassVar = {"free": 0.0, "relax": 0.0, "balance": 0.5, "on": 0.7, "off": 0.5}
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
        lost = rate_lost(own, beside) / (own + 1e-6)
        self.conflict = 0.5 * (lost + _transpose(lost))
        self.strongest = top_rows(self.alone, 1)
        self.apart = independent_set(
            ops.expand_dims(self.alone, 1), ops.expand_dims(self.conflict, 1)
        )

        self.loudness = ops.sum(form.cross, axis=1, keepdims=True)
        self.heard = ops.expand_dims(form.cross, 1)
        self.caused = ops.expand_dims(_transpose(form.cross), 1)
        crowd = 1.0 + ops.sum(self.conflict, axis=-1, keepdims=True)
        self.rivals = ops.expand_dims(self.conflict / crowd, 1)
        self.both_trials = ops.concatenate([self.heard, self.heard], axis=-1)

    def rules(self) -> Tensor:
        """Return fractions (S, 4, K): all on, `strongest`, `apart`, and channel inversion."""
        everyone = ops.maximum(self.strongest, 1.0)
        inverted = channel_inversion(self.loudness)
        return ops.concatenate([everyone, self.strongest, self.apart, inverted], axis=1)

    def starts(self, count: int) -> Tensor:
        """Return logits (S, count + 1, K): `strongest`, the best pairs of links, and `apart`.

        Each link is paired with its best weaker partner, or with none. The chosen links start at
        full power, and the others below the noise of those that they disturb.
        """
        own = ops.expand_dims(self.alone, -1)
        weaker = ops.cast(ops.expand_dims(self.alone, 1) <= own, "float32")
        pairs = weaker * (self.together - own * identity(ops, self.alone))
        leaders = top_rows(ops.max(pairs, axis=-1), count - 1)
        partners = ops.matmul(leaders, first_maximum(ops, pairs, axis=-1))
        chosen = ops.concatenate(
            [self.strongest, ops.maximum(leaders, partners), self.apart], axis=1
        )
        quiet = -1.0 - ops.log1p(self.loudness)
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

    def _margins(self, signal: Tensor, disturbance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each link's benefit and cost of power, and its interference price π.

        The sum rate's derivative by x_k is benefit − cost, with benefit = w_k·direct_k/(S_k + D_k)
        and cost = Σ_j π_j·cross[j, k]. The KKT conditions make them equal wherever 0 < x_k < 1.
        """
        price = interference_price(signal, disturbance, self.weights)
        benefit = self.weights * self.direct / (disturbance + signal)
        return benefit + 1e-9, ops.matmul(price, self.form.cross) + 1e-9, price

    def balanced(self, power: Tensor) -> Tensor:
        """Return the fractions after a few steps towards the KKT conditions."""
        for _ in range(BALANCING_STEPS):
            benefit, cost, _ = self._margins(self.direct * power, self.form.disturbance(power))
            power = ops.minimum(power * balancing_step(benefit, cost), 1.0)
        return power

    def read(self, logit: Tensor) -> Reading:
        """Return what a `Round` reads at these logits."""
        power = logistic(logit)
        signal, disturbance = self.direct * power, self.form.disturbance(power)
        benefit, cost, price = self._margins(signal, disturbance)
        balance = ops.clip(ops.log(benefit / cost), -4.0, 4.0)

        up, down = self._switch_gains(power, signal, disturbance)
        turn_up, turn_down, contest = take_turns(up, down, lambda u: ops.matmul(u, self.conflict))
        ones = ops.ones_like(logit)
        weakness = 4.0 / (ops.expand_dims(self.alone, 1) + 1e-3)

        positive = {
            "SINR at full power": self.direct / disturbance,
            "1 + SINR": 1.0 + signal / disturbance,
            "disturbance": disturbance,
            "benefit": benefit,
            "cost": cost,
            "contest": contest,
            "cost of the present power": cost * power + 1e-4,
            "best rate alone over its own": weakness * ones,
        }
        signed = {
            "gain from switching on": up,
            "gain from switching off": down,
            "gain from switching on, over its rate alone": up * weakness,
            "gain from switching off, over its rate alone": down * weakness,
            "gain from switching on, magnified": 8.0 * up,
            "gain from switching off, magnified": 8.0 * down,
            "gain from switching on, less the best": 4.0 * (up - ops.max(up, -1, keepdims=True)),
            "balance": balance,
            "turn to switch on": turn_up,
            "turn to switch off": turn_down,
            "power": power,
            "logit": 0.1 * logit,
        }
        moves = {
            "free": 4.0 * ones,
            "relax": -0.3 * logit,
            "balance": balance,
            "on": turn_up * (_ON - logit),
            "off": turn_down * (_OFF - logit),
        }

        def messages(sent: Tensor) -> list[Tensor]:
            """Weigh each sender by its share of the disturbance, of the cost, and of conflict."""
            to_victims, to_sources, to_rivals, _ = ops.split(sent, 4, axis=-1)
            heard = ops.matmul(self.heard, to_victims * ops.expand_dims(power, -1))
            caused = ops.matmul(self.caused, to_sources * ops.expand_dims(price, -1))
            return [
                heard / ops.expand_dims(disturbance, -1),
                caused / ops.expand_dims(cost, -1),
                ops.matmul(self.rivals, to_rivals),
            ]

        return Reading(positive, signed, messages, moves)
