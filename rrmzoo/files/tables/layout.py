"""Which of a table's columns are the gains, and how its rows form samples."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rrmzoo.files.stored import Stored, listed
from rrmzoo.files.tables import names
from rrmzoo.files.tables.grid import Grid
from rrmzoo.files.tables.headings import counts, evenly_spaced
from rrmzoo.files.tables.table import Columns, Table
from solvers.errors import InputError

_JUDGED_COLUMNS = 8
"""How many columns at each end of a table without a header may be counters or times."""
_JUDGED_ROWS = 1000
_LABELLED_ROWS = 8
"""How many whole numbers in a column of measurements are no accident."""


@dataclass(frozen=True)
class Layout:
    """A table's gains and keywords as arrays.

    Attributes:
        axes: The gains' axes where the header names them; None for one sample a row.
    """

    gains: Stored
    axes: tuple[str, ...] | None
    keywords: dict[str, Stored]


def _paired(table: Table, columns: NDArray) -> dict[str, tuple[int, int]]:
    return names.complex_pairs([table.names[column] for column in columns]) if table.names else {}


def _are_alike(table: Table, columns: NDArray) -> bool:
    return names.have_one_pattern([*_paired(table, columns)] or [table.names[n] for n in columns])


def _without(columns: NDArray, *others: ArrayLike) -> NDArray:
    return columns[~np.isin(columns, np.concatenate(others).astype(int))]


def _mixed(table: Table, columns: NDArray) -> InputError:
    odd_first = names.by_rarity([table.names[column] or '""' for column in columns])
    return InputError(
        f"the table's columns are not of one kind ({listed(odd_first)}); choose the gains with "
        "--columns, by name, pattern (sc*) or position (0:9)."
    )


def _named_gains(table: Table, free: NDArray) -> NDArray:
    """Return the `free` columns without the rows' labels, if their names have one pattern."""
    while len(free) > 1 and names.is_unnamed(table.names[free[0]]) and any(table.names):
        free = free[1:]
    if _are_alike(table, free):
        return free
    try:
        if _are_alike(table, free[1:]) and counts(table.numbers(free[:1])[:, 0]):
            return free[1:]
    except InputError:  # it is text, so the header is what to mention
        pass
    raise _mixed(table, free)


def _check_all_gains(values: NDArray, columns: NDArray) -> None:
    """Refuse unnamed columns of measurements if one of them looks like counters or times."""
    positions = range(len(columns))
    ends = sorted({*positions[:_JUDGED_COLUMNS], *positions[-_JUDGED_COLUMNS:]})
    some = values[:_JUDGED_ROWS, ends]
    whole = (some == some.round()).all(axis=0)
    for position, column, is_whole in zip(ends, some.T, whole, strict=True):
        labels = is_whole and len(column) >= _LABELLED_ROWS and (column != column[0]).any()
        counter = labels or evenly_spaced(column) or (len(column) > 2 and counts(column))
        if counter and len(columns) > 1 and not whole.all():
            raise InputError(
                f"column {columns[position]} of the table looks like counters, labels or times, "
                f"and no header says; choose the gains with --columns (0:{columns[-1] + 1} takes "
                "all), or name the columns, as in sample,rx,tx,gain."
            )


def _check_flattened(labels: list[str], axes: tuple[str, ...], width: int) -> None:
    """Refuse names that are not those of a matrix flattened in C order."""
    if len(labels) == 1 < width:
        raise InputError(
            f"the one column {labels[0]!r} makes a long table, whose header must also name the "
            f"columns that count {', '.join(('sample', *axes))}."
        )
    if not names.in_c_order(labels, axes):
        raise InputError(
            f"the columns {listed(labels)} do not run through {', '.join(axes)} in C order; "
            "give their order with --axes, or list them in C order with --columns."
        )


def _gains(table: Table, columns: NDArray, described: bool) -> tuple[NDArray, list[str]]:
    """Return the columns' values and names, with real and imaginary parts put together."""
    values = table.numbers(columns)
    if described or not (pairs := _paired(table, columns)):
        return values, [table.names[column] for column in columns] if table.names else []
    real, imaginary = np.array(list(pairs.values())).T
    return values[:, real] + 1j * values[:, imaginary], list(pairs)


def _counters(table: Table, spare: NDArray, axes: tuple[str, ...]) -> dict[str, int]:
    """Return the columns among `spare` that count axes, if that makes the table a long one."""
    few = [n for n in spare if not table.names[n][-1:].isdigit()] if table.names else []
    found = names.axis_columns([table.names[n] for n in few], ("sample", *axes, "antenna"))
    return {axis: few[n] for axis, n in found.items()} if found.keys() - {"sample"} else {}


def lay_out(
    table: Table,
    axes: tuple[str, ...],
    columns: Columns | None,
    keywords: dict[str, tuple[str, str | None]],
    described: bool,
) -> Layout:
    """Find the gains in a table, and take keywords from its other columns.

    Args:
        axes: The axes of one sample.
        keywords: Each one's columns, and the axis along which it may vary within a sample.
        described: Whether the caller gave `shape` or `axes`, and so says how a row unfolds.
    """
    if table.doubt and len(axes) == 1 and columns is None and not described:
        raise InputError(table.doubt)
    taken = {name: table.select(where) for name, (where, _) in keywords.items()}
    chosen = None if columns is None else table.select(columns)
    spare = _without(np.arange(table.shape[1]), *taken.values(), [] if chosen is None else chosen)
    counters = _counters(table, spare, axes)
    if chosen is None:
        chosen = _without(spare, list(counters.values()))
        if not len(chosen):
            raise InputError("no column of the table is left for the gains; pass --columns.")
        chosen = _named_gains(table, chosen) if table.names else chosen
    values, labels = _gains(table, chosen, described and not counters)
    if columns is None and not table.names and table.measured:
        _check_all_gains(values, chosen)
    across = [axis for axis in axes if axis not in counters] if values.shape[1] > 1 else None
    grid = None
    if counters and (across is None or len(across) == 1):
        grid = Grid.of(list(counters), table.numbers(np.array(list(counters.values()))))
        values = grid.arrange(values) if across else grid.arrange(values)[..., 0]
        spare = _without(spare, list(counters.values()))
    elif counters and columns is None:
        raise _mixed(table, spare)
    elif len(axes) > 1 and labels and not described:
        _check_flattened(labels, axes, table.shape[1])

    def keyword(name: str) -> Stored:
        matched = [table.names[n] for n in taken[name]] if "*" in keywords[name][0] else []
        if not names.ascend(matched) and names.ascend(labels):
            raise InputError(
                f"the columns {listed(matched)} are out of order; list {name}'s by name."
            )
        array = table.numbers(taken[name])
        array = array if grid is None else grid.keyword(name, array, keywords[name][1])
        return replace(Stored.of(array), table=True, label=table.label(taken[name][0]))

    skipped = len(_without(spare, chosen))
    remark = " and ".join(filter(None, [table.remark, f"{skipped} column(s)" * bool(skipped)]))
    return Layout(
        replace(Stored.of(values), table=not grid, label=table.label(chosen[0]), remark=remark),
        (*counters, *(across or ())) if grid else None,
        {name: keyword(name) for name in keywords},
    )


def plain_rows(table: Table, columns: Columns | None) -> Stored:
    """Return a table's rows without their labels, whatever the numbers look like."""
    chosen = np.arange(table.shape[1]) if columns is None else table.select(columns)
    if columns is None and table.names:
        chosen = _named_gains(table, chosen)
    return replace(Stored.of(_gains(table, chosen, False)[0]), label=table.label(chosen[0]))
