"""What an exported file takes, what it has fixed, and so which problems it can answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.site import UNITS, matters
from solvers.arrays import Namespace, Tensor
from solvers.errors import InputError, WrongProblemError
from solvers.problems import Problem
from solvers.problems.storage import named_kind
from solvers.registry import refusal
from solvers.scope import Scope

_SAME = 1e-6
"""The relative gap within which a limit counts as the one that was fixed."""
_FAINTEST_NOISE = 1e-30
"""Below this, float32 loses gains that matter beside the noise."""
_TAKE_ALL = "export it with --signature full, or --like such a problem"


def _shown(value: Any) -> str:
    if value is None:
        return "none"
    array = np.asarray(value, np.float64)
    if (array == array.flat[0]).all():
        return f"{array.flat[0]:.6g}"
    return np.array2string(array.reshape(-1), threshold=6, formatter={"float": "{:.6g}".format})


@dataclass(frozen=True)
class Signature:
    """The contract of an exported graph, as JSON values.

    Attributes:
        problem: The `NAME` of the kind of problem; the next three are as in a `Scope`.
        inputs: The numeric keywords that it takes with one value for each sample and link.
        scalars: Those of `UNITS` that it takes as one number.
        fixed: The values that the other keywords have when noise and budget are `units`.
        ignored: The keywords that can make no difference to this model and objective.
        lookback: As in the model, like `copies`.
    """

    problem: str
    objective: str
    keywords: list[str] | None
    sizes: list[int | None]
    inputs: list[str]
    scalars: list[str]
    fixed: dict[str, Any]
    units: dict[str, float]
    ignored: list[str]
    lookback: int
    copies: int

    @cached_property
    def kind(self) -> type[Problem]:
        """The class of the problems."""
        return named_kind(self.problem, "the export")

    @cached_property
    def scope(self) -> Scope:
        """The problems that the model serves, under the one objective that is fixed."""
        return Scope(self.kind, (self.objective,), self.keywords, tuple(self.sizes))

    @cached_property
    def specs(self) -> dict[str, tuple[tuple[int | None, ...], type]]:
        """Each input's shape and type. A complex channel has its two parts on a last axis."""
        parts = (2,) if self.kind.FORM.COMPLEX else ()
        specs: dict[str, Any] = {self.kind.CHANNEL: ((None, *self.sizes, *parts), np.float32)}
        specs |= dict.fromkeys(self.scalars, ((), np.float32))
        for name in self.inputs:
            kept = self.kind.FIELDS[name]
            whole = np.issubdtype(kept.dtype, np.integer)
            axes = len(kept.shape((1,) * (1 + len(self.sizes))))
            specs[name] = ((None,) * axes, np.int32 if whole else np.float32)
        return specs

    def scaled(self, xp: Namespace, name: str, value: Tensor, fields: dict[str, Any]) -> Tensor:
        """Return a fixed keyword's value at each sample's largest noise and budget."""
        for unit, exponent in zip(UNITS, self.kind.FIELDS[name].dimension, strict=True):
            if exponent:
                given = fields[unit]
                largest = xp.max(given, axis=-1) if len(given.shape) > 1 else given
                ratio = largest / self.units[unit] + (1.0 - xp.sign(largest))
                value = value * xp.reshape(ratio, (-1, *[1] * (len(value.shape) - 1))) ** exponent
        return value

    def _difference(self, problem: Problem, fields: dict[str, Any]) -> str | None:
        """Return how a problem's keywords differ from what the graph would take them for."""
        for name in self.scalars:
            if any(fields[name].strides) and np.ptp(fields[name]):
                return f"takes one {name} for all samples and links, but here it varies"
        for name, kept in self.kind.FIELDS.items():
            given = fields.get(name, kept.neutral)
            if name in self.fixed:
                value = np.array(self.fixed[name], float, ndmin=len(kept.shape(problem.shape)))
                value = self.scaled(np, name, value, fields)
                if given is None or not _same(given, value):
                    return f"has {name} fixed at {_shown(value)}, but here it is {_shown(given)}"
            elif name in self.specs:
                if given is None:
                    return f"takes {name}, which this problem lacks"
            elif name in fields and name not in self.ignored and _is_set(problem, name):
                return f"does not take {name}"
        return None

    def checked_fields(self, name: str, problem: Problem) -> dict[str, Any]:
        """Return a problem's fields, or raise if the export `name` would answer another problem."""
        if problem not in self.scope:
            raise refusal(name, problem, [self.scope])
        fields = problem.fields()
        if difference := self._difference(problem, fields):
            raise WrongProblemError(f"{name} {difference}; {_TAKE_ALL}.")
        if fields["noise"].flat[0] < _FAINTEST_NOISE:
            raise InputError(f"{name} works in float32, so give the noise in a smaller unit.")
        return fields

    def feeds(self, fields: dict[str, Any], shape: tuple[int, ...]) -> dict[str, NDArray]:
        """Return the graph's inputs, from the fields of a problem of this shape."""
        feeds = {self.kind.CHANNEL: fields["gain"].astype(np.float32)}
        for name in self.scalars:
            feeds[name] = np.array(fields[name].flat[0], np.float32)
        for name in self.inputs:
            kept = self.kind.FIELDS[name]
            feeds[name] = np.empty(kept.shape(shape), self.specs[name][1])
            feeds[name][...] = fields.get(name, kept.neutral)
        return feeds

    def __str__(self) -> str:
        fixed = [f"objective = {self.objective}"]
        for name, value in self.fixed.items():
            exponents = zip(UNITS, self.kind.FIELDS[name].dimension, strict=True)
            at = " and ".join(f"{u} = {self.units[u]:.6g}" for u, power in exponents if power)
            fixed.append(f"{name} = {_shown(value)}" + f" (at {at}, and scaled with it)" * bool(at))
        return f"inputs: {', '.join(self.specs)}; output: power\nfixed: {', '.join(fixed)}"


def _same(given: NDArray, value: NDArray) -> bool:
    return bool(((value * (1 - _SAME) <= given) & (given <= value * (1 + _SAME))).all())


def _is_set(problem: Problem, name: str) -> bool:
    return name in problem.keywords(derived=False) and matters(problem, name)
