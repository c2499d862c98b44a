"""Keras metrics for `compile(metrics=...)`.

The models here show them the channels, so they work with or without labels and beside Keras's
own. On another network, name the `problem` and fit with `problem.form().pack()` as the target.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import keras
from keras import ops

from solvers.arrays import Tensor
from solvers.errors import InputError
from solvers.problems import PROBLEMS
from solvers.problems.form import Form
from solvers.problems.ofdma import OFDMAForm
from solvers.support.options import checked_choice

_ROUNDING = 1e-4
"""The relative slack that a constraint needs in float32."""


class _Step(NamedTuple):
    form: Form
    raw: Callable[[], Tensor]
    labels: Tensor | None


_STEP: ContextVar[_Step | None] = ContextVar("step", default=None)


def _no_raw() -> Tensor:
    raise InputError(
        "under JAX a metric cannot reach a model's weights, and so not its unprojected output; "
        "call the metric on model.raw(x) after fit, or use KERAS_BACKEND=tensorflow."
    )


@contextmanager
def shown(form: Form, raw: Callable[[], Tensor], labels: Tensor | None) -> Iterator[None]:
    """Show the metrics a batch's channels and unprojected output, which Keras does not pass on."""
    token = _STEP.set(_Step(form, _no_raw if keras.backend.backend() == "jax" else raw, labels))
    try:
        yield
    finally:
        _STEP.reset(token)


def _overspent(form: Form, fraction: Tensor) -> Tensor:
    return ops.relu(ops.max(form.spent(form.nonnegative(fraction)), axis=-1) - 1.0)


def _feasible(form: Form, fraction: Tensor) -> Tensor:
    return ops.cast(form.satisfied(form.nonnegative(fraction), _ROUNDING), "float32")


def _equal_power_rate(form: Form) -> Tensor:
    ones = ops.ones_like(form.direct)
    if isinstance(form, OFDMAForm):  # the users take turns on every subcarrier
        return ops.mean(form.rates(ones / ops.sum(ones, axis=-1, keepdims=True)), axis=-1)
    return form.sum_rate(form.project(1e6 * form.even()))


class _Ratio(keras.metrics.Metric):
    """One sum over the samples divided by another."""

    def __init__(self, problem: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if problem is not None:
            checked_choice("problem", problem, PROBLEMS)
        self.problem = problem
        self.sums = self.add_variable(shape=(2,), initializer="zeros", name="sums")

    def terms(self, step: _Step, allocation: Tensor) -> tuple[Tensor, Tensor]:
        """Return each sample's part of the numerator and of the denominator."""
        raise NotImplementedError

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        y_pred = ops.cast(y_pred, "float32")
        if (step := _STEP.get()) is None:
            if self.problem is None:
                raise InputError(
                    f"outside an rrmzoo model, {type(self).__name__} needs problem=, "
                    f"one of {', '.join(PROBLEMS)}."
                )
            form = PROBLEMS[self.problem].FORM.unpack(ops, ops.cast(y_true, "float32"))
            step = _Step(form, lambda: y_pred, None)
        terms = ops.stack(self.terms(step, step.form.project(y_pred)))
        if sample_weight is not None:
            terms = terms * ops.reshape(ops.cast(sample_weight, "float32"), (1, -1))
        self.sums.assign_add(ops.sum(terms, axis=-1))

    def result(self) -> Tensor:
        return ops.divide_no_nan(self.sums[0], self.sums[1])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"problem": self.problem}


@keras.saving.register_keras_serializable("rrmzoo")
class RelativeRate(_Ratio):
    """The mean sum rate after projection, over that of the labels: paper 1's equation 15.

    Without labels it is relative to equal power, so a useful network is above 1.
    """

    def __init__(
        self, problem: str | None = None, name: str = "relative_rate", **kwargs: Any
    ) -> None:
        super().__init__(problem, name=name, **kwargs)

    def terms(self, step: _Step, allocation: Tensor) -> tuple[Tensor, Tensor]:
        form = step.form
        if step.labels is None:
            return form.sum_rate(allocation), _equal_power_rate(form)
        return form.sum_rate(allocation), form.sum_rate(form.project(step.labels))


@keras.saving.register_keras_serializable("rrmzoo")
class BudgetViolation(_Ratio):
    """By what share the unprojected output exceeds its most overspent budget, on average."""

    def __init__(
        self, problem: str | None = None, name: str = "budget_violation", **kwargs: Any
    ) -> None:
        super().__init__(problem, name=name, **kwargs)

    def terms(self, step: _Step, allocation: Tensor) -> tuple[Tensor, Tensor]:
        excess = _overspent(step.form, step.raw())
        return excess, ops.ones_like(excess)


@keras.saving.register_keras_serializable("rrmzoo")
class Outage(_Ratio):
    """The share of samples that break a constraint; with labels, of those whose label breaks none.

    Args:
        projected: Judge the allocation, which can miss only a minimum rate. Otherwise judge
            the unprojected output against every constraint, as paper 2 does.
    """

    def __init__(
        self,
        problem: str | None = None,
        projected: bool = True,
        name: str = "outage",
        **kwargs: Any,
    ) -> None:
        super().__init__(problem, name=name, **kwargs)
        self.projected = projected

    def terms(self, step: _Step, allocation: Tensor) -> tuple[Tensor, Tensor]:
        failed = 1.0 - _feasible(step.form, allocation if self.projected else step.raw())
        if step.labels is None:
            return failed, ops.ones_like(failed)
        solvable = _feasible(step.form, step.labels)
        return failed * solvable, solvable

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"projected": self.projected}
