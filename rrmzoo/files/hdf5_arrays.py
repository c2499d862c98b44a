"""HDF5 data sets as arrays, and why one cannot be read."""

from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.nesting import Node, stacked
from rrmzoo.files.stored import Stored, along, complex_fields, unpaired


def _missing_filter(dataset: h5py.Dataset) -> str | None:
    settings = dataset.id.get_create_plist()
    for code, *_, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            return (
                f"{dataset.name} is compressed with the HDF5 filter {code} "
                f"({name.decode(errors='replace')[:20] or 'unnamed'}), which is not installed; "
                "install hdf5plugin and point HDF5_PLUGIN_PATH at its plugins, or save with gzip."
            )
    return None


def _holds(file: Path, name: str) -> bool:
    if not h5py.is_hdf5(file):
        return False
    with h5py.File(file, "r") as part:
        source = part.get(name)
        return isinstance(source, h5py.Dataset) and not _fault(source)


def _missing_part(dataset: h5py.Dataset) -> str | None:
    """HDF5 would silently give the fill value for a virtual data set's missing part."""
    own = Path(dataset.file.filename)
    sources = dataset.virtual_sources() if dataset.is_virtual else ()
    for file, name in dict.fromkeys((part.file_name, part.dset_name) for part in sources):
        beside = Path(file).name if Path(file).is_absolute() else file
        places = [own] if file == "." else [own.parent / beside, Path(file)]
        numbered = "%b" in file + name  # it ends where its parts do
        if not numbered and not any(_holds(place, name) for place in places):
            return (
                f"{dataset.name} is a virtual data set, and its part {name!r} in "
                f"{own.name if file == '.' else file} is missing; put that beside {own}."
            )
    return None


def _fault(dataset: h5py.Dataset) -> str | None:
    return _missing_filter(dataset) or _missing_part(dataset)


def array_of(dataset: h5py.Dataset, matlab: bool = False, field: str | None = None) -> Node:
    """Return a data set's numbers, whose elements may be arrays, (re, im) pairs or records.

    Args:
        matlab: Whether MATLAB or Octave wrote it, which store their axes in reverse.
        field: One field of its records.
    """
    dtype = dataset.dtype if field is None else dataset.dtype[field]
    if dataset.shape is None or h5py.check_string_dtype(dtype.base):
        return None
    if fault := _fault(dataset):
        return Stored.unreadable(fault)
    if h5py.check_vlen_dtype(dtype) and field is None:
        rows = [Stored.of(unpaired(row)) for row in dataset[...].flat]
        return stacked(dataset.name, dataset.shape, rows, matlab=False)
    if dtype.base.kind not in "biufc" and not complex_fields(dtype.base):
        if dtype.names and field is None:
            return {name: array_of(dataset, matlab, name) for name in dtype.names}
        return Stored.unreadable(f"{dataset.name} has elements of type {dtype}; save numbers.")
    shape = (*dataset.shape, *dtype.shape)
    reader = dataset if field is None else dataset.fields(field)

    def take(axis: int, rows: slice) -> NDArray:
        index = along(len(shape) - 1 - axis if matlab else axis, rows) if shape else ()
        on_disk = len(index) <= dataset.ndim  # an element's own axes cannot be read in part
        part = unpaired(np.asarray(reader[index] if on_disk else reader[()][index]))
        return part.T if matlab else part

    return Stored(shape[::-1] if matlab else shape, take, matlab=matlab)


def sparse_of(group: h5py.Group, rows: int, indices: str, starts: str) -> Stored:
    """Return compressed sparse columns, given the names of their row indices and their starts."""
    shape = (int(rows), group[starts].size - 1)

    def load() -> object:
        import scipy.sparse

        if "data" not in group:  # MATLAB stores none for a matrix of zeros
            return scipy.sparse.csc_array(shape)
        parts = (unpaired(group[name][...]).ravel() for name in ("data", indices, starts))
        matrix = scipy.sparse.csc_array(tuple(parts), shape)
        matrix.check_format(full_check=True)
        return matrix

    return Stored.of_sparse(shape, load)
