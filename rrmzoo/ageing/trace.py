"""An allocator's relative rate over time, and its plot."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rrmzoo.channels.timeline import SAMPLE_SECONDS
from solvers.arrays import BoolArray, FloatArray
from solvers.support.atomic import PathLike
from solvers.support.options import checked_count

WINDOW = 500
"""W of equation 16, in samples."""


@dataclass(frozen=True)
class Trace:
    """What an allocator achieved at each sample of a trajectory.

    Attributes:
        rate: Its objective, by default the sum rate; zero while it does not serve.
        best: The yardstick's objective.
        served: Whether it gave an answer.
        swaps: The samples at which retrained weights began to serve.
        minimised: Whether a lower objective is better.
    """

    rate: FloatArray
    best: FloatArray
    served: BoolArray
    swaps: tuple[int, ...] = ()
    minimised: bool = False

    @property
    def relative(self) -> FloatArray:
        """Equation 15: 1 less the share by which it falls short of the yardstick, of either sign.

        Where the yardstick gets nothing, any answer matches it. Out of service it is zero.
        """
        lead = (self.best - self.rate) if self.minimised else (self.rate - self.best)
        share = np.divide(lead, np.abs(self.best), out=np.zeros(len(lead)), where=self.best != 0)
        return np.where(self.served, 1.0 + share, 0.0)

    def moving(self, window: int = WINDOW) -> FloatArray:
        """Return equation 16: the mean of `relative` over the latest `window` samples."""
        ends = np.arange(1, len(self.rate) + 1)
        starts = np.maximum(ends - checked_count("window", window), 0)
        totals = np.r_[0.0, np.cumsum(self.relative)]
        return (totals[ends] - totals[starts]) / (ends - starts)


def plot_ageing(
    traces: Mapping[str, Trace], path: PathLike, window: int = WINDOW, title: str = ""
) -> None:
    """Save each trace's moving relative rate, and below it when each one was in service.

    The rate axis spans the windows with no gap in service, so that an outage leaves the plot.
    """
    from rrmzoo.evaluation.plotting import saved_figure  # Matplotlib is slow to import

    with saved_figure(path, 8.0, 5.0) as figure:
        rates, service = figure.subplots(2, 1, sharex=True, height_ratios=(4, 1))
        shown = []
        for row, (name, trace) in enumerate(traces.items()):
            seconds = SAMPLE_SECONDS * np.arange(len(trace.rate))
            percent = 100 * trace.moving(window)
            percent[: min(window, len(percent)) - 1] = np.nan
            # Earlier lines are wider, so that they still show where later ones coincide.
            width = np.interp(row, (0, 2), (3.2, 1.0))
            (line,) = rates.plot(seconds, percent, label=name, linewidth=width)
            gaps = np.convolve(~trace.served, np.ones(window))[: len(percent)]
            shown.append(percent[(gaps == 0) & np.isfinite(percent)])
            bar = {"color": line.get_color(), "linewidth": 4, "solid_capstyle": "butt"}
            service.plot(seconds, np.where(trace.served, row, np.nan), **bar)
            swaps = SAMPLE_SECONDS * np.array(trace.swaps)
            service.plot(swaps, np.full(len(swaps), row), "|", color="black", markersize=9)
        if (levels := np.concatenate(shown)).size:
            margin = 0.05 * np.ptp(levels) + 0.01
            rates.set_ylim(levels.min() - margin, levels.max() + margin)
        rates.set(ylabel=f"relative rate in %, over {window} samples")
        rates.grid(alpha=0.3)
        service.set_yticks(range(len(traces)), list(traces), parse_math=False, fontsize="small")
        service.set(ylim=(len(traces) - 0.4, -0.6), xlabel="seconds; bars are service, ticks swaps")
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
        figure.suptitle(title, parse_math=False)
