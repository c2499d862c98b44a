"""A problem's objective and limits apart from its channels: what a tuned model remembers."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from solvers.problems import Problem
from solvers.problems.checks import Field
from solvers.problems.storage import named_kind

UNITS = ("noise", "max_power")
"""What every other quantity is relative to, in the order of `Field.dimension`."""


def is_layout(kept: Field) -> bool:
    """Return whether a field numbers the gains' stations or neighbours, and so comes with them."""
    return np.issubdtype(kept.dtype, np.integer) and kept.neutral is None


def plain(value: ArrayLike) -> Any:
    """Return numbers as JSON holds them, with infinity as "inf"."""
    array = np.asarray(value, np.float64)
    return np.where(np.isinf(array), "inf", array.astype(object)).tolist()


def matters(problem: Problem, name: str) -> bool:
    """Return whether a problem would be another without one of its numeric keywords."""
    kept, fields = problem.FIELDS[name], problem.fields()
    if kept.neutral is not None:
        return bool((fields[name] != kept.neutral).any())
    if not kept.optional:
        return True
    del fields[name]
    try:
        without = problem.FORM.from_fields(np, fields).pack()
    except KeyError:
        return True
    return not np.allclose(without, problem.form().pack(), rtol=1e-9, atol=0.0)


@dataclass(frozen=True)
class Site:
    """The setting in which a model is to work, as JSON values.

    Attributes:
        problem: The `NAME` of the kind of problem.
        objective: Its `key`.
        values: Each numeric keyword, as a scalar or as one value a link.
        varying: The keywords that differ among the samples, whose `values` are only typical.
        shape: That of one sample's gains, if it is known.
    """

    problem: str
    objective: str
    values: dict[str, Any] = field(default_factory=dict)
    varying: list[str] = field(default_factory=list)
    shape: list[int] = field(default_factory=list)

    @property
    def kind(self) -> type[Problem]:
        """The class of the problems."""
        return named_kind(self.problem, "the model")

    @classmethod
    def of(cls, problem: Problem, model: Any) -> Self:
        """Return what a problem that this model serves sets beside its channels."""
        values, varying = {}, []
        for name, array in problem.fields().items():
            kept = problem.FIELDS.get(name)
            if kept is None or is_layout(kept):
                continue
            if not any(matters(problem[rows], name) for rows in problem.pieces()):
                continue
            if (array == array.flat[0]).all():
                values[name] = plain(array.flat[0])
            elif (array == array[0]).all() and not kept.like_gain:
                values[name] = plain(array[0])
            else:
                values[name] = plain(np.quantile(array, 0.5, method="lower"))
                varying.append(name)
        # Time shares are valid only beside their stations, so one sample's stand for both.
        tied = [n for n, kept in problem.FIELDS.items() if kept.optional and kept.axis is not None]
        if values.keys() & tied:
            values |= {n: plain(array[0]) for n, array in problem.fields().items() if n in tied}
        kind = model.scope.kind_of(problem)
        return cls(kind.NAME, problem.objective.key, values, varying, list(problem.shape[1:]))


def remember_site(model: Any, problem: Problem) -> None:
    """Put a problem's objective and limits on a model's card, where an export finds them."""
    model.update_card(site=vars(Site.of(problem, model)))
