"""Deciding what an export fixes and what it takes, so that nothing that was set is dropped."""

import warnings
from typing import Any

import numpy as np

from rrmzoo.channels.site import UNITS, Site, is_layout, plain
from rrmzoo.exporting.signature import Signature
from rrmzoo.files.keywords import keyword_names
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.presets.registry import PRESETS
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.checks import numeric
from solvers.problems.objectives import as_objective, remembered

SAMPLES = 32
"""Of the preset's scenario, and of each problem on which an export is checked."""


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
            stacklevel=4,
        )
    if scenario is not None:
        return Site.of(scenario)
    return Site(limits.pop("objective", model.example().objective.key), limits)


def site_for(model: AllocationModel, scenario: Problem | None, keywords: dict[str, Any]) -> Site:
    """Return what the model was tuned for, or else its scenario, with these keywords changed."""
    site, changes = _remembered_site(model, scenario), dict(keywords)
    objective = as_objective(changes.pop("objective", remembered(site.objective))).key
    values = {name: value for name, value in site.values.items() if name not in changes}
    for name, value in changes.items():
        if value is not None:
            if (array := numeric(name, value)).ndim > 1 or is_layout(model.PROBLEM.FIELDS[name]):
                raise InputError(f"such a {name} belongs to some channels; give those as like.")
            values[name] = plain(array.flat[0] if array.size == 1 else array)
    varying = [name for name in site.varying if name not in changes]
    site = Site(objective, values, varying)
    for name in changes.keys() & values.keys():
        if unknown := _unknown_units(model.PROBLEM, site, name):
            raise InputError(f"{name} is fixed relative to {unknown[0]}, so give that too.")
    return site


def check_keywords(kind: type[Problem], keywords: dict[str, Any]) -> None:
    """Raise unless this kind of problem has each of the keywords."""
    if unknown := sorted(keywords.keys() - keyword_names(kind).keys()):
        raise InputError(
            f"{unknown[0]} does not apply to an export for {kind.NAME} problems, which take "
            f"{', '.join(keyword_names(kind))}."
        )


def _unknown_units(kind: type[Problem], site: Site, name: str) -> list[str]:
    """Return what a keyword is relative to, as far as the site has no one value for that."""
    needed = [unit for unit, power in zip(UNITS, kind.FIELDS[name].dimension, strict=True) if power]
    return [unit for unit in needed if unit not in site.values or unit in site.varying]


def _served(model: AllocationModel, name: str, objectives: Any) -> bool:
    """Return whether a keyword can make a difference to a model, under one of these objectives."""
    kind, keywords = model.PROBLEM, model.scope.keywords
    if name == "circuit_power":
        return objectives is None or any(remembered(o).needs_circuit_power for o in objectives)
    behind = next((column.keyword for column in kind.FORM.COLUMNS if column.name == name), None)
    further = behind or (name if kind.FIELDS[name].further else None)
    return further is None or keywords is None or further in keywords


def plan(model: AllocationModel, site: Site, full: bool) -> Signature:
    """Return the signature that takes what varies at a site or, if `full`, every keyword."""
    kind, scope, example = model.PROBLEM, model.scope, model.example()
    required, sizes = keyword_names(kind), list(model.sizes)
    inputs, scalars, fixed = [], [], {}
    for name, kept in kind.FIELDS.items():
        value = site.values.get(name)
        if value is None and name not in UNITS and name in example.fields():
            default = not (required.get(name) or kept.optional or kept.neutral is not None)
            value = plain(example.fields()[name].flat[0]) if default else None
        if full:
            optional = kept.neutral is not None and _served(model, name, scope.objectives)
            inputs += [name] * (optional or value is not None or name in example.fields())
        elif name in UNITS:
            (inputs if name in site.varying or np.ndim(value) else scalars).append(name)
        elif value is None:
            inputs += [name] * (is_layout(kept) or required.get(name, False))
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
        ignored=[name for name in kind.FIELDS if not _served(model, name, [site.objective])],
        lookback=model.lookback,
        copies=model.copies,
    )
