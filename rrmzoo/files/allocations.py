"""Allocations from a file, to score beside the solvers'."""

import math
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.formats import find, only_candidate, open_contents
from rrmzoo.files.quantities import unit_in, watts
from rrmzoo.files.stored import Stored, damage_reported
from rrmzoo.files.tables.table import Columns, Table
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.atomic import PathLike


def _long_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _shaped(path: Path, stored: Stored, problem: Problem) -> NDArray:
    """Return the array in the problem's `power_shape`, which it must have but for axes of 1."""
    wanted = problem.power_shape
    layouts = {_long_axes(wanted), _long_axes((wanted[0], math.prod(wanted[1:])))}
    found = _long_axes(stored.shape)
    if found in layouts:
        return stored.whole().reshape(wanted)
    if problem.FORM.COMPLEX and found[-1:] == (2,) and found[:-1] in layouts:
        parts = stored.whole().reshape(*wanted, 2)
        return parts[..., 0] + 1j * parts[..., 1]
    raise InputError(
        f"{path} holds an array of shape {stored.shape}, but an allocation for {problem!r} has "
        f"shape {wanted}, or one flattened sample a row."
    )


def read_allocation(
    path: PathLike,
    problem: Problem,
    *,
    key: str | None = None,
    columns: Columns | None = None,
    header: bool | None = None,
) -> NDArray:
    """Read an allocation for every sample of `problem`, shaped as a solver would return it.

    Args:
        path: What `write_array` wrote, or any array or table with the samples first. Powers are in
            the unit of `max_power`, unless their name states one, as `p_dBm` does. Beams are
            complex, or have real and imaginary parts on a last axis.
        key: The array's name, where the file holds several and none is called `power`.
        columns: A table's columns, and `header` its first row, as for `read`.
    """
    path = Path(path)
    with ExitStack() as stack, damage_reported(path):
        contents = open_contents(path, stack, header)
        key = key or ("power" if "power" in contents else None)
        key = find(path, contents, key) if key else only_candidate(path, contents, 0)
        stored = contents[key]
        if isinstance(stored, Table):
            from rrmzoo.files.tables.layout import plain_rows

            stored = plain_rows(stored, columns)
        array = _shaped(path, stored, problem)
    if unit := unit_in(stored.label or key.rpartition("/")[2]):
        array = watts(array, unit)
    return problem.as_given(np.array(problem.checked_power(array)))
