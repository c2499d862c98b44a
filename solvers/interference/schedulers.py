"""The field's usual link schedulers: each link sends at full power or stays silent."""

import math

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.interference.kernels.itlinq import schedule
from solvers.interference.kernels.tiles import Links
from solvers.interference.pieces import SUM_RATE, allocate_links
from solvers.interference.wmmse import iterate, iteration_work
from solvers.problems import Interference
from solvers.registry import serves
from solvers.support.options import checked_count, checked_number
from solvers.support.parallel import stop_flag


@serves(SUM_RATE)
def fplinq(problem: Interference, iterations: int = 100) -> FloatArray:
    """Schedule links by fractional programming (FPLinQ; Shen and Yu, 2017).

    The schedule x is relaxed to [0, 1] and starts at 1. With one antenna, the paper's updates of
    z, y and x together are one iteration of WMMSE. Its last step switches a link on where its
    quadratic Q(x) = 2a·√x − b·x is higher at 1 than at 0, which is where x = (a/b)² exceeds 1/4.

    Returns:
        Watts, zero or `max_power`; shape (S, K).
    """
    iterations = checked_count("iterations", iterations)
    work = iteration_work(problem, iterations)
    return allocate_links(problem, lambda links, _: iterate(links, 1.0, iterations) > 0.25, work)


@serves(SUM_RATE)
def itlinq(problem: Interference, exponent: float = 0.7, margin_db: float = 25.0) -> FloatArray:
    """Schedule links whose interference is weak (ITLinQ; Naderializadeh and Avestimehr, 2014).

    Links take turns. One joins if every INR between it and a link that has joined, in either
    direction, is at most M·SNR^η, with its own SNR. The paper leaves the order free; here it is by
    the weighted rate that each link would have alone, and a link that would have none stays off.

    Args:
        exponent: η. The defaults are the paper's, which it tuned for SNRs far above 25 dB.
        margin_db: M.

    Returns:
        Watts, zero or `max_power`; shape (S, K).
    """
    exponent = checked_number("exponent", exponent)
    margin_db = checked_number("margin_db", margin_db, -math.inf)

    def fractions(links: Links, _: slice) -> NDArray:
        snr = links.direct()
        alone = links.weights * np.log1p(snr)
        order = np.argsort(-alone, kind="stable")
        with np.errstate(over="ignore", invalid="ignore"):
            limit = np.where(alone > 0, np.power(10.0, margin_db / 10) * snr**exponent, -1.0)
        on = np.zeros(snr.shape, dtype=bool)
        schedule(*links.channel(), order, limit, on, stop_flag())
        return on

    return allocate_links(problem, fractions, 50 * problem.shape[1])
