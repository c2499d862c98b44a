"""How a stored array's axes map onto a problem's."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from numpy.typing import NDArray

from rrmzoo.files.stored import Stored
from solvers.errors import InputError

Axes: TypeAlias = str | Sequence[str]
Shape: TypeAlias = str | int | Sequence[int]
Names: TypeAlias = tuple[str, ...]
Sizes: TypeAlias = tuple[int, ...]

LINKS = ("rx", "tx")
ANTENNAS = ("antenna", "other antenna")
"""A file may have an axis `antenna` for each end of a link."""


def _sizes(shape: Shape) -> Sizes:
    words = re.split(r"[,x×\s]+", shape.strip("()[], ")) if isinstance(shape, str) else shape
    words = [str(word) for word in (words if isinstance(words, Sequence) else [words])]
    if not words or not all(word.isdecimal() and int(word) for word in words):
        raise InputError(f"shape is {shape!r}; give one sample's sizes, as in 10,10.")
    return tuple(map(int, words))


def axis_names(axes: Axes, own: Names) -> Names:
    """Return the names in `axes`, or refuse any that a problem with the axes `own` cannot take."""
    words = axes.replace(",", " ").split() if isinstance(axes, str) else axes
    names = [str(word).lower() for word in words]
    given, known = ",".join(names), dict.fromkeys(("sample", *own, "antenna", "complex"))
    unknown = set(names) - set(known)
    if names.count("antenna") == 2 and "antenna" not in own:
        names[names.index("antenna")] = ANTENNAS[1]
    if unknown or len(set(names)) < len(names):
        raise InputError(
            f"axes is {given}; choose from {','.join(known)}, each once, in the file's order."
        )
    return tuple(names)


def _row_shape(shape: Sizes, own: Names, names: Names) -> Sizes | None:
    """Return the shape of a table's row where it goes without saying; None for one matrix."""
    rows, columns = shape
    inner = [name for name in names or own if name != "sample"]
    values = columns // 2 if "complex" in inner else columns
    unknown = [name for name in inner if name != "complex"]
    length = math.isqrt(values) if sorted(unknown) == sorted(LINKS) else values
    if own == LINKS and not names and rows == columns > 1:
        if length**2 == columns:
            raise InputError(
                f"a table of {rows} by {columns} may be {rows} samples of {length} links (pass "
                f"--shape {length},{length}) or one of {rows} links (pass --axes rx,tx)."
            )
        return None
    row = tuple(2 if name == "complex" else length for name in inner)
    if math.prod(row) != columns:
        raise InputError(
            f"rows of {columns} values do not tell a sample's shape ({', '.join(inner)}); "
            "pass --shape, or choose the gains with --columns."
        )
    return row


def _unfolded(stored: Sizes, sample: Sizes, samples_last: bool) -> Sizes:
    """Return the shape of flat rows, or flat columns, with each one unfolded."""
    flat = stored[::-1] if samples_last else stored
    samples, row = (flat[0], flat[1:]) if len(flat) > 1 else (1, flat)
    if row != (math.prod(sample),) and row != (sample[::-1] if samples_last else sample):
        raise InputError(
            f"shape {sample} needs rows of {math.prod(sample)} values, "
            f"but the array has shape {stored}."
        )
    return (*sample, samples) if samples_last else (samples, *sample)


def _matlabs_names(sizes: Sizes, own: Names, fits: Callable[[Sizes], bool]) -> Names:
    """Name the axes of an array that may be one sample, or many whose last axis was dropped."""
    batch = ("sample", *own)
    if len(own) == 1 and sizes[1:] == (1,) and sizes[0] > 1:
        readings = {own: (1, sizes[0]), batch: sizes}
    elif len(sizes) == len(own) > 1 and math.prod(sizes) > 1:
        readings = {own: (1, *sizes), batch: (*sizes, 1)}
    else:
        return batch[-len(sizes) :]
    if own[:2] == LINKS:
        readings = {names: shape for names, shape in readings.items() if shape[1] == shape[2]}
    likely = [names for names, shape in readings.items() if fits(shape)] or list(readings)
    if len(likely) > 1:
        raise InputError(
            f"a MATLAB array of size {sizes} may be one sample (pass --axes {','.join(own)}) or "
            f"{sizes[0]} samples with one {own[-1]} (pass --axes {','.join(batch)})."
        )
    return likely[0] if likely else own


@dataclass(frozen=True)
class Arrangement:
    """The axes of a stored array, once flat rows are unfolded.

    Attributes:
        sizes: Each axis's length by name, in the file's order.
        wanted: The problem's order, with the sample first.
        sample_axis: Where the samples run in the array as stored; None for a single sample.
    """

    sizes: dict[str, int]
    wanted: Names
    sample_axis: int | None

    @classmethod
    def of(
        cls,
        stored: Stored,
        own: Names,
        shape: Shape | None = None,
        axes: Axes | None = None,
        fits: Callable[[Sizes], bool] = lambda shape: True,
    ) -> Self:
        """Match `stored` with a problem whose samples have the axes `own`, or say what is needed.

        Args:
            fits: Whether the problem's keywords suit gains of some shape.
        """
        wanted, sizes = ("sample", *own), stored.shape
        names = () if axes is None else axis_names(axes, own)
        sample = None if shape is None else _sizes(shape)
        if sample is None and stored.table and (not names or len(names) > 2):
            sample = _row_shape(sizes[:: -1 if names[-1:] == ("sample",) else 1], own, names)
        if sample is not None:
            sizes = _unfolded(sizes, sample, samples_last=names[-1:] == ("sample",))
            if names and "sample" not in names:
                names = ("sample", *names)
            if "sample" in names[1:-1]:
                raise InputError("with --shape, sample must come first or last in --axes.")
        matlab = stored.matlab and sample is None
        if not names:
            if len(sizes) not in (len(wanted), len(wanted if sample else own)):
                raise InputError(
                    f"the array has shape {sizes}, but this problem takes ({', '.join(wanted)}). "
                    "For flat rows pass --shape, and for other axes --axes."
                )
            names = _matlabs_names(sizes, own, fits) if matlab else wanted[-len(sizes) :]
        if len(names) == 1 and (matlab or stored.table) and len(sizes) == 2 and 1 in sizes:
            return cls({names[0]: max(sizes)}, wanted, _sample_axis(names, sizes.index(max(sizes))))
        dropped = len(names) - len(sizes)
        if dropped < 0 or (dropped and not stored.matlab):
            raise InputError(f"axes names {len(names)} axes, but the array has shape {sizes}.")
        named = dict(zip(names, sizes + (1,) * dropped, strict=True))
        if named.get("complex", 2) != 2:
            raise InputError(f"the axis complex has length {named['complex']}; it must have 2.")
        if sample and len(stored.shape) == 1:
            return cls(named, wanted, None)
        return cls(named, wanted, _sample_axis(names[: len(sizes)], len(stored.shape) - 1))

    @property
    def shape(self) -> Sizes:
        """The shape in the problem's order. An axis that the file leaves out has length 1."""
        return tuple(self.sizes.get(name, 1) for name in self.wanted)

    @property
    def antennas(self) -> Names:
        """The file's antenna axes for which the problem has none."""
        return tuple(name for name in ANTENNAS if name in self.sizes and name not in self.wanted)

    def take(self, stored: Stored, rows: slice) -> NDArray:
        """Return some samples in the problem's order, followed by any `antennas`."""
        part = stored.whole() if self.sample_axis is None else stored.take(self.sample_axis, rows)
        sizes = self.sizes | {name: 1 for name in self.wanted if name not in self.sizes}
        sizes["sample"] = rows.stop - rows.start
        names = [*self.wanted, *self.antennas, "complex"][: len(sizes)]
        array = part.reshape(*sizes.values()).transpose([list(sizes).index(n) for n in names])
        if "complex" not in sizes:
            return array
        if array.dtype.kind == "c":
            raise InputError("the array is complex already; leave complex out of --axes.")
        return array[..., 0] + 1j * array[..., 1]


def _sample_axis(names: Names, last: int) -> int | None:
    """Return where the samples run in an array whose axis `last` holds all the later names."""
    if "sample" not in names:
        return None
    return last if names[-1] == "sample" else names.index("sample")
