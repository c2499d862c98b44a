"""`solve` for `on_off` beside other limits: a tabu search over which links are on."""

import functools
import math

import numpy as np

from solvers.arrays import FloatArray
from solvers.general.search import allocate
from solvers.interference.kernels import tabu
from solvers.problems import Interference
from solvers.problems.interference import NO_CAP, InterferenceForm
from solvers.problems.limits import TOLERANCE
from solvers.registry import serves
from solvers.scope import Scope
from solvers.support.lanes import aligned_zeros, padded
from solvers.support.parallel import stop_flag

_NATS = math.log(2.0)
_SPELLS = 8


def _fractions(form: InterferenceForm, effort: float) -> FloatArray:
    samples, count = form.direct.shape
    cross = aligned_zeros(samples, count, 2, padded(count), dtype=float)
    others = form.snr * (1.0 - np.eye(count))
    cross[:, :, 0, :count], cross[:, :, 1, :count] = others, others.swapaxes(1, 2)
    links = aligned_zeros(samples, tabu.ROWS, padded(count), dtype=float)
    rows = {
        tabu.DIRECT: form.direct * form.reachable,
        tabu.WEIGHT: form.weights,
        tabu.CAP: _NATS * (NO_CAP if form.max_rate is None else form.max_rate),
        tabu.SELF: form.self_snr,
        tabu.PORTION: form.portion,
        tabu.GROUP: form.groups,
    }
    if form.min_rate is not None:  # meeting one more minimum outweighs any sum rate
        bound = 1.0 + np.sum(form.weights * np.log1p(form.direct), axis=1, keepdims=True)
        rows[tabu.NEED] = _NATS * (1.0 - 0.5 * TOLERANCE) * form.min_rate
        rows[tabu.BONUS] = bound * np.sign(form.min_rate)
    for row, values in rows.items():
        links[:, row, :count] = 0.0 if values is None else values
    spell = count + 2
    tabu.tabu_search(cross, links, spell * max(1, round(effort * _SPELLS)), spell, stop_flag())
    return links[:, tabu.BEST, :count]


@serves(Scope(Interference, ("rate",), None), name="solve")
def limited_on_off(problem: Interference, effort: float) -> FloatArray:
    """Return the best set of links found. Without a solution, it meets the most minimum rates."""
    return allocate(problem, functools.partial(_fractions, effort=effort))
