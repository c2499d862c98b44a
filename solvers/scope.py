"""The problems that an allocator serves."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from solvers.problems.problem import Problem


@dataclass(frozen=True)
class Scope:
    """The problems that an allocator serves.

    Attributes:
        problem: Their class; `Problem` itself stands for every kind.
        objectives: Each objective's `key`; None for any, a user's own included.
        keywords: The further keywords that it honours, such as "min_rate"; None for all.
        sizes: One sample's gain shape, with None for each axis that may have any length.
        also: Further classes that it serves on the same terms.
    """

    problem: type[Problem]
    objectives: Collection[str] | None = ("rate",)
    keywords: Collection[str] | None = ()
    sizes: tuple[int | None, ...] | None = None
    also: tuple[type[Problem], ...] = ()

    def kind_of(self, problem: object) -> type[Problem]:
        """Return the one of its classes that a problem belongs to, or else the first."""
        return next((kind for kind in self.also if isinstance(problem, kind)), self.problem)

    def mismatch(self, problem: Problem) -> str | None:
        """Return why a problem of the right class lies outside, or None if it does not."""
        if self.sizes is not None:
            given = list(zip(problem.AXES, self.sizes, problem.shape[1:], strict=True))
            if any(size not in (None, length) for _, size, length in given):
                wanted = ", ".join(f"{axis}={size}" for axis, size, _ in given if size)
                return f"takes {wanted}, not {problem!r}"
        if self.objectives is not None and problem.objective.key not in self.objectives:
            served = " or ".join(map(repr, self.objectives))
            return f"serves the objective {served}, not {problem.objective.key!r}"
        if self.keywords is not None and (unserved := problem.demands - set(self.keywords)):
            return f"does not serve {' or '.join(sorted(unserved))}"
        return None

    def takes(self, problem: object) -> bool:
        """Return whether a problem is of its class, with that class's physics."""
        kind = self.kind_of(problem)
        return isinstance(problem, kind) and problem.behaves_as(kind)

    def __contains__(self, problem: Any) -> bool:
        return self.takes(problem) and self.mismatch(problem) is None

    @property
    def breadth(self) -> tuple[float, ...]:
        """Sorts the narrowest first."""
        counts = (math.inf if s is None else len(s) for s in (self.objectives, self.keywords))
        return (-len(self.problem.__mro__), *counts)


EVERYTHING = Scope(Problem, None, None)  # type: ignore[type-abstract]
