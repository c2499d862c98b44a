"""Line charts of an experiment's rows."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reproductions.study import Row
from rrmzoo.evaluation.plotting import saved_figure

_BASELINES = {"equal power": "--", "random power": ":", "strongest links": "-.", "best user": "--"}
_VARIANTS = (("-", "o"), ("--", "s"), (":", "^"))
_MOST_MARKED_POINTS = 8


def _styles(names: list[str]) -> dict[str, dict[str, Any]]:
    """Return grey for the baselines, and one colour for names that agree up to a comma."""
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(name.partition(",")[0], []).append(name)
    styles: dict[str, dict[str, Any]] = {}
    colours = itertools.count()
    for family, members in families.items():
        if family in _BASELINES:
            grey = {"color": "0.2", "linestyle": _BASELINES[family], "linewidth": 1, "zorder": 3}
            styles |= dict.fromkeys(members, grey)
            continue
        shared = {"color": f"C{next(colours)}", "markerfacecolor": "none"}
        for name, (dashes, marker) in zip(members, _VARIANTS, strict=False):
            styles[name] = shared | {"linestyle": dashes, "marker": marker}
    return styles


@dataclass(frozen=True)
class Chart:
    """Draws a line for each column against the column `x`, and a panel for each "panel" value.

    With "percentile" as `x` the axes swap, which gives cumulative distributions.

    Attributes:
        y: The label of the values. Without it, the panel's name.
        log: The axes that are logarithmic: "x", "y" or "xy".
    """

    x: str
    y: str = ""
    log: str = ""

    def __call__(self, rows: list[Row], path: Path, title: str) -> None:
        styles = _styles([name for name in rows[0] if name not in ("panel", self.x)])
        groups = itertools.groupby(rows, lambda row: row.get("panel", ""))
        panels = {panel: list(group) for panel, group in groups}
        shape = (-(-len(panels) // 2), min(len(panels), 2))
        with saved_figure(path, 8.0, 1.6 + 2.7 * shape[0]) as figure:
            grid = figure.subplots(*shape, squeeze=False)
            for axes, (panel, group) in zip(grid.flat, panels.items(), strict=True):
                self._draw_panel(axes, panel, group, styles)
            columns = 4 if max(map(len, styles)) < 20 else 3
            handles = grid[0, 0].get_lines()
            figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)
            figure.suptitle(title)

    def _draw_panel(self, axes: Any, panel: str, rows: list[Row], styles: Row) -> None:
        places, marked = [row[self.x] for row in rows], len(rows) <= _MOST_MARKED_POINTS
        order = -1 if self.x == "percentile" else 1
        for name, style in styles.items():
            line = (places, [row[name] for row in rows])[::order]
            axes.plot(*line, label=name, markersize=6 * marked, **style)
        xlabel, ylabel = (self.x, self.y or panel)[::order]
        axes.set(xlabel=xlabel, ylabel=ylabel, title=panel if self.y else "")
        axes.set(**{f"{axis}scale": "log" for axis in self.log})
        if "y" in self.log:
            axes.yaxis.set_major_formatter("{x:g}")
        if marked:
            axes.set_xticks(places, [f"{place:,}" for place in places])
            axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
