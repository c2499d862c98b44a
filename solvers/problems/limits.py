"""Limits on an allocation. Each takes fractions of the budget and gives a margin."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from solvers.arrays import Namespace, Tensor, first_maximum, indicator, positions

Formula: TypeAlias = Callable[[Tensor], Tensor]

TOLERANCE = 1e-6
"""The relative slack with which a limit counts as met."""


@dataclass
class Limit(ABC):
    """One kind of constraint, which may stand for several of its kind."""

    ENFORCED: ClassVar[bool] = True
    """Whether `enforce` meets it. A limit that is not enforced can be missed: an outage."""
    SMOOTH: ClassVar[bool] = True
    """Whether gradients pass through `enforce`."""

    xp: Namespace

    @abstractmethod
    def margin(self, fraction: Tensor) -> Tensor:
        """Return the relative room that is left, negative where it is broken; (S, constraints)."""

    def enforce(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        """Return `fraction` moved inside it, with sums at most `ceiling` times their bound."""
        return fraction


@dataclass
class Budget(Limit):
    """load(x) ≤ 1, for a sum of powers over its bound.

    Attributes:
        load: Gives the share of each bound that is in use, shape (S, constraints).
        spread: Takes a factor for each load, and gives the factor for each entry of x.
    """

    load: Formula
    spread: Formula = lambda factor: factor

    def margin(self, fraction: Tensor) -> Tensor:
        return 1.0 - self.load(fraction)

    def enforce(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        return fraction * self.spread(ceiling / self.xp.maximum(self.load(fraction), ceiling))


@dataclass
class OwnBudget(Budget):
    """x ≤ 1, where each power has a budget to itself, so that no sum can round past it."""

    def enforce(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        return self.xp.minimum(fraction, 1.0)


@dataclass
class MinimumRate(Limit):
    """rates(x) ≥ `least`, both in bit/s/Hz and of shape (S, users)."""

    ENFORCED = False

    rates: Formula
    least: Tensor

    def margin(self, fraction: Tensor) -> Tensor:
        unbound = 1.0 - self.xp.sign(self.least)
        return (self.rates(fraction) - self.least) / (self.least + unbound)


@dataclass
class OneUser(Limit):
    """At most one user on each subcarrier, for x of shape (S, users, subcarriers)."""

    def margin(self, fraction: Tensor) -> Tensor:
        xp = self.xp
        largest = xp.max(fraction, axis=1)
        return (largest - xp.sum(fraction, axis=1)) / (largest + (1.0 - xp.sign(largest)))

    def enforce(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        """Keep the user with the most power."""
        return fraction * first_maximum(self.xp, fraction, axis=1)


@dataclass
class OnOff(Limit):
    """Each x (S, K) is 0 or 1.

    Attributes:
        applies: 1.0 in the samples that have this limit, and else 0.0; broadcasts to (S, K).
        shared: Where links also share budgets: the part of link k's that link j takes when it
            is on, shape (S, K, K).
    """

    SMOOTH = False

    applies: Tensor
    shared: Tensor = None

    def margin(self, fraction: Tensor) -> Tensor:
        return -self.applies * self.xp.minimum(fraction, self.xp.abs(1.0 - fraction))

    def _fitting(self, on: Tensor, fraction: Tensor) -> Tensor:
        """Admit links to their shared budget, largest fraction first, until it is spent."""
        xp = self.xp

        def lead(values: Tensor) -> Tensor:
            return xp.sign(xp.expand_dims(values, 1) - xp.expand_dims(values, 2))

        def fits(load: Tensor) -> Tensor:
            return 1.0 - xp.sign(xp.maximum(load - (1.0 + 0.5 * TOLERANCE), 0.0))

        order = lead(positions(xp, fraction))
        on = on * fits(xp.sum(self.shared * indicator(xp, order, 0.0), axis=-1))
        ahead = xp.minimum(xp.sign(lead(fraction) - 0.5 * order) + 1.0, 1.0)
        return on * fits(xp.sum(self.shared * ahead * xp.expand_dims(on, 1), axis=-1))

    def enforce(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        """Round to the nearer of the two."""
        on = self.xp.sign(self.xp.maximum(fraction - 0.5, 0.0))
        on = on if self.shared is None else self._fitting(on, fraction)
        return self.applies * on + (1.0 - self.applies) * fraction
