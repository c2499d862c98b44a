"""Deciding what an export fixes and what it takes, so that nothing that was set is dropped."""

import warnings
from typing import Any

import numpy as np

from rrmzoo.channels.site import UNITS, Site, is_layout, plain
from rrmzoo.exporting.signature import Signature
from rrmzoo.files.keywords import keyword_names
from rrmzoo.files.quantities import quantity
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.presets.registry import PRESETS
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.checks import numeric
from solvers.problems.objectives import as_objective, remembered
from solvers.support.options import checked_choice

SAMPLES = 32
"""Of the preset's scenario, and of each problem on which an export is checked."""
_GAIN = (1, -1)
"""The dimension of a gain: noise over power."""


def scenario_of(model: AllocationModel) -> Problem | None:
    """Return channels from the scenario of the model's preset, if it has one."""
    preset = PRESETS.get(model.card_entry("preset", ""))
    return preset.trials[0].draw(SAMPLES, 0) if preset and preset.sizes == model.sizes else None


def _remembered_site(model: AllocationModel, scenario: Problem | None) -> Site:
    if site := model.card_entry("site"):
        return Site(**site)
    limits = dict(model.card_entry("scenario_limits", {}))
    if model.card_entry("finetuned") and limits.keys() - set(UNITS):
        warnings.warn(
            f"{model.name} was tuned by rrmzoo 0.1.0, which did not record its limits, so those "
            "of its scenario stand in; give yours with like.",
            stacklevel=5,
        )
    if scenario is not None:
        return Site.of(scenario, model)
    return Site(model.PROBLEM.NAME, limits.pop("objective", model.example().objective.key), limits)


def check_keywords(kind: type[Problem], keywords: dict[str, Any]) -> None:
    """Raise unless this kind of problem has each of the keywords."""
    if unknown := sorted(keywords.keys() - keyword_names(kind).keys()):
        raise InputError(
            f"{unknown[0]} does not apply to an export for {kind.NAME} problems, which take "
            f"{', '.join(keyword_names(kind))}."
        )


def _value(kind: type[Problem], name: str, given: Any) -> Any:
    array = numeric(name, quantity(name, given, kind.FIELDS[name]))
    if array.ndim > 1 or is_layout(kind.FIELDS[name]):
        raise InputError(f"such a {name} belongs to certain channels; give those as like.")
    return plain(array.flat[0] if array.size == 1 else array)


def site_for(model: AllocationModel, scenario: Problem | None, keywords: dict[str, Any]) -> Site:
    """Return what the model was tuned for, or else its scenario, with these keywords changed."""
    site, changes = _remembered_site(model, scenario), dict(keywords)
    kinds = {kind.NAME: kind for kind in (model.PROBLEM, *model.ALSO)}
    kind = kinds[checked_choice("problem", changes.pop("problem", site.problem), kinds)]
    check_keywords(kind, changes)
    objective = as_objective(changes.pop("objective", remembered(site.objective))).key
    kept = kind.FIELDS.keys() - changes.keys()
    values = {name: value for name, value in site.values.items() if name in kept}
    values |= {name: _value(kind, name, v) for name, v in changes.items() if v is not None}
    varying = [name for name in site.varying if name in kept]
    site = Site(kind.NAME, objective, values, varying, site.shape)
    for name in changes.keys() & values.keys():
        if unknown := _unknown_units(kind, site, name):
            raise InputError(f"{name} is fixed relative to {unknown[0]}, so give that too.")
    return site


def _unknown_units(kind: type[Problem], site: Site, name: str) -> list[str]:
    """Return what a keyword is relative to, as far as the site has no one value for that."""
    needed = [unit for unit, power in zip(UNITS, kind.FIELDS[name].dimension, strict=True) if power]
    return [unit for unit in needed if unit not in site.values or unit in site.varying]


def _served(model: AllocationModel, kind: type[Problem], name: str, objectives: Any) -> bool:
    """Return whether a keyword can make a difference to a model, under one of these objectives."""
    keywords = model.scope.keywords
    if name == "circuit_power":
        return objectives is None or any(remembered(o).needs_circuit_power for o in objectives)
    behind = next((column.keyword for column in kind.FORM.COLUMNS if column.name == name), None)
    further = behind or (name if kind.FIELDS[name].further else None)
    return further is None or keywords is None or further in keywords


def _comes_with_gains(kind: type[Problem], name: str) -> bool:
    """Return whether a keyword lays out the gains or, beside lists of them, is itself a gain."""
    listed = any(kept.like_gain for kept in kind.FIELDS.values())
    return is_layout(kind.FIELDS[name]) or (listed and kind.FIELDS[name].dimension == _GAIN)


def plan(model: AllocationModel, site: Site, full: bool) -> Signature:
    """Return the signature that takes what varies at a site or, if `full`, every keyword."""
    kind, scope, example = site.kind, model.scope, model.example(kind=site.kind)
    required, sizes = keyword_names(kind), list(model.sizes)
    inputs: list[str] = []
    scalars: list[str] = []
    fixed = {}
    for name, kept in kind.FIELDS.items():
        value: Any = site.values.get(name)
        if value is None and name not in UNITS and name in example.fields():
            default = not (required.get(name) or kept.optional or kept.neutral is not None)
            value = plain(example.fields()[name].flat[0]) if default else None
        if full:
            optional = kept.neutral is not None and _served(model, kind, name, scope.objectives)
            inputs += [name] * (optional or value is not None or name in example.fields())
        elif name in UNITS:
            (inputs if name in site.varying or np.ndim(value) else scalars).append(name)
        elif _comes_with_gains(kind, name):
            inputs.append(name)
        elif value is None:
            inputs += [name] * required.get(name, False)
        elif name in site.varying or _unknown_units(kind, site, name):
            inputs.append(name)
        else:
            fixed[name] = value
            if np.ndim(value) and kept.axis is not None:
                sizes[kept.axis - 1] = len(value) + kept.skip
    return Signature(
        problem=kind.NAME,
        objective=site.objective,
        keywords=None if scope.keywords is None else list(scope.keywords),
        sizes=sizes,
        inputs=inputs,
        scalars=scalars,
        fixed=fixed,
        units={unit: float(np.max(site.values.get(unit, 1.0))) or 1.0 for unit in UNITS},
        ignored=[name for name in kind.FIELDS if not _served(model, kind, name, [site.objective])],
        lookback=model.lookback,
        copies=model.copies,
    )
