"""Figures, drawn without a display or pyplot's global state."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from solvers.registry import SOLVERS
from solvers.support.atomic import PathLike, written_whole
from solvers.support.options import checked_choice

_CONFIDENCE = 1.96
"""Standard errors to each side of a 95 % interval."""
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vPX<>*"
_QUANTILES = np.linspace(0.0, 1.0, 1001)
_MOST_TICKS, _MOST_MARKERS = 8, 16


class Panel(NamedTuple):
    """One pair of axes.

    Attributes:
        lines: Each name's points, as (x, y) or (x, y, standard error). None leaves a gap.
    """

    heading: str
    x: str
    y: str
    lines: Mapping[str, Sequence[tuple[Any, ...]]]


@contextmanager
def saved_figure(path: PathLike, width: float = 7.0, height: float = 4.0) -> Iterator[Figure]:
    """Yield a figure, in inches, and save it whole when the block ends. Its text stays text."""
    figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
    suffixes = [f".{name}" for name in figure.canvas.get_supported_filetypes()]
    checked_choice(f"the suffix of {path}", Path(path).suffix.lower(), suffixes)
    with matplotlib.rc_context({"text.usetex": False}):
        yield figure
        with written_whole(path) as draft:
            figure.savefig(draft)


def _style(index: int) -> dict[str, Any]:
    """Return a method's colour and dashes, which also tell lines apart in grey."""
    return {"color": f"C{index % 10}", "linestyle": _DASHES[index % len(_DASHES)]}


def _finish(figure: Figure, lines: Mapping[str, Any], title: str) -> None:
    across = int(12 * figure.get_figwidth()) // (max(map(len, lines)) + 7)  # in letters
    columns = min(len(lines), max(1, across))
    where: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "frameon": False}
    legend = figure.legend(list(lines.values()), ["."] * len(lines), **where)
    for text, name in zip(legend.get_texts(), lines, strict=True):
        text.set(text=name, parse_math=False)  # given to `legend`, a leading _ would hide it
    if title:
        figure.suptitle(title, parse_math=False)


def plot_comparison(
    table: Sequence[dict[str, Any]], path: PathLike, title: str, label: str
) -> None:
    """Save bars of each method's objective and time, with the solvers in blue."""
    rows = range(len(table))
    colours = ["tab:blue" if row["method"] in SOLVERS else "tab:orange" for row in table]

    def column(key: str) -> Any:
        return np.array([row[key] for row in table], float)

    with saved_figure(path, 8.0, 1.3 + 0.35 * len(table)) as figure:
        quality, speed = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        percent, error = (
            100 * np.nan_to_num(column(key)) for key in ("relative", "relative_error")
        )
        bars = quality.barh(rows, percent, xerr=_CONFIDENCE * error, color=colours)
        quality.bar_label(bars, fmt="%.1f", padding=3)
        quality.set_yticks(rows, [row["method"] for row in table], parse_math=False)
        quality.set_xlabel(label, parse_math=False)
        quality.margins(x=0.15)
        quality.invert_yaxis()
        microseconds = 1e6 * column("seconds_per_sample")
        speed.scatter(microseconds, rows, color=colours)
        speed.set(xscale="log" if (microseconds > 0).any() else "linear", xlabel="µs a sample")
        speed.grid(alpha=0.3)
        figure.suptitle(title, parse_math=False)


def plot_distributions(
    values: Mapping[str, ArrayLike], path: PathLike, label: str, title: str = ""
) -> None:
    """Save the empirical cumulative distribution of each name's values."""
    with saved_figure(path, 6.0, 4.2) as figure:
        axes, lines = figure.subplots(), {}
        for index, (name, each) in enumerate(values.items()):
            levels = np.quantile(np.ravel(each), _QUANTILES, method="inverted_cdf")
            (lines[name],) = axes.plot(levels, _QUANTILES, **_style(index))
        axes.set(ylabel="cumulative share", ylim=(0, 1.01))
        axes.set_xlabel(label, parse_math=False)
        axes.grid(alpha=0.3)
        _finish(figure, lines, title)


def _draw_panel(axes: Any, panel: Panel, log: str) -> dict[str, Any]:
    """Draw each line with its 95 % band, and return the lines by name."""
    lines = {}
    for index, (name, points) in enumerate(panel.lines.items()):
        places, *columns = zip(*points, strict=True)
        mean, *errors = np.array(columns, float)
        marker = _MARKERS[index % len(_MARKERS)] if len(points) <= _MOST_MARKERS else ""
        (lines[name],) = axes.plot(places, mean, **_style(index), marker=marker, fillstyle="none")
        for error in errors:
            band = mean + np.outer((-_CONFIDENCE, _CONFIDENCE), np.nan_to_num(error))
            axes.fill_between(places, *band, color=lines[name].get_color(), alpha=0.2, lw=0)
    axes.set(**{f"{axis}scale": "log" for axis in log})
    if len(places) <= _MOST_TICKS:
        axes.set_xticks(places, list(map(str, places)), parse_math=False)
        axes.set_xticks([], minor=True)
    axes.set_xlabel(panel.x, parse_math=False)
    axes.set_title(panel.heading, parse_math=False, fontsize="medium")
    axes.grid(alpha=0.3)
    return lines


def plot_panels(panels: Sequence[Panel], path: PathLike, title: str = "", log: str = "") -> None:
    """Save a grid of panels with one legend. Panels of one quantity share their y axis.

    Args:
        log: The axes that are logarithmic: "x", "y" or "xy".
    """
    checked_choice("log", log or "x", ("x", "y", "xy"))
    across = min(len(panels), 3 if len(panels) != 4 else 2)
    down = -(-len(panels) // across)
    lines: dict[str, Any] = {}
    shared = len({panel.y for panel in panels}) == 1
    with saved_figure(path, max(7.0, 2.6 + 3.0 * across), 1.6 + 2.8 * down) as figure:
        grid = figure.subplots(down, across, squeeze=False, sharey=shared)
        for index, (axes, panel) in enumerate(itertools.zip_longest(grid.flat, panels)):
            if panel is None:
                axes.remove()
                continue
            lines |= _draw_panel(axes, panel, log)
            if not (shared and index % across):
                axes.set_ylabel(panel.y, parse_math=False)
        _finish(figure, lines, title)
