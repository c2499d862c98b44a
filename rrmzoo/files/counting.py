"""Numbers of stations and links, which MATLAB counts from 1."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.source import Source
from rrmzoo.files.stored import damage_reported
from solvers.errors import InputError
from solvers.problems.checks import numeric


def _first_station(serving: NDArray, source: Source) -> int:
    """Return whether stations are counted from 0 or 1, or ask where the gains leave it open.

    Args:
        serving: Each user's station: a scalar, (U,) or (S, U).
    """
    lowest, highest, stations = serving.min(), serving.max(), source.shape[2]
    if lowest < 1 or highest > stations:
        return 0
    if highest == stations:
        return 1
    strength = source.gain(source.first_samples).sum(axis=-1)
    chosen = np.atleast_2d(serving)[: len(strength), :, np.newaxis].astype(int)
    if chosen.shape[0] not in (1, len(strength)) or chosen.shape[1] not in (1, source.shape[1]):
        return 0  # the problem will name the wrong shape
    from_0, from_1 = (np.take_along_axis(strength, chosen - first, -1) for first in (0, 1))
    if np.sign(from_1 - from_0).sum() > 0:
        raise InputError(
            f"serving runs from {lowest:g} to {highest:g} among {stations} stations, and counted "
            "from 0 it gives most users a weaker station than counted from 1; pass --count-from 1 "
            "or --count-from 0."
        )
    return 0


def _lowered(source: Source, name: str, first: int) -> Source:
    given = source.keywords[name]
    lowered = replace(given, take=lambda *part: np.subtract(given.take(*part), first, dtype=float))
    return replace(source, keywords=source.keywords | {name: lowered})


def counted_from_zero(source: Source, given: Collection[str], count_from: int | None) -> Source:
    """Return `source` with the `serving` or `neighbours` among `given` counted from 0."""
    if count_from is not None and (count_from not in (0, 1) or "serving" not in given):
        raise InputError("count_from is 0 or 1, and says how --serving counts the stations.")
    with damage_reported(source.path):
        if "neighbours" in given:  # the first link's list begins with that link
            start = source.keywords["neighbours"].take(0, slice(0, 1)).flat[0]
            return _lowered(source, "neighbours", int(start == 1))
        if "serving" not in given:
            return source
        serving = numeric("serving", source.keywords["serving"].whole())
    if count_from and serving.min() < 1:
        raise InputError("serving holds a station 0, so it is not counted from 1.")
    first = _first_station(serving, source) if count_from is None else count_from
    return _lowered(source, "serving", first)
