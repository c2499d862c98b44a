"""Telling a user when a model does not suit a problem."""

import functools
import json
import math
import warnings

import numpy as np

from solvers.errors import InputError
from solvers.problems import Problem

_SAMPLED_GAINS = 2**14
_FADE_DB = 30.0
"""How far one sample may stray by fading alone."""


class OutOfRangeWarning(UserWarning):
    """A problem lies outside what a model was trained on."""


def fits(sizes: tuple[int | None, ...], problem: Problem) -> bool:
    """Return whether one sample's gain has these sizes, of which None matches any."""
    return all(size in (None, given) for size, given in zip(sizes, problem.shape[1:], strict=True))


def check_sizes(name: str, sizes: tuple[int | None, ...], problem: Problem) -> None:
    """Raise unless the sizes fit, naming the presets that do."""
    if fits(sizes, problem):
        return
    from rrmzoo.presets.registry import fitting  # the registry imports this module

    wanted = ", ".join(f"{a}={n}" for a, n in zip(problem.AXES, sizes, strict=True) if n)
    others = ", ".join(preset.name for preset in fitting(problem))
    advice = f"presets that fit: {others}" if others else "none fits; scripts/train.py trains one"
    raise InputError(f"{name} takes {wanted}, not {problem!r}; {advice}.")


def check_objective(name: str, objective: str | None, problem: Problem) -> None:
    """Raise if a model that serves one objective is given another, naming the presets that fit."""
    if objective is None or objective == problem.objective:
        return
    from rrmzoo.presets.registry import fitting

    others = ", ".join(preset.name for preset in fitting(problem) if preset.pursues(problem))
    raise InputError(
        f"{name} serves the objective {objective!r}, not {problem.objective!r}; "
        f"presets that fit: {others}."
    )


def typical_snr_db(problem: Problem) -> float:
    """Return the median, over the wanted links that are not dead, of the SNR at full budget."""
    stride = max(1, math.prod(problem.shape) // _SAMPLED_GAINS)
    snr = problem[::stride].form().direct
    live = np.sort(snr[snr > 0])
    return 10 * math.log10(live[live.size // 2]) if live.size else -np.inf


@functools.lru_cache(maxsize=64)
def _trained_range(card: str) -> list[float] | None:
    return json.loads(card).get("snr_range_db")


def warn_outside_range(name: str, card: str, problem: Problem) -> None:
    """Warn if the problem's typical SNR is outside the range on a card, given as JSON."""
    if (trained := _trained_range(card)) is None:
        return
    low, high = trained
    snr_db = typical_snr_db(problem)
    slack = _FADE_DB / len(problem)
    if math.isfinite(snr_db) and not low - slack <= snr_db <= high + slack:
        side = "below" if snr_db < low else "above"
        warnings.warn(
            f"these channels' median SNR is {side} the {low:.0f} to {high:.0f} dB that {name} "
            "was trained on; check it with compare, and adapt it with finetune.",
            OutOfRangeWarning,
            stacklevel=3,
        )
