"""Schedulers for OFDMA in one cell or several: who gets each subcarrier, at what power."""

import numpy as np

from solvers.arrays import TINY, BoolArray, FloatArray
from solvers.multicell.downlinks import (
    allocate_searching,
    as_links,
    search_downlinks,
    sweep_seconds,
)
from solvers.multicell.kernels.search import Downlinks
from solvers.problems.multi_cell_ofdma import MultiCellOFDMA, MultiCellOFDMAForm
from solvers.problems.ofdma import OFDMA, OFDMAForm
from solvers.problems.problem import Problem
from solvers.registry import serves
from solvers.scope import Scope
from solvers.support.parallel import allocate_in_pieces

SCOPES = (Scope(MultiCellOFDMA, keywords=None), Scope(OFDMA, keywords=None))

_SLOT_SECONDS = 3.5e-4
_FEWEST_SWEEPS, _MOST_SWEEPS = 15, 400
_FLAT = 0.15
"""The mean of |a − b|/(a + b), for gains half a band apart, below which a channel counts as flat.

Independent Rayleigh fading has 0.5.
"""


def as_cells(form: MultiCellOFDMAForm | OFDMAForm) -> MultiCellOFDMAForm:
    """Return the form of either problem as that of one or more cells."""
    return form.cell if isinstance(form, OFDMAForm) else form


def sizes(problem: Problem) -> tuple[int, int, int]:
    """Return the numbers of users, stations and subcarriers."""
    _, users, *stations, subcarriers = problem.shape
    return users, max(stations, default=1), subcarriers


@serves(*SCOPES, baseline=True)
def max_rate_scheduler(problem: Problem) -> FloatArray:
    """Spread each budget evenly, and give each subcarrier to the highest weighted, capped rate.

    Inside `ProportionalFair` this is the usual proportional-fair scheduler. A station
    without users is silent, and a tie goes to the first user.

    Returns:
        Watts, shape (S, U, N).
    """

    def fractions(form: MultiCellOFDMAForm | OFDMAForm) -> FloatArray:
        cells = as_cells(form)
        return cells.scheduled(cells.equal_power)

    return allocate_in_pieces(problem, fractions, grain=16)


def _flat(snr: FloatArray) -> BoolArray:
    """Return whether each sample's subcarriers are nearly alike, judged on some of its links."""
    edge, middle = snr[:, :16, :4, 0], snr[:, :16, :4, snr.shape[-1] // 2]
    return (abs(edge - middle) / (edge + middle + TINY)).mean(axis=(1, 2)) < _FLAT


@serves(*SCOPES, name="solve")
def search_schedule(problem: Problem, effort: float = 1.0) -> FloatArray:
    """Return watts, shape (S, U, N), from choosing users and powers together.

    No sample ends below `max_rate_scheduler`. The search spends under a millisecond on a
    slot, but no fewer than 15 sweeps over the stations. On flat channels, where pricing alone
    finds no reuse pattern, it takes 400.

    Args:
        effort: Scales the work spent on each sample.
    """
    seconds = sweep_seconds(*sizes(problem))
    usual = min(max(_SLOT_SECONDS / seconds, _FEWEST_SWEEPS), _MOST_SWEEPS)

    def fractions(form: MultiCellOFDMAForm | OFDMAForm) -> FloatArray:
        cells = as_cells(form)
        caps = (np.exp2(np.minimum(cells.max_rate, 100)) - 1) * (1 + 1e-6)  # float32 may round down
        batch = Downlinks(
            cells.snr, cells.serving.astype(np.int64), cells.weights, np.ones(caps.shape), caps
        )
        start, flat = np.zeros((*caps.shape, problem.shape[-1])), _flat(cells.snr)
        if flat.any():
            start[flat] = as_links(Downlinks(*(part[flat] for part in batch)), effort)
        sweeps = effort * np.where(flat, _MOST_SWEEPS, usual)
        return search_downlinks(batch, start, sweeps, exclusive=True)

    return allocate_searching(problem, fractions, effort * usual * seconds)
