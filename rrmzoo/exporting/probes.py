"""Problems on which to check an export: real channels where there are some, and random ones."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rrmzoo.channels.site import UNITS, Site
from rrmzoo.exporting.planning import SAMPLES
from rrmzoo.exporting.signature import Signature
from rrmzoo.units import from_db
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.objectives import remembered

_MOST_GAINS = 2**16
_FREE_SIZE = 5


def _few(shape: tuple[int, ...]) -> int:
    return min(SAMPLES, max(1, _MOST_GAINS // math.prod(shape[1:])))


def _at_site(channels: Problem, site: Site) -> Problem:
    """Return these channels under a site's objective and limits."""
    own = channels.fields().keys() & channels.FIELDS.keys()
    keywords: dict[str, Any] = {n: None for n in own if channels.FIELDS[n].neutral is not None}
    keywords |= {name: np.asarray(value, float) for name, value in site.values.items()}
    if site.objective != channels.objective.key:
        keywords["objective"] = remembered(site.objective)
    return channels.replace(**keywords)


def _shapes(signature: Signature, site: Site) -> Iterator[tuple[int, ...]]:
    """Yield shapes of one sample that may fit the site's values: a new one first, its own last."""
    sizes, fields = list(signature.sizes), signature.kind.FIELDS
    for name, value in site.values.items():
        if np.ndim(value) and (axis := fields[name].axis) is not None:
            sizes[axis - 1] = sizes[axis - 1] or len(value) + fields[name].skip
    for free in (_FREE_SIZE, *filter(None, sizes)):  # a square matrix ties two axes
        yield tuple(size or free for size in sizes)
    if site.shape:
        yield tuple(size or own for size, own in zip(sizes, site.shape, strict=True))


def _random(signature: Signature, shape: tuple[int, ...], rng: np.random.Generator) -> Problem:
    """Return log-normal channels, with SNRs of 15 ± 10 dB."""
    example = signature.kind.example(shape)
    example = example[[0] * _few(example.shape)]
    noise, budget = (signature.units[unit] for unit in UNITS)
    gain = from_db(rng.normal(15, 10, example.shape)) * noise / budget
    if example.FORM.COMPLEX:
        gain = np.sqrt(gain) * np.exp(2j * np.pi * rng.random(example.shape))
    return example.replace(gain=gain)


def _varied(problem: Problem, signature: Signature, rng: np.random.Generator) -> Problem:
    """Return the problem with each real input that its class allows differing link by link."""
    for name in signature.inputs:
        kept = problem.FIELDS[name]
        if kept.dtype is np.float64 and not (signature.fixed and name in UNITS):
            unit = np.prod(np.power([signature.units[u] for u in UNITS], kept.dimension))
            # A limit that is left out, at zero or infinity, becomes one that binds now and then.
            binding: dict[Any, Any] = {0.0: 0.3 * unit, math.inf: 4.0 * unit}
            value: Any = problem.fields().get(name, binding.get(kept.neutral, kept.neutral))
            with contextlib.suppress(InputError):
                spread = rng.uniform(0.5, 1.0, kept.shape(problem.shape))
                problem = problem.replace(**{name: value * spread})
    return problem


def probes(
    signature: Signature, site: Site, like: Problem | None, scenario: Problem | None
) -> list[Problem]:
    """Return `like` or the scenario's channels, and random ones, or raise if none fit the site."""
    rng, real = np.random.default_rng(0), []
    if like is not None:
        real.append(like[: _few(like.shape)])
    elif isinstance(scenario, signature.kind):
        with contextlib.suppress(InputError):  # the site's values may be for another size
            real.append(_at_site(scenario[: _few(scenario.shape)], site))
    for shape in _shapes(signature, site):
        try:
            drawn = _at_site(_random(signature, shape, rng), site)
        except InputError as error:
            fault = error
        else:
            return [*real, _varied(drawn, signature, rng)]
    if not real:
        raise fault
    return real
