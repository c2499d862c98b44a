"""Rows of text, held by Arrow, as a table of numbers."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rrmzoo.files.tables.headings import COMMENT, count_headings, find_header, look_measured
from rrmzoo.files.tables.numbers import doubtful_cell, plain_numbers, spelled_numbers
from rrmzoo.files.tables.table import Table
from solvers.errors import InputError
from solvers.problems.checks import check_size

MAX_BYTES = 2**30
_JUDGED_ROWS = 12
"""Rows of numbers by which the rows above them are judged."""
_JUDGED_CELLS = 200
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|avg|median|std|min|max):?", re.I)


@dataclass(frozen=True)
class Block:
    """Consecutive rows that are not empty, each a list of cells, with their line numbers."""

    rows: pa.ListArray
    lines: NDArray

    @classmethod
    def of(cls, rows: Iterable[list[str]], first_line: int) -> Self:
        """Hold rows of Python strings."""
        filled = {n: row for n, row in enumerate(rows, first_line) if any(map(str.strip, row))}
        return cls(pa.array(filled.values(), pa.list_(pa.string())), np.array(list(filled), int))

    def row(self, index: int, cells: int | None = None) -> list[str]:
        """Return a row's first cells, without the spaces around each."""
        return [cell.strip() for cell in self.rows[index].values[:cells].to_pylist()]

    def cells(self, columns: NDArray) -> pa.Array:
        """Return some columns' cells, row by row."""
        cells = self.rows.flatten()
        if len(cells) == len(self.rows) * len(columns) and (np.diff(columns) == 1).all():
            return cells
        starts = self.rows.offsets.to_numpy()
        return cells.take(np.add.outer(starts[:-1] - starts[0], columns).ravel())


def in_parallel(function: Callable[[Any], Any], blocks: Iterable) -> Iterator:
    """Map over blocks on all cores, a few at a time; Arrow releases the interpreter's lock."""
    waiting, cores = iter(blocks), pa.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        while some := list(itertools.islice(waiting, 4 * cores)):
            yield from (pool.map if min(cores, len(some)) > 1 else map)(function, some)


def _extent(cells: pa.Array) -> range:
    """Return the columns from a row's first filled cell to its last."""
    filled = np.flatnonzero(pc.utf8_length(pc.utf8_trim_whitespace(cells)))
    return range(filled[0], filled[-1] + 1) if len(filled) else range(0)


def _check_even(where: str, block: Block, extent: range, model_line: int) -> None:
    """Refuse a row that stops short of the table's columns, or has something outside them."""
    sizes = np.diff(block.rows.offsets)
    uneven = sizes < extent.stop
    for start, stop in ((0, extent.start), (extent.stop, sizes.max())):
        if start < stop:
            outside = pc.binary_join(pc.list_slice(block.rows, start, int(stop)), "")
            uneven |= np.asarray(pc.utf8_length(pc.utf8_trim_whitespace(outside))) > 0
    if uneven.any():
        index = int(uneven.argmax())
        row = block.rows[index].values
        found = f"{len(_extent(row))} values" if len(row) > 1 else f"only {row[0].as_py()[:30]!r}"
        raise InputError(
            f"{where} is ragged: line {block.lines[index]} has {found}, and line {model_line} has "
            f"{len(extent)} columns; fill every row, with 0 for no link."
        )


def _numbers(where: str, body: list[Block], columns: NDArray, comma_in_doubt: bool) -> NDArray:
    """Return some columns' values, or name the first cell that is no sure number."""

    def place(blocks: list[Block], position: int) -> tuple[str, str]:
        lines = np.concatenate([block.lines for block in blocks])
        cell = pa.chunked_array([block.cells(columns) for block in blocks])[position]
        return f"line {lines[position // len(columns)]} of {where}", cell.as_py().strip()

    def convert(block: Block) -> tuple[NDArray, bool]:
        cells = block.cells(columns)
        if (values := plain_numbers(cells)) is not None:
            return values, True
        values = spelled_numbers(cells)
        if values.dtype == object:
            line, cell = place([block], values.tolist().index(None))
            found = f"{cell[:30]!r} where a number belongs" if cell else "an empty cell"
            raise InputError(
                f"{line} has {found}; write plain numbers, with 0 for no link, or choose the gains "
                "with --columns."
            )
        return values, False

    parts, plain = zip(*in_parallel(convert, body), strict=True)
    if not all(plain):
        cells = pa.chunked_array([block.cells(columns) for block in body])
        if (position := doubtful_cell(cells, comma_in_doubt)) is not None:
            line, cell = place(body, position)
            raise InputError(
                f"{line} has {cell!r}, whose mark may part decimals or thousands; save the table "
                "with one decimal mark and no thousands separators."
            )
    return np.concatenate(parts).reshape(-1, len(columns))


def _first_rows(blocks: list[Block]) -> Iterator[tuple[Block, int]]:
    """Yield the rows down to where numbers have surely begun."""
    numeric = 0
    for block in blocks:
        for index in range(len(block.rows)):
            yield block, index
            cells = block.row(index, _JUDGED_CELLS)
            numeric += not COMMENT.match(cells[0]) and any(re.match(r"-?\d", c) for c in cells)
            if numeric == _JUDGED_ROWS:
                return


def table_of(
    where: str, blocks: list[Block], header: bool | None, delimiter: str = ","
) -> Table | None:
    """Return the table below any titles and header, or None if no row has numbers.

    Args:
        where: The file or the sheet, for messages.
        header: Whether the first row of numbers names the columns, if the caller says.
    """
    first = list(_first_rows(blocks))
    rows = [block.row(index, _JUDGED_CELLS) for block, index in first]
    lines = [block.lines[index] for block, index in first]
    count = count_headings(rows, [f"line {line} of {where}" for line in lines], header)
    if count >= len(rows):
        return None
    headings = [block.row(index) for block, index in first[:count]]
    block, index = first[count]
    extent = _extent(block.rows[index].values)
    margin = min(_extent(pa.array(row)).start for row in rows[count:])
    named, names = find_header(headings, rows[count], extent, delimiter == " ")
    top = _extent(pa.array(names, pa.string())) or extent
    extent = range(min(margin, top.start), max(extent.stop, top.stop))
    later = itertools.dropwhile(lambda other: other is not block, blocks)
    body = [replace(next(later), rows=block.rows[index:], lines=block.lines[index:])]
    body += [other for other in later if len(other.rows)]
    for part in body:
        _check_even(where, part, extent, lines[named if names else count])
    if any(map(_SUMMARY.fullmatch, set(body[-1].row(-1, _JUDGED_CELLS)) - set(rows[count]))):
        raise InputError(f"line {body[-1].lines[-1]} of {where} sums up the others; delete it.")
    shape = (sum(len(part.rows) for part in body), len(extent))
    check_size(shape, where)
    return Table(
        shape,
        lambda columns: _numbers(where, body, columns + extent.start, delimiter == ","),
        names[extent.start : extent.stop],
        headings[-1][extent.start : extent.stop] if 0 <= named < count - 1 else (),
        look_measured(rows[count:]),
        f"{count} heading row(s)" if count else "",
    )
