"""Telling a table's titles and header from its first sample."""

import itertools
import re
from collections.abc import Iterator
from typing import TypeAlias

from rrmzoo.files.csv_numbers import number

_JUDGED_CELLS = 64
_FAILED_FORMULA = re.compile(r"#[A-Z/0]+[!?]|#?N/A", re.IGNORECASE)

Row: TypeAlias = tuple[int, list[str]]
"""A line number and its cells."""


def _is_heading(cells: list[str]) -> bool:
    """Return whether a row above the numbers is a title or a header, and no damaged sample."""
    if any(_FAILED_FORMULA.fullmatch(cell.strip()) for cell in cells):
        return False
    numbers = [number(cell) for cell in itertools.islice(filter(str.strip, cells), _JUDGED_CELLS)]
    fractions = any(value is not None and value.real % 1 for value in numbers)
    words = numbers.count(None) / len(numbers)
    return words > 0.5 or (words == 0.5 and not fractions) or cells[0].strip() == "#"


def _counts(cells: list[str]) -> bool:
    """Return whether the cells number something from 0 or 1."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def split_header(rows: Iterator[Row]) -> tuple[list[list[str]], Row | None]:
    """Return the titles and header, and the first row of numbers below them."""
    headings = []
    while (row := next(rows, None)) and _is_heading(row[1]):
        headings.append(row[1])
    if row is None:
        return headings, None
    cells = row[1]
    below = next(rows, None)
    fractional = below and not all(cell.strip().isdigit() for cell in below[1])
    numbered = _counts(cells) and (cells[0] == "0" or len(cells) > 4)
    if fractional and (numbered or (number(cells[0]) is None and _counts(cells[1:]))):
        return [*headings, cells if numbered else ["", *cells[1:]]], below
    return headings, row
