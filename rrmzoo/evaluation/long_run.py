"""What `compare_fairness` returns: each user's rate over many slots, as a table and a plot."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.evaluation.tables import Rows, html_table, latex_table, text_table
from solvers.arrays import BoolArray, FloatArray
from solvers.support.atomic import PathLike

if TYPE_CHECKING:
    import pandas

_MOST_LISTED = 20
"""Past this many users, the table leaves their rates to the plot."""
_MEASURES = {
    "sum_rate": "sum",
    "cell_rate": "a cell's rate",
    "geometric_mean": "geometric mean",
    "rate_p5": "5 % rate",
}


@dataclass(frozen=True)
class LongRun:
    """One method over all the slots. Rates are in bit/s/Hz.

    Attributes:
        rates: Each user's mean rate, shape (users,).
        counted: Whether a user has a weight, and could get some rate, in any slot. The others
            would make every method's fifth percentile and geometric mean zero.
        cells: How many stations have users; 1 for a problem without stations.
        power: The allocation in each slot.
    """

    rates: FloatArray
    counted: BoolArray = field(repr=False)
    cells: int
    power: NDArray = field(repr=False)

    @property
    def counted_rates(self) -> FloatArray:
        """The rates of the users that count, or of all if none does."""
        return self.rates[self.counted] if self.counted.any() else self.rates

    @property
    def sum_rate(self) -> float:
        """The sum of the rates."""
        return float(self.rates.sum())

    @property
    def cell_rate(self) -> float:
        """The mean rate of a cell."""
        return self.sum_rate / self.cells

    @property
    def rate_p5(self) -> float:
        """The fifth percentile of the rates."""
        return float(np.percentile(self.counted_rates, 5))

    @property
    def geometric_mean(self) -> float:
        """The geometric mean of the rates, which proportional fairness maximises."""
        return float(np.prod(self.counted_rates ** (1 / len(self.counted_rates))))


class FairnessTable(dict[str, LongRun]):
    """Long-run rates by method, which print as a table with a column for each.

    Attributes:
        noun: What the rows call a user.
    """

    noun = "link"

    def _cells(self) -> tuple[list[str], Rows]:
        runs = list(self.values())
        users = len(runs[0].rates) if runs else 0
        listed = range(users if users <= _MOST_LISTED else 0)
        rows = {f"{self.noun} {user}": [run.rates[user] for run in runs] for user in listed}
        for key, name in _MEASURES.items():
            if key != "cell_rate" or any(run.cells > 1 for run in runs):
                rows[name] = [getattr(run, key) for run in runs]
        texts = [[name, *(f"{value:.3f}" for value in row)] for name, row in rows.items()]
        return ["bit/s/Hz", *self], texts

    def __repr__(self) -> str:
        return text_table(*self._cells())

    def _repr_html_(self) -> str:
        return html_table(*self._cells())

    def to_latex(self) -> str:
        """Return the printed table as a LaTeX `tabular`."""
        return latex_table(*self._cells())

    def rows(self) -> list[dict[str, Any]]:
        """Return one dictionary a method: its measures, and its users' rates as a list."""
        return [
            {"method": name}
            | {key: getattr(run, key) for key in _MEASURES}
            | {"rates": run.rates.tolist()}
            for name, run in self.items()
        ]

    def to_pandas(self) -> "pandas.DataFrame":
        """Return `rows` with a column for each key."""
        import pandas

        return pandas.DataFrame(self.rows())

    def plot(self, path: PathLike, title: str = "") -> None:
        """Save each method's distribution of the users' long-run rates."""
        from rrmzoo.evaluation.plotting import plot_distributions

        rates = {name: run.counted_rates for name, run in self.items()}
        plot_distributions(rates, path, f"a {self.noun}'s long-run rate, bit/s/Hz", title)
