"""What `compare` and `sweep` return: rows that print, convert and plot.

Matplotlib and pandas are slow to import, so each loads when it is first used.
"""

import itertools
import numbers
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from rrmzoo.evaluation.tables import Rows, html_table, latex_table, text_table
from solvers.arrays import FloatArray
from solvers.support.atomic import PathLike
from solvers.support.options import checked_choice

if TYPE_CHECKING:
    import pandas

Row: TypeAlias = dict[str, Any]

COLUMNS = {
    "method": ("method", "{}"),
    "value": ("value", "{:#.5g}"),
    "relative": ("of {yardstick}", "{:.2%}"),
    "feasible": ("feasible", "{:.1%}"),
    "outage": ("outage", "{:.2%}"),
    "served": ("served", "{:.1%}"),
    "rate_p5": ("5 % rate", "{:.3f}"),
    "seconds_per_sample": ("s a sample", "{:.2e}"),
}
"""Each key's heading and format."""
ERRORS = {"value": ("standard_error", "{:#.2g}"), "relative": ("relative_error", "{:.2%}")}
"""The key and the format of a column's standard error."""


def _cell(row: Row, key: str) -> str:
    if row.get(key) is None:
        return "–"
    text = COLUMNS[key][1].format(row[key]) if key in COLUMNS else str(row[key])
    error, style = ERRORS.get(key, ("", ""))
    return f"{text} ± {style.format(row[error])}" if row.get(error) else text


class _Table(list[Row]):
    """Dictionaries that show as a table.

    Attributes:
        yardstick: The name of the solver that `relative` refers to.
        objective: The name of what `value` is.
    """

    def __init__(self, rows: Iterable[Row] = (), yardstick: str = "solve", objective: str = "rate"):
        super().__init__(rows)
        self.yardstick, self.objective = yardstick, "sum rate" if objective == "rate" else objective

    def _cells(self, labels: Sequence[str] = ()) -> tuple[list[str], Rows]:
        keys = [key for key in COLUMNS if any(key in row for row in self)]
        header = [*labels, *(COLUMNS[key][0].format(yardstick=self.yardstick) for key in keys)]
        return header, [[_cell(row, key) for key in (*labels, *keys)] for row in self]

    def __repr__(self) -> str:
        return text_table(*self._cells())

    def _repr_html_(self) -> str:
        return html_table(*self._cells())

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the rows as they are, with a column for each key."""
        import pandas

        return pandas.DataFrame(list(self))


class Comparison(_Table):
    """One dictionary a method.

    Attributes:
        values: Each method's objective on each sample, shape (S,).
        rates: Each method's rates in bit/s/Hz, shape (S, users).
    """

    values: dict[str, FloatArray]
    rates: dict[str, FloatArray]

    def to_latex(self) -> str:
        """Return the printed table as a LaTeX `tabular`."""
        return latex_table(*self._cells())

    def plot(self, path: PathLike, title: str = "") -> None:
        """Save bars of each method's objective, with 95 % intervals, beside its time."""
        from rrmzoo.evaluation.plotting import plot_comparison

        plot_comparison(self, path, title, f"{self.objective}, % of {self.yardstick}")

    def plot_cdf(self, path: PathLike, of: str = "rates", title: str = "") -> None:
        """Save each method's distribution of the users' "rates", or of the samples' "values"."""
        from rrmzoo.evaluation.plotting import plot_distributions

        labels = {"rates": "a user's rate, bit/s/Hz", "values": f"a sample's {self.objective}"}
        label = labels[checked_choice("of", of, labels)]
        plot_distributions(getattr(self, of), path, label, title)


class Sweep(_Table):
    """One dictionary for each point and method, with the point's keywords first.

    Attributes:
        over: The names of those keywords.
        comparisons: Each point's `Comparison`, by the tuple of its values.
    """

    over: tuple[str, ...]
    comparisons: dict[tuple[Any, ...], Comparison]

    def _cells(self, labels: Sequence[str] = ()) -> tuple[list[str], Rows]:
        return super()._cells(self.over)

    def _measure(self, of: str) -> str:
        return checked_choice("of", of, list(COLUMNS)[1:])

    def to_latex(self, of: str = "value") -> str:
        """Return a LaTeX `tabular` of one key, with a row a point and a column a method."""
        key, methods = self._measure(of), list(dict.fromkeys(row["method"] for row in self))
        points = itertools.groupby(self, lambda row: [str(row[name]) for name in self.over])
        rows = [[*point, *(_cell(row, key) for row in group)] for point, group in points]
        return latex_table([*self.over, *methods], rows, len(self.over))

    def plot(self, path: PathLike, of: str = "value", title: str = "", log: str = "") -> None:
        """Save one key against the first keyword, with 95 % bands and a panel for the others.

        Args:
            log: The axes that are logarithmic: "x", "y" or "xy".
        """
        from rrmzoo.evaluation.plotting import Panel, plot_panels

        labels = {"value": f"mean {self.objective}", "relative": f"relative to {self.yardstick}"}
        label = labels.get(self._measure(of), COLUMNS[of][0])
        (x, *others), error = self.over, ERRORS.get(of, ("",))[0]
        numeric = all(isinstance(row[x], numbers.Real) for row in self)
        panels: dict[str, dict[str, list]] = {}
        for row in sorted(self, key=lambda row: row[x] if numeric else 0):
            lines = panels.setdefault(", ".join(f"{name} = {row[name]}" for name in others), {})
            point = (row[x] if numeric else str(row[x]), row.get(of), row.get(error))
            lines.setdefault(row["method"], []).append(point)
        drawn = [Panel(heading, x, label, lines) for heading, lines in panels.items()]
        plot_panels(drawn, path, title, log)
