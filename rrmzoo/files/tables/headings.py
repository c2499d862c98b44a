"""Telling a table's titles and header from its first row of numbers."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.tables.names import have_one_pattern
from rrmzoo.files.tables.numbers import number
from solvers.errors import InputError

Row: TypeAlias = Sequence[str]
"""A row's first cells, without the spaces around each."""

COMMENT = re.compile(r"^[#%](?![A-Z/0]+[!?]$|N/A$)\s*")
_MISSING = re.compile(r"#[A-Z/0]+[!?]|#?N/?A|NULL|NONE", re.IGNORECASE)
_MEASURED = re.compile(r"[.,]\d{4}|\d[ed][-+]?\d", re.IGNORECASE)


def look_measured(rows: Iterable[Row]) -> bool:
    """Return whether some cell has an exponent or four decimals, as no counter or label has."""
    return any(_MEASURED.search(cell) and number(cell) for row in rows for cell in row)


def counts(values: Sequence | NDArray) -> bool:
    """Return whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def evenly_spaced(values: Sequence | NDArray) -> bool:
    """Return whether five or more values rise in equal steps, like times or frequencies."""
    steps = np.diff(np.real(values))
    return len(steps) > 3 and steps[0] > 0 and bool(np.ptp(steps) <= 1e-3 * steps[0])


def _numbers(row: Row) -> dict[int, complex | None]:
    return {column: number(cell) for column, cell in enumerate(row) if cell}


def _is_heading(row: Row, typical: dict[int, complex | None], below_header: bool) -> bool:
    """Return whether a row above the numbers is a title or a header, and no damaged sample."""
    if COMMENT.match(row[0]):
        return True
    cells = _numbers(row)
    values = list(cells.values())
    if any(_MISSING.fullmatch(cell) for cell in row):
        return False
    if values.count(None) == len(values):
        return True
    if below_header:
        return False
    if values[0] is None and len(values) == 2 < len(typical):  # as in "Noise,1e-13"
        return True
    judged = [value for column, value in cells.items() if typical.get(column) is not None]
    fractions = any(value is not None and value.real % 1 for value in judged)
    return 2 * judged.count(None) >= len(judged) + fractions


def _is_numbered_header(row: Row, below: Sequence[Row], where: str) -> bool:
    """Return whether a row of numbers names the columns; refuse one that may or may not."""
    cells = [cell for cell in row if number(cell) is not None]
    values = np.array([number(cell) for cell in cells])
    if len(cells) < 2 or not below:
        return False
    measured = look_measured(below)
    numbered = all(map(str.isdecimal, cells)) and counts(values)
    usual = numbered and (cells[0] == "0" or len(cells) > 4)
    if usual and measured:
        return True
    next_values = [value for cell in below[0] if (value := number(cell)) is not None]
    digits_only = all(len(cell) < 2 for other in below for cell in other)
    spaced = evenly_spaced(values) and not evenly_spaced(next_values)
    whole = all(cell.lstrip("-").isdecimal() for cell in cells)
    rising = whole and (numbered or len(cells) > 2) and (np.diff(np.real(values)) > 0).all()
    if ((usual or spaced) and not digits_only) or (rising and measured):
        raise InputError(
            f"{where} ({', '.join(cells[:3])}, ...) may name the columns or hold gains; "
            "pass --header yes or --header no."
        )
    return False


def count_headings(rows: Sequence[Row], places: Sequence[str], header: bool | None) -> int:
    """Return how many of a table's first rows are titles and headers.

    Args:
        places: Where each row is, for a message.
        header: Whether the first row of numbers names the columns, if the caller says.
    """
    numeric = (cells for cells in map(_numbers, reversed(rows)) if {*cells.values()} - {None})
    typical = next(numeric, {})
    below_header = False
    for count, row in enumerate(rows):
        if _is_heading(row, typical, below_header):
            below_header |= len(set(row) - {""}) >= len(typical) and not COMMENT.match(row[0])
        elif below_header:
            return count
        elif header is None:
            return count + _is_numbered_header(row, rows[count + 1 :], places[count])
        else:
            return count + header
    return len(rows)


def _as_names(row: Row, first: Row, width: int, aligned: bool) -> list[str]:
    """Return a heading's cells as they would name `width` columns; none if it is a title."""
    cells = [COMMENT.sub("", row[0]), *row[1:]]
    if aligned:  # a space also parts a name from its unit, and perhaps from its number
        splits = [
            re.split(gap, " ".join(cells).strip()) for gap in (r" (?![(\[])", r" (?=[^\W\d])")
        ]
        cells = next((split for split in splits if len(split) == width), splits[0])
    if 1 < len(cells) < width and have_one_pattern(cells):  # R leaves its row labels without one
        labelled = len(cells) == width - 1 and (first[0].isdecimal() or number(first[0]) is None)
        cells = ["", *cells] if labelled else [*cells, *[""] * (width - len(cells))]
    prose = aligned or COMMENT.match(row[0])
    return cells if len(cells) == width or (len(cells) > width and not prose) else []


def find_header(
    headings: Sequence[Row], first: Row, extent: range, aligned: bool
) -> tuple[int, list[str]]:
    """Return which heading names the columns, and its names; −1 and none if all are titles.

    It is the one with the most different cells, and so neither a row of groups nor one of units.

    Args:
        first: The first row of numbers, which fills the columns in `extent`.
        aligned: Whether spaces part the cells.
    """
    best = -1
    names: list[str] = []
    for index, row in enumerate(headings):
        cells = _as_names(row, first, extent.stop, aligned)
        enough = sum(map(bool, cells)) >= min(2, len(extent))
        if enough and len(set(cells) - {""}) >= len(set(names) - {""}):
            best, names = index, cells
    return best, names
