"""Objectives: what turns the users' rates R and powers p into one value.

Each is written once, over an array namespace, for scoring in NumPy and for losses in Keras.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np

from solvers.arrays import TINY, FloatArray, Namespace, Tensor, first_maximum
from solvers.errors import InputError

Function: TypeAlias = Callable[[Namespace, Tensor, Tensor], Tensor]

_LEFT_OUT = 1e30
"""Stands for the rate of a user that a minimum passes over."""
_STEP = 1e-6
"""The relative step of a numerical derivative."""


class Users(Protocol):
    """What a built-in objective knows of the users. Each array broadcasts to (S, users)."""

    xp: Namespace
    weights: Tensor

    @property
    def circuit_power(self) -> Tensor:
        """What each draws besides its transmit power."""

    @property
    def reachable(self) -> Tensor:
        """1.0 for a user that can get some rate, and else 0.0."""


class Objective:
    """A user's own objective, named after its function.

    Args:
        function: `function(xp, rates, power)` takes NumPy or `keras.ops`, rates in bit/s/Hz and
            powers in the unit of `max_power`, both (S, users). It returns (S,), of either sign.
        minimised: Whether a lower value is better.
    """

    built_in = False
    """A built-in value is never negative, and another unit of power only rescales it."""
    needs_circuit_power = False

    def __init__(self, function: Function, minimised: bool = False) -> None:
        if not callable(function):
            raise InputError(f"an Objective takes a function(xp, rates, power), not {function!r}.")
        self.function, self.minimised = function, bool(minimised)
        self.name: str = getattr(function, "__name__", type(function).__name__)

    @property
    def sense(self) -> Tensor:
        """1.0 if more is better, and −1.0 if less is."""
        return -1.0 if self.minimised else 1.0

    @property
    def key(self) -> str:
        """What a card or a scope calls it: a built-in's name, or as in "maximise satisfaction"."""
        verb = "minimise" if self.minimised else "maximise"
        return self.name if self.built_in else f"{verb} {self.name}"

    def matches(self, name: str) -> Tensor:
        """Return 1.0 if this is the named built-in, and else 0.0: an input for a network."""
        return float(self.key == name)

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        """Return each sample's value, shape (S,)."""
        if users.xp is not np:
            return self.function(users.xp, rates, power)
        with np.errstate(all="ignore"):
            value = np.asarray(self.function(np, rates, power), dtype=np.float64)
        if value.shape != rates.shape[:1]:
            raise InputError(
                f"the objective {self.name} returns shape {value.shape} for rates of shape "
                f"{rates.shape}; return one value a sample, as xp.sum(..., axis=-1) does."
            )
        if np.isnan(value).any():
            raise InputError(
                f"the objective {self.name} returns NaN; it must take any rate and power from "
                "zero up, so guard its logarithms and divisions."
            )
        return value

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        """Return ∂value/∂R and ∂value/∂p, each (S, users).

        For a user's function they are forward differences, in NumPy alone.
        """
        count = rates.shape[-1]
        point = np.concatenate([rates, power], axis=-1)
        sizes = [part + 1e-3 * part.max(axis=-1, keepdims=True) + TINY for part in (rates, power)]
        step = _STEP * np.concatenate(sizes, axis=-1)
        moved = point[:, np.newaxis] + np.eye(2 * count + 1, 2 * count) * step[:, np.newaxis]
        moved = moved.reshape(-1, 2 * count)
        values = self.value(users, moved[:, :count], moved[:, count:]).reshape(len(point), -1)
        with np.errstate(invalid="ignore"):
            slopes: FloatArray = np.nan_to_num((values[:, :-1] - values[:, -1:]) / step)
        return slopes[:, :count], slopes[:, count:]

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return repr(self.name) if self.built_in else f"Objective({self.name})"


class _BuiltIn(Objective):
    """Equal to its name, which is how a problem is given it."""

    built_in = True

    def __init__(self, name: str, minimised: bool = False) -> None:
        self.name, self.minimised = name, minimised

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | _BuiltIn) and str(other) == self.name

    def __hash__(self) -> int:
        return hash(self.name)


class _SumRate(_BuiltIn):
    """Σ w·R."""

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        return users.xp.sum(users.weights * rates, axis=-1)

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        return users.weights * users.xp.ones_like(rates), users.xp.zeros_like(power)


class _MaxMin(_BuiltIn):
    """min R/w, over the users that have a weight and can get a rate."""

    def _ratios(self, users: Users, rates: Tensor) -> tuple[Tensor, Tensor]:
        """Return R/w and 1/w. A user that is left out has a huge ratio and a zero."""
        xp, weights = users.xp, users.weights * users.reachable
        inverse = xp.sign(weights) / xp.maximum(weights, TINY)
        return rates * inverse + _LEFT_OUT * (1.0 - xp.sign(weights)), inverse

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        xp, (ratios, inverse) = users.xp, self._ratios(users, rates)
        return xp.min(ratios, axis=-1) * xp.sign(xp.max(inverse, axis=-1))

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        xp, (ratios, inverse) = users.xp, self._ratios(users, rates)
        return first_maximum(xp, -ratios, axis=-1) * inverse, xp.zeros_like(power)


class _ProportionalFair(_BuiltIn):
    """exp(Σ w·ln R / Σ w), over the same users."""

    def _shares(self, users: Users) -> Tensor:
        xp, weights = users.xp, users.weights * users.reachable
        return weights / xp.maximum(xp.sum(weights, axis=-1, keepdims=True), TINY)

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        xp, shares = users.xp, self._shares(users)
        mean = xp.exp(xp.sum(shares * xp.log(xp.maximum(rates, TINY)), axis=-1))
        starved = xp.max(shares * (1.0 - xp.sign(rates)), axis=-1)
        return mean * (xp.sign(xp.max(shares, axis=-1)) - xp.sign(starved))

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        xp = users.xp
        mean = xp.expand_dims(self.value(users, rates, power), -1)
        return mean * self._shares(users) / xp.maximum(rates, TINY), xp.zeros_like(power)


class _Efficiency(_BuiltIn):
    """Σ w·R/(p + circuit power)."""

    needs_circuit_power = True

    def _drawn(self, users: Users, power: Tensor) -> Tensor:
        return users.xp.maximum(power + users.circuit_power, TINY)

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        return users.xp.sum(users.weights * rates / self._drawn(users, power), axis=-1)

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        drawn = self._drawn(users, power)
        return users.weights / drawn, -users.weights * rates / drawn / drawn


class _GlobalEfficiency(_Efficiency):
    """Σ w·R / Σ (p + circuit power)."""

    def _drawn(self, users: Users, power: Tensor) -> Tensor:
        return users.xp.sum(super()._drawn(users, power), axis=-1, keepdims=True)

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        per_watt = users.xp.ones_like(power) / self._drawn(users, power)
        value = users.xp.expand_dims(self.value(users, rates, power), -1)
        return users.weights * per_watt, -value * per_watt


class _TotalPower(_BuiltIn):
    """Σ p."""

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        return users.xp.sum(power, axis=-1)

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        return users.xp.zeros_like(rates), users.xp.ones_like(power)


BUILT_IN: dict[str, Objective] = {
    objective.name: objective
    for objective in (
        _SumRate("rate"),
        _Efficiency("efficiency"),
        _TotalPower("power", minimised=True),
        _MaxMin("max-min"),
        _ProportionalFair("proportional-fair"),
        _GlobalEfficiency("global-efficiency"),
    )
}
"""By name. The order numbers them in a packed form, and so in networks' weights."""
RATE = BUILT_IN["rate"]
OWN_NUMBER = len(BUILT_IN)


def as_objective(given: Any) -> Objective:
    """Return the objective for a built-in's name or an `Objective`."""
    if isinstance(given, Objective):
        return given
    if isinstance(given, str) and given in BUILT_IN:
        return BUILT_IN[given]
    own = "wrap it as solvers.Objective(function)" if callable(given) else "or a solvers.Objective"
    raise InputError(f"objective is {given!r}; choose {', '.join(BUILT_IN)}, {own}.")


def remembered(key: str) -> Objective:
    """Return the objective with this `key`. A user's comes back as a name, without its code."""
    if key in BUILT_IN:
        return BUILT_IN[key]
    verb, _, name = key.partition(" ")

    def missing(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
        raise InputError(f"a file holds no code, so give a problem that has the objective {name}.")

    missing.__name__ = name
    return Objective(missing, minimised=verb == "minimise")
