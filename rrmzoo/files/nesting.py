"""Cells, structs and groups, as plain arrays with names."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.stored import Stored, along
from solvers.problems.checks import check_size

Node: TypeAlias = Stored | dict[str, "Node"] | None
"""An array, a struct or a group, or None for text and whatever else holds no gains."""

_NO_GAINS = {"char", "string", "datetime", "duration", "calendarDuration", "categorical"}


def matlab_object(name: str, matlab_class: str) -> Stored | None:
    """Stand for an object, whose numbers only MATLAB can decode."""
    if matlab_class in _NO_GAINS or matlab_class.startswith("function"):
        return None
    return Stored.unreadable(
        f"{name} is a MATLAB {matlab_class}, which only MATLAB reads; save its numbers as a plain "
        "array, or a table with writetable."
    )


def stacked(name: str, sizes: tuple[int, ...], cells: Sequence[Node], matlab: bool = True) -> Node:
    """Return a cell array or a struct array, given in C order, with the cells' axes first.

    A vector of cells gives one axis, and so does a vector in each cell. Structs become one struct
    whose fields are stacked.
    """
    present = [cell for cell in cells if cell is not None]
    if len(cells) == 1 or not present:
        return next(iter(present), None)
    structs = [cell for cell in cells if isinstance(cell, dict)]
    if len(structs) == len(cells):
        return {
            field: stacked(f"{name}.{field}", sizes, [s.get(field) for s in structs], matlab)
            for field in dict.fromkeys(field for struct in structs for field in struct)
        }
    arrays = [cell for cell in cells if isinstance(cell, Stored)]
    if unreadable := [array for array in arrays if array.fault]:
        return unreadable[0]
    shapes = list(dict.fromkeys(array.shape for array in arrays))
    scalars = not structs and all(math.prod(shape) == 1 for shape in shapes)
    if len(arrays) < len(cells) and scalars:  # settings, with their names
        return None
    if len(arrays) < len(cells) or len(shapes) > 1:
        found = f"{shapes[0]} and {shapes[1]}" if len(shapes) > 1 else "some are empty or no arrays"
        return Stored.unreadable(
            f"the elements of {name} are not arrays of one shape ({found}); save each size in a "
            "file of its own."
        )
    outer = sizes if scalars else tuple(size for size in sizes if size > 1)
    is_vector = matlab and len(shapes[0]) == 2 and 1 in shapes[0]
    inner = () if scalars else (max(shapes[0]),) if is_vector else shapes[0]
    numbers = np.arange(len(arrays)).reshape(outer)
    everything = functools.cache(lambda: load(numbers))

    def load(wanted: NDArray) -> NDArray:
        check_size((*wanted.shape, *inner), name)
        return np.array([arrays[n].whole() for n in wanted.flat]).reshape(*wanted.shape, *inner)

    def take(axis: int, rows: slice) -> NDArray:
        index = along(axis, rows)
        return load(numbers[index]) if axis < len(outer) else everything()[index]

    return Stored((*outer, *inner), take, matlab=matlab)


def flattened(node: Node, name: str = "") -> Iterator[tuple[str, Stored]]:
    """Yield the arrays at any depth, each named `struct/field`."""
    if isinstance(node, dict):
        for field, child in node.items():
            yield from flattened(child, f"{name}/{field}" if name else field)
    elif node is not None:
        yield name, node
