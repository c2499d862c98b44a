"""Tables of numbers as spreadsheets save them, one sample a row."""

import csv
import dataclasses
import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

import clevercsv
import numpy as np
from clevercsv.encoding import get_encoding
from numpy.typing import NDArray

from rrmzoo.files.csv_headings import Row, split_header
from rrmzoo.files.csv_numbers import DecimalMarks, plain_table, row_values
from rrmzoo.files.stored import Stored
from solvers.errors import InputError

MAX_BYTES = 2**30
_DELIMITERS = ",;\t |"
_DIALECT_CHARACTERS = 2**13


def _delimiter(file: TextIO) -> str:
    lines = [line for line in file.readlines(_DIALECT_CHARACTERS) if re.search(r"\d", line)]
    sample = "".join(lines[len(lines) // 2 :])  # clear of any title
    sample = sample[:_DIALECT_CHARACTERS].rstrip(_DELIMITERS)  # one row may be megabytes
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return dialect.delimiter if dialect and dialect.delimiter else ";"


def _from_line(file: TextIO, line: int) -> TextIO:
    file.seek(0)
    for _ in range(line - 1):
        file.readline()
    return file


def _rows(file: TextIO, delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not empty, without their empty last cells."""
    file.seek(0)
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _table_by_row(
    path: Path, file: TextIO, delimiter: str, first: Row, margin: int, skipped: int
) -> NDArray:
    """Return the numbers after `skipped` columns, the first `margin` empty, or name a bad line."""
    first_line, width = first[0], len(first[1])
    marks, table = DecimalMarks(path, delimiter), []
    for line, cells in itertools.dropwhile(lambda row: row[0] < first_line, _rows(file, delimiter)):
        if any(map(str.strip, cells[:margin])):
            raise InputError(f"line {first_line} of {path} has an empty cell; write 0 for no link.")
        if len(cells) != width:
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells)} values and line {first_line} has "
                f"{width}; every row must hold one whole sample."
            )
        marks.see(line, cells[skipped:])
        table.append(row_values(path, line, cells[skipped:]))
    marks.check()
    return np.stack(table)


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the table's numbers, without titles, header, row labels and empty rows."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of 1 GiB for CSV; save it as .npy or .h5.")
    file = stack.enter_context(path.open(encoding=get_encoding(path), errors="replace", newline=""))
    delimiter = _delimiter(file)
    headings, first = split_header(_rows(file, delimiter))
    if first is None:
        raise InputError(f"{path} has no row of numbers; write one sample a row.")
    (line, cells), header = first, headings[-1] if headings else []
    if len(header) > len(cells) and delimiter != " ":
        raise InputError(
            f"{path} has {len(header)} columns in its header but {len(cells)} values on line "
            f"{line}; fill every column, with 0 for no link."
        )
    margin = next(n for n, cell in enumerate(cells) if cell.strip())
    headed = len(header) == len(cells)
    labels = int(headed and not header[margin].strip())
    if (plain := plain_table(_from_line(file, line), delimiter)) is None:
        array = _table_by_row(path, file, delimiter, first, margin, margin + labels)
    else:
        array = plain[:, labels:]
    counts = cells[margin].strip() in ("0", "1") and (np.diff(array[:, :1], axis=0) == 1).all()
    if headed and not labels and len(array) > 2 and counts:
        array, labels = array[:, 1:], 1
    skipped = [f"{len(headings)} heading row(s)"] * bool(headings) + ["row labels"] * labels
    remark = f"without {' and '.join(skipped)}" if skipped else ""
    stored = Stored.loaded_whole(array.shape, lambda: array)
    return {"": dataclasses.replace(stored, table=True, remark=remark)}


def write(path: Path, name: str, array: NDArray) -> None:
    """Write one sample a row, flattened in C order, with every digit. A vector is one sample."""
    rows = array.reshape(len(array) if array.ndim > 1 else 1, -1)
    if rows.dtype.kind == "b":
        rows = rows.view(np.uint8)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(row.tolist() for row in rows)
