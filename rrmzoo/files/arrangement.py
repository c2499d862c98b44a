"""How a stored array's axes map onto a problem's."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from numpy.typing import NDArray

from rrmzoo.files.stored import Stored
from solvers.errors import InputError
from solvers.problems import Interference, Problem

Axes: TypeAlias = str | Sequence[str]
Shape: TypeAlias = str | int | Sequence[int]


def _sizes(shape: Shape) -> tuple[int, ...]:
    words = re.split(r"[,x×\s]+", shape.strip("()[], ")) if isinstance(shape, str) else shape
    words = [str(word) for word in (words if isinstance(words, Sequence) else [words])]
    if not words or not all(word.isdecimal() and int(word) for word in words):
        raise InputError(f"shape is {shape!r}; give one sample's sizes, as in 10,10.")
    return tuple(map(int, words))


def axis_names(axes: Axes, kind: type[Problem]) -> tuple[str, ...]:
    """Return the names in `axes`, or refuse any that `kind` lacks."""
    words = axes.replace(",", " ").split() if isinstance(axes, str) else axes
    names = tuple(str(word).lower() for word in words)
    known = ("sample", *kind.AXES)
    if len(set(names)) < len(names) or not set(names) <= set(known):
        raise InputError(
            f"axes is {','.join(names)}; {kind.NAME} takes {','.join(known)}, "
            "each once, in the file's order."
        )
    return names


def _table_sample(shape: tuple[int, ...], kind: type[Problem]) -> tuple[int, ...] | None:
    """Return the shape of a table's row where it goes without saying; None for one matrix."""
    rows, columns = shape
    links = math.isqrt(columns)
    if len(kind.AXES) == 1:
        return (columns,)
    if kind is Interference:
        flat, square = links**2 == columns, rows == columns > 1
        if flat and square:
            raise InputError(
                f"a table of {rows} by {columns} may be {rows} samples of {links} links (pass "
                f"--shape {links},{links}) or one of {rows} links (pass --axes rx,tx)."
            )
        if flat or square:
            return (links, links) if flat else None
    raise InputError(
        f"rows of {columns} values do not tell a sample's shape ({', '.join(kind.AXES)}); "
        "pass --shape."
    )


@dataclass(frozen=True)
class Arrangement:
    """The axes of a stored array, once flat rows are unfolded.

    Attributes:
        sizes: Each axis's length by name, in the file's order.
        wanted: The problem's order, with the sample first.
        sample_axis: Where the samples run in the array as stored; None for a single sample.
    """

    sizes: dict[str, int]
    wanted: tuple[str, ...]
    sample_axis: int | None

    @classmethod
    def of(
        cls, stored: Stored, kind: type[Problem], shape: Shape | None, axes: Axes | None
    ) -> Self:
        """Match `stored` with `kind`, or say which option is needed."""
        wanted = ("sample", *kind.AXES)
        names = None if axes is None else axis_names(axes, kind)
        sample = None if shape is None else _sizes(shape)
        if sample is None and stored.table and (names is None or len(names) > 2):
            sample = _table_sample(stored.shape, kind)
        sizes = stored.shape
        if sample is not None:
            sizes = _unfolded(sizes, sample, samples_last=bool(names and names[-1] == "sample"))
            if names and "sample" not in names:
                names = ("sample", *names)
            if names and "sample" in names[1:-1]:
                raise InputError("with --shape, sample must come first or last in --axes.")
        if names is None:
            if len(sizes) not in (len(wanted), len(kind.AXES)) or (
                sample and len(sizes) < len(wanted)
            ):
                raise InputError(
                    f"the array has shape {sizes}, but {kind.NAME} takes ({', '.join(wanted)}). "
                    "For flat rows pass --shape, and for other axes --axes."
                )
            names = wanted[-len(sizes) :]
        dropped = len(names) - len(sizes)
        if dropped < 0 or (dropped and not stored.matlab):
            raise InputError(f"axes names {len(names)} axes, but the array has shape {sizes}.")
        named = dict(zip(names, sizes + (1,) * dropped, strict=True))
        if "sample" not in names[: len(sizes)] or (sample and len(stored.shape) == 1):
            return cls(named, wanted, None)
        position = names.index("sample")
        return cls(named, wanted, min(position, len(stored.shape) - 1))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape in the problem's order. An axis that the file leaves out has length 1."""
        return tuple(self.sizes.get(name, 1) for name in self.wanted)

    def take(self, stored: Stored, rows: slice) -> NDArray:
        """Return some samples, in the problem's order and with a sample axis."""
        part = stored.whole() if self.sample_axis is None else stored.take(self.sample_axis, rows)
        sizes = self.sizes | {name: 1 for name in self.wanted if name not in self.sizes}
        sizes["sample"] = rows.stop - rows.start
        order = [list(sizes).index(name) for name in self.wanted]
        return part.reshape(*sizes.values()).transpose(order)


def _unfolded(
    stored: tuple[int, ...], sample: tuple[int, ...], samples_last: bool
) -> tuple[int, ...]:
    """Return the shape of flat rows, or flat columns, with each one unfolded."""
    flat = stored[::-1] if samples_last else stored
    samples, row = (flat[0], flat[1:]) if len(flat) > 1 else (1, flat)
    if row != (math.prod(sample),) and row != (sample[::-1] if samples_last else sample):
        raise InputError(
            f"shape {sample} needs rows of {math.prod(sample)} values, "
            f"but the array has shape {stored}."
        )
    return (*sample, samples) if samples_last else (samples, *sample)
