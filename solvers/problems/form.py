"""The dimensionless form of a problem: its physics, its objective and its limits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from solvers.arrays import Namespace, Tensor
from solvers.problems import packing
from solvers.problems.limits import TOLERANCE, Limit, OwnBudget
from solvers.problems.objectives import RATE, Objective, as_objective
from solvers.problems.packing import Column

USER_COLUMNS = (Column("weights"), Column("budget"), Column("circuit"), Column("unit"))
"""What an objective needs beside the rates."""


@dataclass
class Form(ABC):
    """A batch of SNRs at full budget. Every formula takes fractions of the budget.

    `xp` is NumPy for solvers and scoring, and `keras.ops` for networks and losses. Formulas use
    only operations that survive ONNX and LiteRT export, and never read a size. A subclass writes
    `from_fields` and `rates`; the other defaults suit one power and one budget for each user.

    Attributes:
        weights: Each user's weight. Like the next two, it broadcasts to (S, users).
        budget: The budget behind each user's power, over `unit`.
        circuit: Each user's circuit power, over `unit`.
        unit: The sample's largest budget in watts, shape (S, 1).
    """

    OBJECTIVE: ClassVar[Objective] = RATE
    """The objective, unless a problem is given another."""
    COLUMNS: ClassVar[tuple[Column, ...]] = ()
    """The attributes that `pack` keeps beside `snr`, which then has 3 or 4 axes."""
    COMPLEX: ClassVar[bool] = False
    """Whether channels and allocations are complex: here, real and imaginary on a last axis."""

    xp: Namespace
    snr: Tensor
    _: KW_ONLY
    weights: Tensor = 1.0
    budget: Tensor = 1.0
    circuit: Tensor = 0.0
    unit: Tensor = 1.0
    objective: Objective = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self.objective = as_objective(self.objective or self.OBJECTIVE)

    @classmethod
    @abstractmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        """Build the form from physical quantities, shaped as `Problem.fields` shapes them."""

    @staticmethod
    def user_terms(xp: Namespace, fields: dict[str, Any]) -> dict[str, Any]:
        """Return the keyword attributes, where each user has a budget or all share one."""
        max_power = fields["max_power"]
        max_power = xp.expand_dims(max_power, -1) if len(max_power.shape) == 1 else max_power
        largest = xp.max(max_power, axis=-1, keepdims=True)
        unit = largest + (1.0 - xp.sign(largest))
        terms = {"budget": max_power / unit, "unit": unit, "objective": fields.get("objective")}
        if "circuit_power" in fields:
            terms["circuit"] = fields["circuit_power"] / unit
        return terms | ({"weights": fields["weights"]} if "weights" in fields else {})

    def pack(self) -> Tensor:
        """Return the whole form as one array, sample first: what a network takes as input.

        Under a built-in objective it counts power in units of the largest budget.
        """
        if not self.COLUMNS:
            return self.snr
        return packing.pack(
            replace(self, unit=1.0) if self.objective.built_in else self, self.COLUMNS
        )

    @classmethod
    def unpack(
        cls,
        xp: Namespace,
        packed: Tensor,
        objectives: Collection[str] | None = None,
        keywords: Collection[str] | None = None,
    ) -> Self:
        """Undo `pack`. Naming the only objectives and keywords in use makes a smaller graph."""
        if not cls.COLUMNS:
            return cls(xp, packed)
        attributes = packing.unpack(xp, packed, cls.COLUMNS, objectives, keywords)
        if not cls.OBJECTIVE.built_in:
            attributes["objective"] = cls.OBJECTIVE
        return cls(xp, **attributes)

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        """Return what turns fractions into an allocation, broadcastable to their shape."""
        return fields["max_power"]

    @cached_property
    def direct(self) -> Tensor:
        """The SNRs of the wanted links, shaped like an allocation."""
        return self.snr

    @property
    def snr_like_gain(self) -> Tensor:
        """The SNRs, laid out as the problem's `gain` is."""
        return self.snr

    @cached_property
    def reachable(self) -> Tensor:
        """1.0 for a user that can get some rate, and else 0.0; shape (S, users)."""
        return self.xp.sign(self._by_user(self.direct))

    @property
    def circuit_power(self) -> Tensor:
        """Each user's circuit power in watts."""
        return self.unit * self.circuit

    @abstractmethod
    def rates(self, fraction: Tensor) -> Tensor:
        """Return each user's rate in bit/s/Hz, shape (S, users)."""

    def capacity(self, sinr: Tensor) -> Tensor:
        """Return log2(1 + sinr)."""
        return self.xp.log1p(sinr) * (1.0 / math.log(2.0))

    def _by_user(self, values: Tensor) -> Tensor:
        axes = tuple(range(2, len(values.shape)))
        return self.xp.sum(values, axis=axes) if axes else values

    def power(self, fraction: Tensor) -> Tensor:
        """Return each user's transmit power in watts, shape (S, users)."""
        fraction = self.xp.square(fraction) if self.COMPLEX else fraction
        return self.unit * self.budget * self._by_user(fraction)

    def spent(self, fraction: Tensor) -> Tensor:
        """Return how much of each `max_power` is used, shape (S, budgets)."""
        return fraction

    def sum_rate(self, fraction: Tensor) -> Tensor:
        """Return the weighted sum of the users' rates, shape (S,)."""
        return RATE.value(self, self.rates(fraction), None)

    def value(self, fraction: Tensor) -> Tensor:
        """Return the objective, shape (S,)."""
        return self.objective.value(self, self.rates(fraction), self.power(fraction))

    def marginals(self, fraction: Tensor) -> tuple[Tensor, Tensor]:
        """Return the objective's derivatives by each user's rate and watts, each (S, users)."""
        return self.objective.marginals(self, self.rates(fraction), self.power(fraction))

    @property
    def limits(self) -> tuple[Limit, ...]:
        """Every constraint, in the order in which `project` enforces them."""
        return (OwnBudget(self.xp, self.spent),)

    def nonnegative(self, fraction: Tensor) -> Tensor:
        """Return `fraction` with negative powers at zero. The parts of a beam keep their signs."""
        return fraction if self.COMPLEX else self.xp.maximum(fraction, 0.0)

    def project(self, fraction: Tensor, ceiling: float = 1.0, smooth: bool = False) -> Tensor:
        """Return `fraction` moved inside every limit that can be enforced.

        Args:
            ceiling: What a sum past its bound is scaled to; float32 leaves room for rounding.
            smooth: Pass over the limits that would stop a gradient.
        """
        fraction = self.nonnegative(fraction)
        for limit in self.limits:
            fraction = limit.enforce(fraction, ceiling) if limit.SMOOTH or not smooth else fraction
        return fraction

    def margin(self, fraction: Tensor) -> Tensor:
        """Return the smallest relative margin of any limit, shape (S,)."""
        margins = [limit.margin(fraction) for limit in self.limits]
        return self.xp.min(self.xp.concatenate(margins, axis=-1), axis=-1)

    def satisfied(self, fraction: Tensor, slack: float = TOLERANCE) -> Tensor:
        """Return whether every limit holds, shape (S,)."""
        return self.margin(fraction) >= -slack

    def even(self) -> Tensor:
        """Return the pattern, shaped like the fractions, in which `equal_power` spends."""
        return self.xp.ones_like(self.direct)
