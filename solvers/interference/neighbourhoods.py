"""Improving a large Interference sample one neighbourhood at a time.

The other links keep their powers. What they send counts as noise, and what they lose as a toll on
each power. Their rates are convex in those powers, so the toll never understates the loss, and a
gain within the neighbourhood is a gain for the whole.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems.interference import InterferenceForm

_LINKS = 48
"""The links in a neighbourhood."""
_CORE = 12
"""Every link is among this many nearest to the centre of some neighbourhood."""
_LOCAL_SHARE = 0.9
_FEWEST_ON = 10
_SURVEYED = 64


def is_local(form: InterferenceForm, fraction: FloatArray) -> bool:
    """Return whether a switch in one sample leaves links beyond a neighbourhood as they are.

    Then most receivers hear little from there, and a neighbourhood has several links that are on.
    """
    heard = np.sort(form.cross[0, :: max(1, len(fraction) // _SURVEYED)], axis=-1)
    nearby = heard[:, -_LINKS:].sum(axis=-1) >= _LOCAL_SHARE * heard.sum(axis=-1)
    return bool(nearby.mean() > 0.75 and np.mean(fraction > 0) > _FEWEST_ON / _LINKS)


def _neighbourhoods(heard: FloatArray, caused: FloatArray) -> Iterator[NDArray[np.intp]]:
    covered = np.zeros(len(heard), dtype=bool)
    for centre in range(len(heard)):
        if not covered[centre]:
            distance = -heard[centre] - caused[centre]
            distance[centre] = -np.inf
            members = np.argpartition(distance, (_CORE, _LINKS))[:_LINKS]
            covered[members[:_CORE]] = True
            yield members


def improve_neighbourhoods(
    form: InterferenceForm,
    fraction: FloatArray,
    search: Callable[[InterferenceForm, FloatArray, FloatArray], NDArray],
) -> None:
    """Improve one sample's fractions of the budget, shape (K,), in place.

    Args:
        search: Takes a neighbourhood, its fractions and its tolls in nats; returns better ones.
    """
    heard, direct, weights = form.cross[0], form.direct[0], form.weights[0]
    caused = np.ascontiguousarray(heard.T)
    # einsum, unlike a BLAS product, rounds alike on any number of threads.
    disturbance = 1.0 + np.einsum("rt,t->r", heard, fraction)
    for members in _neighbourhoods(heard, caused):
        signal, sent, outside = direct * fraction, caused[members], fraction.copy()
        harm = weights * signal / (disturbance + signal) / disturbance
        harm[members] = outside[members] = 0.0
        noise = 1.0 + np.einsum("rt,t->r", heard[members], outside)
        snr = form.snr[:, members[:, np.newaxis], members] / noise[:, np.newaxis]
        part = InterferenceForm(np, snr, form.weights[:, members])
        found = search(part, fraction[members], np.einsum("tr,r->t", sent, harm))[0]
        change, fraction[members] = found - fraction[members], found
        disturbance = np.maximum(disturbance + np.einsum("t,tr->r", change, sent), 1.0)
