"""The dimensionless form of a problem, in which every formula is written."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from solvers.arrays import Namespace, Tensor

TOLERANCE = 1e-6
"""The relative slack with which a constraint counts as met."""


@dataclass
class Form(ABC):
    """A batch of SNRs at full budget, with formulas that take fractions of the budget.

    `xp` is NumPy for solvers and scoring, and `keras.ops` for networks and losses. Formulas use
    only operations that survive ONNX and LiteRT export, and never read a size.
    """

    xp: Namespace
    snr: Tensor

    @classmethod
    @abstractmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        """Build the form from physical quantities, shaped as `Problem.fields` shapes them."""

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor) -> Self:
        """Undo `pack`."""
        return cls(xp, packed)

    def pack(self) -> Tensor:
        """Return the whole form as one array, sample first: what a network takes as input."""
        return self.snr

    @cached_property
    def direct(self) -> Tensor:
        """The SNRs of the wanted links, shaped like an allocation."""
        return self.snr

    @staticmethod
    @abstractmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        """Return the budget behind each entry of an allocation, broadcastable to its shape."""

    @abstractmethod
    def rates(self, fraction: Tensor) -> Tensor:
        """Return each user's rate in bit/s/Hz, shape (S, users)."""

    @abstractmethod
    def spent(self, fraction: Tensor) -> Tensor:
        """Return how much of each budget is used, shape (S, budgets)."""

    @abstractmethod
    def project(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        """Return `fraction` moved inside the power constraints.

        A sum that exceeds `ceiling` is scaled down to it; float32 callers leave room for rounding.
        """

    def sum_rate(self, fraction: Tensor) -> Tensor:
        """Return the weighted sum of the users' rates, shape (S,)."""
        return self.xp.sum(self.rates(fraction), axis=-1)

    def value(self, fraction: Tensor) -> Tensor:
        """Return the objective, shape (S,)."""
        return self.sum_rate(fraction)

    def satisfied(self, fraction: Tensor) -> Tensor:
        """Return whether the constraints other than the budgets hold, shape (S,)."""
        return self.xp.min(self.spent(fraction), axis=-1) >= 0.0

    def capacity(self, sinr: Tensor) -> Tensor:
        """Return log2(1 + sinr)."""
        return self.xp.log1p(sinr) * (1.0 / math.log(2.0))

    def shrink(self, load: Tensor, ceiling: float) -> Tensor:
        """Return the factor, at most 1, that brings `load` down to `ceiling`."""
        return ceiling / self.xp.maximum(load, ceiling)
