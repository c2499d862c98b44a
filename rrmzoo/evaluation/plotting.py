"""Figures, drawn without a display or pyplot's global state."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib.figure import Figure

from solvers.registry import SOLVERS
from solvers.support.atomic import PathLike, written_whole


@contextmanager
def saved_figure(path: PathLike, width: float = 7.0, height: float = 4.0) -> Iterator[Figure]:
    """Yield a figure, in inches, and save it whole when the block ends."""
    figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
    yield figure
    with written_whole(path) as draft:
        figure.savefig(draft)


def plot_comparison(table: Sequence[dict[str, Any]], path: PathLike, title: str = "") -> None:
    """Save bars of each method's objective and time, with the networks in orange."""
    rows = range(len(table))
    colours = ["tab:blue" if row["method"] in SOLVERS else "tab:orange" for row in table]
    with saved_figure(path, 8.0, 1.3 + 0.35 * len(table)) as figure:
        quality, speed = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        bars = quality.barh(rows, [100 * (row["relative"] or 0) for row in table], color=colours)
        quality.bar_label(bars, fmt="%.1f", padding=3)
        quality.set_yticks(rows, [row["method"] for row in table], parse_math=False)
        quality.set_xlabel("objective, % of solve")
        quality.margins(x=0.15)
        quality.invert_yaxis()
        speed.scatter([1e6 * row["seconds_per_sample"] for row in table], rows, color=colours)
        speed.set(xscale="log", xlabel="µs a sample")
        speed.grid(alpha=0.3)
        figure.suptitle(title, parse_math=False)
