"""Line charts of an experiment's rows."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reproductions.study import Row
from rrmzoo.plotting import saved_figure

_BASELINE_DASHES = {
    "equal power": "--",
    "random power": ":",
    "strongest links": "-.",
    "best user": "--",
}
_MARKERS = "os^vDPX"
_MOST_MARKED_POINTS = 8


def _style(name: str, others: list[str], marked: bool) -> dict[str, Any]:
    """Return grey dashes for a baseline, and a colour for each of the `others`."""
    if name not in others:
        unseen = name.endswith("unseen")
        dashes = _BASELINE_DASHES[name.partition(",")[0]]
        return {"color": "0.6" if unseen else "0.25", "linestyle": dashes, "zorder": 3}
    place = others.index(name)
    marker = _MARKERS[place] if marked else None
    return {"color": f"C{place}", "marker": marker, "markerfacecolor": "none"}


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
        names = [name for name in rows[0] if name not in ("panel", self.x)]
        others = [name for name in names if name.partition(",")[0] not in _BASELINE_DASHES]
        groups = itertools.groupby(rows, lambda row: row.get("panel", ""))
        panels = {panel: list(group) for panel, group in groups}
        shape = (-(-len(panels) // 2), min(len(panels), 2))
        with saved_figure(path, 8.0, 1.3 + 2.7 * shape[0]) as figure:
            grid = figure.subplots(*shape, squeeze=False)
            for axes, (panel, group) in zip(grid.flat, panels.items(), strict=True):
                self._panel(axes, panel, group, names, others)
            handles = grid[0, 0].get_lines()
            figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
            figure.suptitle(title)

    def _panel(
        self, axes: Any, panel: str, rows: list[Row], names: list[str], others: list[str]
    ) -> None:
        places, marked = [row[self.x] for row in rows], len(rows) <= _MOST_MARKED_POINTS
        order = -1 if self.x == "percentile" else 1
        for name in names:
            line = (places, [row[name] for row in rows])[::order]
            axes.plot(*line, label=name, **_style(name, others, marked))
        xlabel, ylabel = (self.x, self.y or panel)[::order]
        axes.set(xlabel=xlabel, ylabel=ylabel, title=panel if self.y else "")
        axes.set(**{f"{axis}scale": "log" for axis in self.log})
        if marked:
            axes.set_xticks(places, [f"{place:,}" for place in places])
            axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
