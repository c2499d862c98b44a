"""Tables of text: `.csv`, `.tsv`, `.txt` and `.dat`."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rrmzoo.files.tables.cells import MAX_BYTES, Block, in_parallel, table_of
from rrmzoo.files.tables.numbers import number
from rrmzoo.files.tables.table import Table
from solvers.errors import InputError

_DELIMITERS = ";\t| ,"
"""In the order in which they win a tie."""
_BLOCK_CHARACTERS = 2**18
_JUDGED_CHARACTERS = 2**12
_ONE_NUMBER = re.compile(r"\s*-?\d+(,\d+)?(e[-+]?\d+)?\s*", re.IGNORECASE)
_LIKE_DECIMALS = re.compile(r",(0\d|\d{3}|\d+e)", re.IGNORECASE)


def _texts(file: TextIO) -> Iterator[str]:
    """Yield the file in blocks that end with a line, and outside quotes."""
    while text := file.read(_BLOCK_CHARACTERS) + file.readline():
        if '"' in text and text.count('"') % 2:
            for line in file:
                text += line
                if line.count('"') % 2:
                    break
        yield text


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that parts some lines into the most numbers, and the fewest words."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        words = [number(cell) is None for row in rows for cell in row if cell.strip()]
        return words.count(False), -words.count(True)

    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines)]
    return max(present, key=merit, default=";")


def _block(text: str, delimiter: str) -> tuple[Block, int]:
    """Return a block's rows, with its lines counted from 0, and how many lines it has."""
    if '"' in text:
        lines = map(str.lstrip, io.StringIO(text)) if delimiter == " " else io.StringIO(text)
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        return Block.of(rows, 0), len(rows)
    lines = pc.split_pattern(pa.array([text], pa.string()), "\n").values
    trimmed = pc.ascii_trim(lines, f"{delimiter} \t")
    filled = np.flatnonzero(pc.binary_length(trimmed))
    if delimiter == " ":
        return Block(pc.ascii_split_whitespace(trimmed.take(filled)), filled), len(lines) - 1
    return Block(pc.split_pattern(lines.take(filled), delimiter), filled), len(lines) - 1


def open_arrays(path: Path, stack: ExitStack, header: bool | None = None) -> dict[str, Table]:
    """Return the file's one table, which has no name."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of 1 GiB for a table; save it as .npy or .h5.")
    with path.open("rb") as file:
        encoding = chardet.detect(file.read(_JUDGED_CHARACTERS))["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not text, so its layout is unknown; save it as .npy or .h5.")
    with path.open(encoding=encoding, errors="replace") as text:
        texts = _texts(text)
        first = next(texts, "")
        last = first.rstrip(f"{_DELIMITERS}\n")[-_JUDGED_CHARACTERS // 8 :]
        judged = [line.strip() for line in last.splitlines() if re.search(r"\d", line)]
        judged = judged[len(judged) // 2 :]  # clear of any title
        delimiter = _delimiter(judged)
        split = functools.partial(_block, delimiter=delimiter)
        blocks, lengths = zip(*in_parallel(split, itertools.chain([first], texts)), strict=True)
    starts = itertools.accumulate(lengths, initial=1)
    numbered = [Block(b.rows, b.lines + start) for b, start in zip(blocks, starts, strict=False)]
    table = table_of(str(path), numbered, header, delimiter)
    if table is None:
        raise InputError(f"{path} has no row of numbers; write one sample a row.")
    halves = not table.names and table.shape[1] == 2 and all(map(_ONE_NUMBER.fullmatch, judged))
    if not halves:
        return {"": table}
    doubt = f"{judged[-1]!r} in {path} may be one number with a decimal comma or two numbers; "
    if any(map(_LIKE_DECIMALS.search, judged)):
        raise InputError(f"{doubt}save it with decimal points, or name both columns in a header.")
    return {"": replace(table, doubt=f"{doubt}save it with decimal points, or pass --columns 0:2.")}
