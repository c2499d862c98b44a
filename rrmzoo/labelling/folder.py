"""A folder of labels: `labels.json`, and one `.npy` shard for each run of samples."""

import dataclasses
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files import write_array
from rrmzoo.labelling.digest import digest
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.checks import check_size
from solvers.support.atomic import PathLike, written_whole

MANIFEST = "labels.json"
FORMAT_VERSION = 1
_DRAFTS = ".rrmzoo-*"


@dataclass(frozen=True)
class Manifest:
    """What a folder's labels belong to.

    Attributes:
        input: A SHA-256 digest of the problem's kind, gains and keywords.
        shape: The shape of all the labels, with the sample axis.
        single: Whether the problem came without a sample axis.
    """

    input: str
    method: str
    options: dict[str, Any]
    shard_samples: int
    shape: list[int]
    single: bool
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Folder:
    """The shards of one job."""

    path: Path
    manifest: Manifest

    @classmethod
    def read(cls, path: Path) -> Self:
        """Open a folder that `label` wrote."""
        try:
            manifest = Manifest(**json.loads((path / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"{path} is not a folder of labels: it has no readable {MANIFEST}."
            ) from error
        if manifest.format_version != FORMAT_VERSION:
            raise InputError(f"{path} is in format {manifest.format_version}; upgrade rrmzoo.")
        return cls(path, manifest)

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """Return the job begun at `path`, None where one can begin, or refuse the place."""
        if (path / MANIFEST).exists():
            return cls.read(path)
        if path.is_file() or (path.exists() and set(path.iterdir()) - set(path.glob(_DRAFTS))):
            raise InputError(f"{path} exists and holds no labels; choose a new or empty folder.")
        return None

    @classmethod
    def create(cls, path: Path, manifest: Manifest) -> Self:
        """Begin a job."""
        path.mkdir(exist_ok=True)
        with written_whole(path / MANIFEST) as draft:
            draft.write_text(json.dumps(dataclasses.asdict(manifest), indent=1) + "\n")
        return cls(path, manifest)

    def require(self, **settings: Any) -> None:
        """Refuse to go on with other input or settings than the job began with."""
        for name, wanted in settings.items():
            if (found := getattr(self.manifest, name)) != wanted:
                what = f"{name} {found}, not {wanted}"
                what = "other channels or limits" if name == "input" else what
                raise InputError(f"{self.path} holds labels for {what}; choose another folder.")

    def shards(self) -> list[slice]:
        """Return each shard's samples."""
        samples, step = self.manifest.shape[0], self.manifest.shard_samples
        return [slice(start, min(start + step, samples)) for start in range(0, samples, step)]

    def _file(self, rows: slice) -> Path:
        return self.path / f"{rows.start:012d}.npy"

    def shard(self, rows: slice) -> NDArray | None:
        """Return a shard, mapped and not yet read; None if it is missing or cut short."""
        try:
            power = np.lib.format.open_memmap(self._file(rows), mode="r")
        except (FileNotFoundError, ValueError, EOFError):
            return None
        return power if power.shape == (rows.stop - rows.start, *self.manifest.shape[1:]) else None

    def write(self, rows: slice, power: NDArray) -> None:
        """Write a shard, whole or not at all."""
        write_array(self._file(rows), power)

    def remove_drafts(self) -> None:
        """Remove the half-written shards that a killed job left."""
        for draft in self.path.glob(_DRAFTS):
            shutil.rmtree(draft, ignore_errors=True)


def load_labels(path: PathLike, rows: slice = slice(None), *, of: Problem | None = None) -> NDArray:
    """Return the allocations that `label` wrote, as one array in the order of the input.

    Args:
        rows: Consecutive samples to load instead of all, for labels that outgrow memory.
        of: The whole problem that they must have been made for.
    """
    folder = Folder.read(Path(path))
    if of is not None:
        folder.require(input=digest(of))
    samples, *sample_shape = folder.manifest.shape
    start, stop, step = rows.indices(samples)
    if step != 1 or stop <= start:
        raise InputError(f"rows must select consecutive samples out of {samples}, not {rows}.")
    check_size((stop - start, *sample_shape), "a set of labels")
    power = np.empty(0)
    for part in folder.shards():
        first, last = max(part.start, start), min(part.stop, stop)
        if first < last:
            if (shard := folder.shard(part)) is None:
                raise InputError(
                    f"{path} is unfinished: samples {part.start} to {part.stop - 1} have no "
                    "labels. Run the same `rrmzoo label` again to resume."
                )
            if first == start:
                power = np.empty((stop - start, *sample_shape), shard.dtype)
            power[first - start : last - start] = shard[first - part.start : last - part.start]
    return power[0] if folder.manifest.single else power
