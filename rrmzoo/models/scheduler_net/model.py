"""The size-free scheduler for OFDMA cells."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.parts.blocks import by_sample, keep_best, log_score, top_rows
from rrmzoo.models.parts.rounds import Nodes, Round
from rrmzoo.models.scheduler_net import pricing
from rrmzoo.models.scheduler_net.slot import Slot, within_budget
from solvers.arrays import TINY, Tensor
from solvers.problems.multi_cell_ofdma import MultiCellOFDMA
from solvers.support.options import check_counts

_STARTS = 3
_POLISHING_ROUNDS = 2
_QUIET = -4.0
"""The level at which a start leaves a node that it would switch off, so that it can return."""


class _Run(NamedTuple):
    """The stations' powers along the way. C counts the starts.

    Attributes:
        reuse: A reuse pattern; (S, N, B).
        apart: Those of every start after each round; each (C·S, N, B).
        net_rates: Each subcarrier's rate less Σ λ·P, after the last of those rounds; (S, C, N).
        merged: Those after each polishing round; each (S, N, B).
    """

    reuse: Tensor
    apart: list[Tensor]
    net_rates: Tensor
    merged: list[Tensor]


def _advance(
    slot: Slot, rounds: Sequence[Round], level: Tensor, states: Tensor, costs: pricing.Costs
) -> tuple[list[Tensor], pricing.Costs]:
    """Return the levels after each round, from one row of `states` for each start in the batch."""
    nodes, last, levels = Nodes(level), level, []
    ones = ops.reshape(ops.ones_like(level), (states.shape[0], -1, 1))
    state = nodes.rows(ones * ops.expand_dims(states, 1))
    for layer in rounds:
        level = ops.stop_gradient(level)
        reading, costs = pricing.read(slot, level, last, costs)
        state, step = layer.advance(nodes, state, reading)
        last, level = level, within_budget(level + step)
        levels.append(level)
    return levels, costs


def _best_on_each_subcarrier(net_rates: Tensor) -> Tensor:
    """Return 1.0 for the start with the highest of `net_rates` (S, C, N), shape (S, C, N, 1)."""
    scores = ops.swapaxes(net_rates, 1, 2)
    chosen = top_rows(ops.reshape(scores, (-1, _STARTS)), 1)
    return ops.expand_dims(ops.swapaxes(ops.reshape(chosen, ops.shape(scores)), 1, 2), -1)


@keras.saving.register_keras_serializable("rrmzoo")
class SchedulerNet(AllocationModel):
    """One network for any number of users, stations and subcarriers, with weights and rate caps.

    Each round moves every station's power on every subcarrier on a log scale, from three starts:
    equal power, a reuse pattern and scattered powers. Only the budgets link the subcarriers, so
    each keeps its best start, and two more rounds settle the budgets. A subcarrier then goes to the
    user with the highest weighted rate, which is exact for given powers. Equal power stays a
    candidate, so no sample ends below `max_rate_scheduler`.

    Args:
        rounds: Rounds from each start. Every round has its own weights.
        width: The length of the state of one subcarrier of one station; a multiple of 4.
    """

    PROBLEM = MultiCellOFDMA
    OBJECTIVES = ("rate",)
    KEYWORDS = ("max_rate",)

    def __init__(self, rounds: int = 5, width: int = 32, **kwargs: Any) -> None:
        check_counts(rounds=rounds, width=width)
        super().__init__(sizes=(None, None, None), **kwargs)
        self.copies = 4 * _STARTS
        self.rounds = [Round(width, pricing.PRIOR) for _ in range(rounds)]
        self.polishing = [Round(width, pricing.PRIOR) for _ in range(_POLISHING_ROUNDS)]
        self.initial_states = self.add_weight(
            name="initial_states", shape=(_STARTS + 1, width), initializer="random_normal"
        )
        self.build()

    def _run(self, slot: Slot) -> _Run:
        each, reuse = slot.repeated(_STARTS), slot.reuse()
        starts = [ops.zeros_like(reuse), ops.maximum(reuse, _QUIET), slot.scattered()]
        level = within_budget(ops.concatenate(starts, axis=0))
        states = self.initial_states[:_STARTS], self.initial_states[_STARTS:]
        levels, costs = _advance(each, self.rounds, level, states[0], pricing.first_costs(level))
        apart = [each.power(level) for level in levels]

        multiplier = ops.mean(by_sample(costs.multiplier, _STARTS), axis=1, keepdims=True)
        spent = ops.sum(multiplier * by_sample(apart[-1], _STARTS), axis=-1)
        net_rates = ops.stop_gradient(by_sample(each.rates(apart[-1]), _STARTS) - spent)
        chosen = _best_on_each_subcarrier(net_rates)
        level, total = (
            ops.sum(chosen * by_sample(x, _STARTS), axis=1) for x in (levels[-1], costs.total)
        )
        level = ops.stop_gradient(within_budget(level))
        costs = pricing.Costs(total, multiplier[:, 0])
        levels, _ = _advance(slot, self.polishing, level, states[1], costs)
        return _Run(slot.power(reuse), apart, net_rates, [slot.power(level) for level in levels])

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form = self.form(x)
        run = self._run(Slot(form))
        unmerged = keep_best(by_sample(run.apart[-1], _STARTS), ops.sum(run.net_rates, axis=-1))
        found = [ops.swapaxes(power, 1, 2) for power in (run.reuse, unmerged, run.merged[-1])]
        if training:
            return form.scheduled(found[-1])
        candidates = [form.equal_power, *found]
        rates = [ops.sum(form.cell_maximum(form.offers(each)), axis=(1, 2)) for each in candidates]
        rates = ops.stack(rates, axis=1)
        scores = log_score(rates / (ops.max(rates, axis=1, keepdims=True) + TINY))
        return form.scheduled(keep_best(ops.stack(candidates, axis=1), scores))

    def _rate_loss(self, form: Any, actual: Any, progress: Tensor) -> tuple[Tensor, Tensor]:
        """Return the loss, and the stations' last powers (S, B, N).

        Each round is trained on the rate that it reaches, and a start most where it is the best.
        """
        slot, judge = Slot(form), Slot(actual)
        run, each, judges = self._run(slot), slot.repeated(_STARTS), judge.repeated(_STARTS)
        *earlier, ends = (by_sample(each.rates(power, judges), _STARTS) for power in run.apart)
        on_the_way = sum(ops.mean(log_score(ops.sum(r, axis=-1)), axis=1) for r in earlier)
        scale = ops.mean(ops.abs(run.net_rates), axis=1, keepdims=True) + TINY
        best = ops.softmax(run.net_rates / scale / (0.05 * 0.2**progress), axis=1)
        merged = log_score(ops.sum(best * ends, axis=(1, 2)))
        polished = log_score(ops.sum(slot.rates(run.merged[0], judge), axis=-1))
        last = ops.swapaxes(run.merged[-1], 1, 2)
        scheduled = ops.stop_gradient(form.first_in_cell(form.offers(last))) * form.to_users(last)
        final = log_score(actual.value(scheduled))
        return -final - merged - 0.3 * polished - (0.2 - 0.15 * progress) * on_the_way, last

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        return self._rate_loss(self.form(x), actual, progress)[0]

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Train on the rate, with a pull towards the labels: each is one local optimum of many."""
        form = self.form(x)
        loss, power = self._rate_loss(form, form, 1.0)
        error = ops.sum(ops.square(power - form.station_power(labels)), axis=-1)
        return loss + 0.1 * ops.mean(error, axis=-1)
