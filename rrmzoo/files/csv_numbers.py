"""Numbers as spreadsheets spell them."""

import re
import unicodedata
from pathlib import Path
from typing import TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from solvers.errors import InputError

_BLOCK_CHARACTERS = 2**16
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([,. ])\d{3})(?:\1\d{3})*(?!\1)[,.]\d+")
_MAYBE_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?= )")
_THREE_DECIMALS = {mark: re.compile(rf"[{mark}]\d\d\d ") for mark in ",."}


def number(cell: str) -> complex | None:
    """Return the number that a cell spells, with either decimal mark, or None."""
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return complex(re.sub(r"i(\)?)$", r"j\1", text).replace(",", "."))
    except ValueError:
        return None


def row_values(path: Path, line: int, cells: list[str]) -> NDArray:
    """Return a row's numbers, or name the cell that is none."""
    try:
        pointed = [cell.replace(",", ".") for cell in cells] if "," in "".join(cells) else cells
        return np.fromiter(map(float, pointed), np.float64, len(cells))
    except ValueError:
        numbers = [number(cell) for cell in cells]
    if None in numbers:
        cell = cells[numbers.index(None)].strip()
        found = f"{cell[:30]!r} where a number belongs" if cell else "an empty cell"
        raise InputError(f"line {line} of {path} has {found}; write plain numbers, 0 for no link.")
    values = np.array(numbers)
    return values if values.imag.any() else values.real


def plain_table(file: TextIO, delimiter: str) -> NDArray | None:
    """Return the rest of a file in bulk, or None unless it is even rows with one decimal mark."""
    blocks: list[NDArray] = []
    widths: set[int] = set()
    marks: set[str] = set()
    while lines := file.readlines(_BLOCK_CHARACTERS):
        if not (rows := [row for line in lines if (row := line.rstrip(f"{delimiter} \r\n"))]):
            continue
        text = delimiter.join(rows)
        widths.update(row.count(delimiter) + 1 for row in rows)
        marks.update(mark for mark in ".," if mark != delimiter and mark in text)
        if len(widths) > 1 or len(marks) > 1:
            return None
        if delimiter != ",":
            text = text.replace(",", ".").replace(delimiter, ",")
        try:  # plain numbers between commas are a JSON array, whose parser is the quickest
            numbers = msgspec.json.decode(f"[{text}]", type=list[float])
        except msgspec.DecodeError:
            return None
        blocks.append(np.fromiter(numbers, np.float64, len(numbers)))
    return np.concatenate(blocks).reshape(-1, *widths)


class DecimalMarks:
    """Refuses a table in which a cell such as 1,234 or 1.234 may mean two things."""

    def __init__(self, path: Path, delimiter: str) -> None:
        self._path = path
        self._comma_in_doubt = delimiter == ","
        self._doubtful: tuple[int, str] | None = None
        self._seen: set[str] = set()

    def see(self, line: int, cells: list[str]) -> None:
        """Take note of a row's marks."""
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
        """Raise if the rows seen leave a cell in doubt."""
        if self._doubtful and (len(self._seen) > 1 or ("," in self._seen and self._comma_in_doubt)):
            line, cell = self._doubtful
            raise InputError(
                f"line {line} of {self._path} has {cell!r}, whose mark may part decimals or "
                "thousands; save the table with one decimal mark and no thousands separators."
            )
