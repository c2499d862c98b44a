"""A whole form as one array, which is what Keras passes to a network and to a loss.

The array is `snr` (S, users, ...) with further columns along its third axis: those that the form's
class lists, and then the objective's number.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from solvers.arrays import Namespace, Tensor, indicator
from solvers.problems.objectives import BUILT_IN, OWN_NUMBER, Objective, Users


class Column(NamedTuple):
    """An attribute of a form that broadcasts to (S, users).

    Attributes:
        neutral: What is packed where the attribute is None.
        keyword: The problem's keyword behind it, if a network may leave that unserved.
        wide: Whether it instead has the shape (S, users, last axis of `snr`).
    """

    name: str
    neutral: float = 0.0
    keyword: str | None = None
    wide: bool = False


class Selected(Objective):
    """The built-in objective that each sample of a packed batch names by its number (S,)."""

    built_in = True

    def __init__(self, xp: Namespace, number: Tensor, among: Collection[str]) -> None:
        self.xp, self.number, self.name = xp, number, " or ".join(among)
        self._among = [BUILT_IN[name] for name in among]

    def matches(self, name: str) -> Tensor:
        return indicator(self.xp, self.number, float(list(BUILT_IN).index(name)))

    @property
    def sense(self) -> Tensor:
        return sum(self.matches(each.name) * each.sense for each in self._among)

    def value(self, users: Users, rates: Tensor, power: Tensor) -> Tensor:
        value = 0.0
        for each in self._among:
            chosen = self.matches(each.name)
            # Where it is not chosen, a power near zero must not overflow its gradient.
            safe = power + self.xp.expand_dims(1.0 - chosen, -1)
            value += chosen * each.value(users, rates, safe)
        return value

    def marginals(self, users: Users, rates: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        of_rates = of_power = 0.0
        for each in self._among:
            chosen = self.xp.expand_dims(self.matches(each.name), -1)
            by_rate, by_power = each.marginals(users, rates, power)
            of_rates, of_power = of_rates + chosen * by_rate, of_power + chosen * by_power
        return of_rates, of_power


def _number(xp: Namespace, objective: Objective) -> Tensor:
    if isinstance(objective, Selected):
        return xp.expand_dims(objective.number, -1)
    return float(list(BUILT_IN).index(objective.name) if objective.built_in else OWN_NUMBER)


def _per_user(packed: Tensor, column: int) -> Tensor:
    return packed[:, :, column] if len(packed.shape) == 3 else packed[:, :, column, 0]


def pack(form: Any, columns: Sequence[Column]) -> Tensor:
    """Return `form.snr` followed by the columns and the objective."""
    xp, snr = form.xp, form.snr
    # Not `zeros_like`: LiteRT folds a constant into one of no size.
    zero = xp.minimum(xp.abs(snr[:, :, 0]), 0.0)

    def filled(value: Tensor, wide: bool = False) -> Tensor:
        narrow = len(snr.shape) == 4 and not wide and not isinstance(value, float)
        return zero + (xp.expand_dims(value, -1) if narrow else value)

    given = [(getattr(form, column.name), column) for column in columns]
    parts = [filled(c.neutral if value is None else value, c.wide) for value, c in given]
    parts.append(filled(_number(xp, form.objective)))
    return xp.concatenate([snr, xp.stack(parts, axis=2)], axis=2)


def unpack(
    xp: Namespace,
    packed: Tensor,
    columns: Sequence[Column],
    objectives: Collection[str] | None,
    keywords: Collection[str] | None,
) -> dict[str, Any]:
    """Return the attributes of the form that `pack` was given, as far as a network serves them."""
    first = -len(columns) - 1
    attributes = {
        column.name: packed[:, :, place] if column.wide else _per_user(packed, place)
        for place, column in enumerate(columns, first)
        if keywords is None or column.keyword in (None, *keywords)
    }
    among = list(BUILT_IN if objectives is None else objectives)
    several = len(among) > 1
    objective = Selected(xp, _per_user(packed, -1)[:, 0], among) if several else BUILT_IN[among[0]]
    return attributes | {"snr": packed[:, :, :first], "objective": objective}
