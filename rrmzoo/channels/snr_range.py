"""A problem's typical SNR, and telling a user when a model was trained on others."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from solvers.problems import Problem

_SAMPLED_GAINS = 2**14
_FADE_DB = 30.0
"""How far one sample may stray by fading alone."""


class OutOfRangeWarning(UserWarning):
    """A problem lies outside what a model was trained on."""


def typical_snr_db(problem: Problem) -> float:
    """Return the median, over the wanted links that are not dead, of the SNR at full budget."""
    stride = max(1, math.prod(problem.shape) // _SAMPLED_GAINS)
    snr = problem[::stride].form().direct
    live = np.sort(snr[snr > 0])
    return 10 * math.log10(live[live.size // 2]) if live.size else -np.inf


def warn_outside_range(name: str, trained: Sequence[float] | None, problem: Problem) -> bool:
    """Warn, and return True, if the typical SNR is outside a model's training range in dB."""
    if trained is None:
        return False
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
        return True
    return False
