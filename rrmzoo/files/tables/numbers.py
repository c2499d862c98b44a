"""Numbers as spreadsheets spell them."""

import contextlib
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_PROBED_CELLS = 64
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([,. ])\d{3})(?:\1\d{3})*(?!\1)[,.]\d+")
_MAYBE_THOUSANDS = r"^\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*$"
_PYTHONS = str.maketrans("−,IidD", "-.jjee")
"""A typeset minus, a decimal comma, MATLAB's imaginary unit and Fortran's exponent."""


def number(cell: str) -> complex | None:
    """Return the number that a cell spells, with either decimal mark, or None."""
    if "_" in cell or cell.strip() in ("j", "J"):  # Python would take both for numbers
        return None
    with contextlib.suppress(ValueError):
        return complex(cell)
    text = unicodedata.normalize("NFKC", cell).strip()
    if text.endswith(",") or not re.search(r"\d", text):
        return None
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return complex(re.sub(r" ([-+]) ", r"\1", text.translate(_PYTHONS)))
    except ValueError:
        return None


def plain_numbers(cells: pa.Array) -> NDArray | None:
    """Return the cells' values in bulk, or None unless each is a bare number with a point."""
    for tidy in (lambda cells: cells, pc.ascii_trim_whitespace):
        with contextlib.suppress(pa.ArrowInvalid):
            tidy(cells[:_PROBED_CELLS]).cast(pa.float64())  # Arrow is slow to fail on many cells
            return tidy(cells).cast(pa.float64()).to_numpy()
    return None


def spelled_numbers(cells: pa.Array) -> NDArray:
    """Return the cells' values however they are spelled; where one has none, as objects."""
    if (values := plain_numbers(pc.replace_substring(cells, ",", "."))) is not None:
        return values
    values = np.array([number(cell) for cell in cells.to_pylist()])
    return values if values.dtype == object or values.imag.any() else values.real


def doubtful_cell(cells: pa.ChunkedArray, comma_in_doubt: bool) -> int | None:
    """Return the position of a cell such as 1,234 or 1.234, if the rest leave its meaning open.

    Args:
        comma_in_doubt: Whether commas may part thousands even though no cell has a point.
    """
    commas = pc.sum(pc.match_substring(cells, ",")).as_py()
    if not commas:
        return None
    points = pc.any(pc.match_substring(cells, ".")).as_py()
    if not (points or comma_in_doubt):
        return None
    doubtful = pc.match_substring_regex(cells, _MAYBE_THOUSANDS)
    count = pc.sum(doubtful).as_py()
    return pc.index(doubtful, True).as_py() if count and (points or count == commas) else None
