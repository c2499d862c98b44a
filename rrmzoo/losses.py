"""A loss for any objective, and the papers' penalty losses, for any Keras network.

`y_pred` is always unprojected fractions of the budget, so no loss depends on a unit of power.
A loss that needs no labels takes the packed form, `problem.form().pack()`, as `y_true`.
"""

import dataclasses
from typing import Any

import keras
from keras import ops

from solvers.arrays import TINY, Tensor
from solvers.errors import InputError
from solvers.problems import PROBLEMS, MultiCell, Problem, SingleLink
from solvers.problems.d2d import D2DForm
from solvers.problems.form import Form
from solvers.problems.multi_cell import MultiCellForm
from solvers.problems.objectives import BUILT_IN, remembered
from solvers.problems.storage import named_kind
from solvers.support.options import checked_choice, checked_number

FLOOR = 1e-12
"""Added before a logarithm, so that a zero gain or rate stays finite."""
_SHORTFALL_WEIGHT = 5.0
"""Above the nats of rate that most links need, so that dropping one never pays in power."""


def _sum_by_sample(values: Tensor) -> Tensor:
    return ops.sum(values, axis=tuple(range(1, len(values.shape))))


def utility(form: Form, value: Tensor) -> Tensor:
    """Return an objective's values (S,) on a scale on which more is better and 0.01 is 1 %.

    That is the logarithm of a built-in one. A user's may be negative, so it is over its mean size.
    """
    if form.objective.built_in:
        return form.objective.sense * ops.log(value + FLOOR)
    return form.objective.sense * value / ops.stop_gradient(ops.mean(ops.abs(value)) + TINY)


def objective_cost(form: Form, fraction: Tensor) -> Tensor:
    """Return −`utility`, plus Σ ln(bound/reached) over the limits that are missed; shape (S,)."""
    cost = -utility(form, form.value(fraction))
    for limit in form.limits:
        if not limit.ENFORCED:
            shortfall = -ops.log(1e-6 + ops.clip(1.0 + limit.margin(fraction), 0.0, 1.0 - 1e-6))
            cost += _SHORTFALL_WEIGHT * _sum_by_sample(shortfall)
    return cost


@keras.saving.register_keras_serializable("rrmzoo")
class ObjectiveLoss(keras.losses.Loss):
    """`objective_cost` after the projection onto the limits, for any problem and objective.

    Args:
        problem: Gives the kind and the objective. The channels and limits come with `y_true`.
    """

    def __init__(self, problem: Problem | dict[str, str], **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        if isinstance(problem, Problem):
            self.kind, self.objective = type(problem), problem.objective
        elif isinstance(problem, dict):
            self.kind = named_kind(problem["kind"], "the loss")
            self.objective = remembered(problem["objective"])
        else:
            raise InputError(f"ObjectiveLoss takes a problem, not {problem!r}.")

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        form = dataclasses.replace(self.kind.FORM.unpack(ops, y_true), objective=self.objective)
        fraction = ops.reshape(y_pred, (ops.shape(y_true)[0], *ops.shape(form.even())[1:]))
        return objective_cost(form, form.project(fraction, smooth=True))

    def get_config(self) -> dict[str, Any]:
        problem = {"kind": self.kind.NAME, "objective": self.objective.key}
        return super().get_config() | {"problem": problem}


def _station_miss(form: MultiCellForm, fraction: Tensor) -> Tensor:
    """Return Σ (spent − 1)² over the stations that have a user."""
    return _sum_by_sample(ops.max(form.member, axis=1) * ops.square(form.spent(fraction) - 1.0))


class _BudgetedLoss(keras.losses.Loss):
    def __init__(self, budget_weight: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.budget_weight = checked_number("budget_weight", budget_weight)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"budget_weight": self.budget_weight}


@keras.saving.register_keras_serializable("rrmzoo")
class BudgetedSquaredError(_BudgetedLoss):
    """Paper 1's equation 12: Σ (p̂ − p)² + β·(Σ p̂ − 1)², in fractions of the budget.

    `y_true` is the labels. With several stations it is the labels (S, U, N) followed along the
    last axis by `problem.form().airtime` (S, U, B), which gives each station its own budget term.

    Args:
        budget_weight: β, a pure number. At 0 the loss is the plain squared error.
    """

    def __init__(self, budget_weight: float = 0.1, **kwargs: Any) -> None:
        super().__init__(budget_weight, **kwargs)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        length = y_pred.shape[-1]
        if length is None or y_true.shape[-1] in (None, length):
            miss = ops.square(_sum_by_sample(y_pred) - 1.0)
        else:
            y_true, airtime = y_true[..., :length], y_true[..., length:]
            miss = _station_miss(MultiCellForm(ops, None, airtime), y_pred)
        return _sum_by_sample(ops.square(y_pred - y_true)) + self.budget_weight * miss


@keras.saving.register_keras_serializable("rrmzoo")
class BudgetedRateLoss(_BudgetedLoss):
    """Paper 1's equation 17: −(sum rate) + β·Σ (spent − 1)² over stations. It needs no labels.

    Rates and budgets count each user's time share α. A negative output earns and spends nothing.

    Args:
        budget_weight: β, in bit/s/Hz: the cost of missing a budget by the whole of it.
        problem: "multicell", or "single-link" for one station with one user.
    """

    def __init__(
        self, budget_weight: float = 300.0, problem: str = MultiCell.NAME, **kwargs: Any
    ) -> None:
        super().__init__(budget_weight, **kwargs)
        self.problem = checked_choice("problem", problem, (MultiCell.NAME, SingleLink.NAME))

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        form, fraction = PROBLEMS[self.problem].FORM.unpack(ops, y_true), ops.relu(y_pred)
        if isinstance(form, MultiCellForm):
            miss = _station_miss(form, fraction)
        else:
            miss = _sum_by_sample(ops.square(form.spent(fraction) - 1.0))
        return self.budget_weight * miss - form.sum_rate(fraction)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"problem": self.problem}


class _D2DLoss(keras.losses.Loss):
    """An objective + λ1·Σ tanh([ln(I/I_T)]⁺) over channels + λ2·Σ tanh([R_T − rate]⁺) over pairs.

    There is no budget term: the network must keep each pair's fractions to a sum of at most 1.
    """

    OBJECTIVE: str

    def __init__(
        self, interference_weight: float = 10.0, rate_weight: float = 10.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.interference_weight = checked_number("interference_weight", interference_weight)
        self.rate_weight = checked_number("rate_weight", rate_weight)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        form = dataclasses.replace(
            D2DForm.unpack(ops, y_true), objective=BUILT_IN[self.OBJECTIVE], unit=1.0
        )
        fraction = ops.relu(y_pred)
        excess = ops.log(ops.maximum(form.leaked(fraction), 1.0))
        shortfall = ops.relu(form.min_rate - form.rates(fraction))
        return (
            -form.objective.sense * form.value(fraction)
            + self.interference_weight * _sum_by_sample(ops.tanh(excess))
            + self.rate_weight * _sum_by_sample(ops.tanh(shortfall))
        )

    def get_config(self) -> dict[str, Any]:
        weights = {"interference_weight": self.interference_weight, "rate_weight": self.rate_weight}
        return super().get_config() | weights


@keras.saving.register_keras_serializable("rrmzoo")
class D2DRateLoss(_D2DLoss):
    """Paper 2's loss for spectral efficiency: minus the sum rate, plus two penalties.

    Args:
        interference_weight: In bit/s/Hz, the most that one channel over its limit costs.
        rate_weight: In bit/s/Hz, the most that one pair under its minimum rate costs.
    """

    OBJECTIVE = "rate"


@keras.saving.register_keras_serializable("rrmzoo")
class D2DEfficiencyLoss(_D2DLoss):
    """Paper 2's loss for energy efficiency: −Σ rate/(power + circuit power), plus two penalties.

    Power counts in units of the largest budget, so the weights of `D2DRateLoss` are here in
    bit/s/Hz per budget.
    """

    OBJECTIVE = "efficiency"


@keras.saving.register_keras_serializable("rrmzoo")
class D2DPowerLoss(_D2DLoss):
    """Paper 2's loss for transmit power: the total power, plus two penalties.

    Power counts in units of the largest budget, and so do the weights of `D2DRateLoss`.
    """

    OBJECTIVE = "power"
