"""Tables of numbers as spreadsheets save them, one sample a row."""

import csv
import dataclasses
import itertools
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import clevercsv
import numpy as np
from clevercsv.encoding import get_encoding
from numpy.typing import NDArray

from rrmzoo.files.stored import Stored
from solvers.errors import InputError

MAX_BYTES = 2**30
_DIALECT_CHARACTERS = 2**13
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([,. ])\d{3})(?:\1\d{3})*(?!\1)[,.]\d+")
_MAYBE_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?= )")
_THREE_DECIMALS = {mark: re.compile(rf"[{mark}]\d\d\d ") for mark in ",."}
_FAILED_FORMULA = re.compile(r"#[A-Z/0]+[!?]|#?N/A", re.IGNORECASE)

Row: TypeAlias = tuple[int, list[str]]
"""A line number and its cells."""


def _rows(path: Path, stack: ExitStack) -> tuple[Iterator[Row], str]:
    """Return the rows that are not empty, without their empty last cells, and the delimiter."""
    file = stack.enter_context(path.open(encoding=get_encoding(path), errors="replace", newline=""))
    lines = [line for line in file.readlines(_DIALECT_CHARACTERS) if re.search(r"\d", line)]
    sample = "".join(lines[len(lines) // 2 :])  # clear of any title
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", " ", "|"])
    delimiter = dialect.delimiter if dialect and dialect.delimiter else ";"
    file.seek(0)
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)

    def filled() -> Iterator[Row]:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield reader.line_num, cells

    return filled(), delimiter


def _number(cell: str) -> complex | None:
    """Return the number that a cell spells, with either decimal mark, or None."""
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return complex(re.sub(r"i(\)?)$", r"j\1", text).replace(",", "."))
    except ValueError:
        return None


def _is_heading(cells: list[str]) -> bool:
    """Return whether a row above the numbers is a title or a header, and no damaged sample."""
    if any(_FAILED_FORMULA.fullmatch(cell.strip()) for cell in cells):
        return False
    numbers = [_number(cell) for cell in cells if cell.strip()]
    fractions = any(number is not None and number.real % 1 for number in numbers)
    words = numbers.count(None) / len(numbers)
    return words > 0.5 or (words == 0.5 and not fractions) or cells[0].strip() == "#"


def _counts(cells: list[str]) -> bool:
    """Return whether the cells number something from 0 or 1."""
    return any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def _split_header(rows: Iterator[Row]) -> tuple[list[list[str]], Iterator[Row]]:
    """Return the titles and header, and the rows of numbers below them."""
    headings = []
    while (row := next(rows, None)) and _is_heading(row[1]):
        headings.append(row[1])
    if row is None:
        return headings, rows
    cells = row[1]
    below = list(itertools.islice(rows, 1))
    fractional = below and not all(cell.strip().isdigit() for cell in below[0][1])
    numbered = _counts(cells) and (cells[0] == "0" or len(cells) > 4)
    if fractional and (numbered or (_number(cells[0]) is None and _counts(cells[1:]))):
        return [*headings, cells if numbered else ["", *cells[1:]]], itertools.chain(below, rows)
    return headings, itertools.chain([row], below, rows)


def _values(path: Path, line: int, cells: list[str]) -> NDArray:
    try:
        pointed = [cell.replace(",", ".") for cell in cells] if "," in "".join(cells) else cells
        return np.fromiter(map(float, pointed), np.float64, len(cells))
    except ValueError:
        numbers = [_number(cell) for cell in cells]
    if None in numbers:
        cell = cells[numbers.index(None)].strip()
        found = f"{cell[:30]!r} where a number belongs" if cell else "an empty cell"
        raise InputError(f"line {line} of {path} has {found}; write plain numbers, 0 for no link.")
    values = np.array(numbers)
    return values if values.imag.any() else values.real


class _DecimalMarks:
    """Refuses a table in which a cell such as 1,234 or 1.234 may mean two things."""

    def __init__(self, path: Path, delimiter: str) -> None:
        self._path = path
        self._comma_in_doubt = delimiter == ","
        self._doubtful: tuple[int, str] | None = None
        self._seen: set[str] = set()

    def see(self, line: int, cells: list[str]) -> None:
        text = " ".join(cells) + " "
        for mark, quick_test in _THREE_DECIMALS.items():
            if mark in text:
                self._seen.add(mark)
                worth_a_search = self._doubtful is None and quick_test.search(text)
                if worth_a_search and (match := _MAYBE_THOUSANDS.search(text)):
                    self._doubtful = (line, match[0])
        if self._comma_in_doubt and "," in text:
            self._comma_in_doubt = "," not in _MAYBE_THOUSANDS.sub("", text)

    def check(self) -> None:
        if self._doubtful and (len(self._seen) > 1 or ("," in self._seen and self._comma_in_doubt)):
            line, cell = self._doubtful
            raise InputError(
                f"line {line} of {self._path} has {cell!r}, whose mark may part decimals or "
                "thousands; save the table with one decimal mark and no thousands separators."
            )


def open_csv(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the table's numbers, without titles, header, row labels and empty rows."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of 1 GiB for CSV; save it as .npy or .h5.")
    every_row, delimiter = _rows(path, stack)
    headings, rows = _split_header(every_row)
    header = headings[-1] if headings else []
    marks = _DecimalMarks(path, delimiter)
    table: list[NDArray] = []
    first_cells = []
    for line, cells in rows:
        if not table:
            first_line, width = line, len(cells)
            margin = next(n for n, cell in enumerate(cells) if cell.strip())
            labels = int(len(header) == width and not header[margin].strip())
            if len(header) > width and delimiter != " ":
                raise InputError(
                    f"{path} has {len(header)} columns in its header but {width} values on line "
                    f"{line}; fill every column, with 0 for no link."
                )
        if any(map(str.strip, cells[:margin])):
            raise InputError(f"line {first_line} of {path} has an empty cell; write 0 for no link.")
        if len(cells) != width:
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells)} values and line {first_line} has "
                f"{width}; every row must hold one whole sample."
            )
        first_cells.append(cells[margin].strip())
        marks.see(line, cells[margin + labels :])
        table.append(_values(path, line, cells[margin + labels :]))
    if not table:
        raise InputError(f"{path} has no row of numbers; write one sample a row.")
    marks.check()
    array = np.stack(table)
    if not labels and len(header) == width and len(table) > 2 and _counts(first_cells):
        array, labels = array[:, 1:], 1
    skipped = [f"{len(headings)} heading row(s)"] * bool(headings) + ["row labels"] * labels
    remark = f"without {' and '.join(skipped)}" if skipped else ""
    stored = Stored.loaded_whole(array.shape, lambda: array)
    return {"": dataclasses.replace(stored, table=True, remark=remark)}


def write_csv(path: Path, name: str, array: NDArray) -> None:
    """Write one sample a row, flattened in C order, with every digit. A vector is one sample."""
    rows = array.reshape(len(array) if array.ndim > 1 else 1, -1)
    if rows.dtype.kind == "b":
        rows = rows.view(np.uint8)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(row.tolist() for row in rows)
