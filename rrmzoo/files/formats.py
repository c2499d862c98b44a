"""The formats by suffix: opening a file's arrays, and finding one among them."""

import importlib
import math
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

from rrmzoo.files.stored import Stored, damage_reported, listed
from rrmzoo.files.tables.table import Table
from solvers.errors import InputError

Contents: TypeAlias = dict[str, Stored | Table]
"""What a file holds, by name. A file that holds one thing calls it ""."""

_FORMATS = {".npy": "npy", ".npz": "npz", ".mat": "matlab", ".h5": "hdf5", ".hdf5": "hdf5"}
_TABLE_FORMATS = dict.fromkeys((".csv", ".tsv", ".txt", ".dat"), "text") | {".xlsx": "xlsx"}
_OCTAVES_OWN = {b"# Created by Octave": "text", b"# name: ": "text", b"Octave-1-": "binary"}


def checked_suffix(path: Path, suffixes: Iterable[str], verb: str) -> str:
    """Return the suffix in lower case, or refuse one that is not among `suffixes`."""
    known = list(suffixes)
    if path.suffix.lower() not in known:
        raise InputError(f"cannot {verb} {path}: its name must end in {' or '.join(known)}.")
    return path.suffix.lower()


def open_contents(path: Path, stack: ExitStack, header: bool | None = None) -> Contents:
    """Return a file's arrays or tables. They can be read until `stack` closes.

    Args:
        header: Whether a table's first row of numbers names its columns, if the caller says.
    """
    try:
        with path.open("rb") as file:
            start = file.read(2**8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    formats = _FORMATS | _TABLE_FORMATS
    suffix = checked_suffix(path, formats, "read")
    if not start:
        raise InputError(f"{path} is empty (0 bytes); save or copy it again.")
    for mark, name in _OCTAVES_OWN.items():
        if start.startswith(mark) and (name == "binary" or b"# type: " in start):
            raise InputError(f"{path} is in Octave's own {name} format; write it with save -v7.")
    if header is not None and suffix in _FORMATS:
        raise InputError(f"{path} is no table, so it has no header; drop --header.")
    reader = importlib.import_module(f"rrmzoo.files.{formats[suffix]}_format")  # slow to load
    with damage_reported(path):
        return reader.open_arrays(path, stack, *([] if header is None else [header]))


def _listing(contents: Contents) -> str:
    return listed([f"{n} {'(unreadable)' if _fault(c) else c.shape}" for n, c in contents.items()])


def _fault(item: Stored | Table) -> str:
    return item.fault if isinstance(item, Stored) else ""


def name_in(contents: Contents, key: str) -> str | None:
    """Return the name that `H`, `/group/H` or `struct.H` stands for, if any."""
    spellings = (key, key.strip("/"), key.replace(".", "/"))
    return next((name for name in spellings if name and name in contents), None)


def find(path: Path, contents: Contents, key: str) -> str:
    """Return the name that `key` stands for, or say why there is nothing to read under it."""
    if (name := name_in(contents, key)) is not None:
        return _readable(path, contents, name)
    if "" in contents:
        raise InputError(f"{path} holds one array without a name, so {key!r} names nothing.")
    raise InputError(f"{path} has no numeric array {key!r}; it has {_listing(contents) or 'none'}.")


def _readable(path: Path, contents: Contents, name: str) -> str:
    if fault := _fault(contents[name]):
        raise InputError(f"in {path}, {fault}")
    return name


def only_candidate(
    path: Path, contents: Contents, dimensions: int, taken: Collection[str | None] = ()
) -> str:
    """Return the one array with enough axes, or failing that the one that is no scalar.

    What cannot be read may have enough axes, and a sparse matrix can have no more.
    """
    distinct = {id(item): name for name, item in reversed(contents.items()) if name not in taken}
    free = {name: contents[name] for name in reversed(distinct.values())}
    unknown = {n: c for n, c in free.items() if isinstance(c, Stored) and (c.fault or c.sparse)}
    several = {n: c for n, c in free.items() if math.prod(c.shape) > 1 and n not in unknown}
    batches = {n: c for n, c in several.items() if len(c.shape) >= dimensions}
    candidates = (batches or several) | unknown or free
    if not candidates:
        raise InputError(f"{path} holds no numeric array; save the gains as a plain array.")
    if len(candidates) > 1:
        raise InputError(f"{path} holds several arrays: {_listing(candidates)}; pass --key NAME.")
    return _readable(path, contents, next(iter(candidates)))
