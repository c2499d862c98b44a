"""An experiment's rows as a figure, drawn as `rrmzoo.sweep` draws."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from reproductions.study import Row
from rrmzoo.evaluation.plotting import Panel, plot_panels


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

    def _panel(self, name: str, rows: list[Row]) -> Panel:
        order = -1 if self.x == "percentile" else 1
        columns = [column for column in rows[0] if column not in ("panel", self.x)]
        lines = {
            column: [(row[self.x], row[column])[::order] for row in rows] for column in columns
        }
        x, y = (self.x, self.y or name)[::order]
        return Panel(name if self.y else "", x, y, lines)

    def __call__(self, rows: list[Row], path: Path, title: str) -> None:
        groups = itertools.groupby(rows, lambda row: row.get("panel", ""))
        panels = [self._panel(name, list(group)) for name, group in groups]
        plot_panels(panels, path, title, self.log)
