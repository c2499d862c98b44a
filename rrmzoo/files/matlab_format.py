"""MATLAB files. An array has the shape that `size` gives in MATLAB, in every version."""

import dataclasses
import functools
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
import scipy.io
import scipy.sparse
from scipy.io.matlab import MatlabFunction, MatlabOpaque, varmats_from_mat

from rrmzoo.files import hdf5_format
from rrmzoo.files.nesting import Node, flattened, matlab_object, stacked
from rrmzoo.files.stored import Stored

_NUMERIC = ("double", "single", "int", "uint")


def _variable(file: IO[bytes], name: str) -> Any:
    return scipy.io.loadmat(file, variable_names=[name], spmatrix=False)[name]


def _class_of(opaque: MatlabOpaque) -> str:
    """An object's record ends with its class and a reference."""
    name = opaque.flat[0].item()[-2]
    return name.decode() if isinstance(name, bytes) else str(name)


def _node(name: str, value: Any) -> Node:
    if scipy.sparse.issparse(value):
        return Stored.of_sparse(value.shape, lambda: value)
    if isinstance(value, MatlabOpaque):
        return matlab_object(name, _class_of(value))
    if not isinstance(value, np.ndarray) or isinstance(value, MatlabFunction) or not value.size:
        return None
    if value.dtype.names:
        return {field: _node(f"{name}.{field}", value[field]) for field in value.dtype.names}
    if value.dtype == object:
        return stacked(name, value.shape, [_node(name, cell) for cell in value.flat])
    numeric = value.dtype.kind in "biufc"
    return dataclasses.replace(Stored.of(value), matlab=True) if numeric else None


def _variables(file: IO[bytes]) -> Iterator[tuple[str, Node]]:
    """Yield a file's variables. Plain arrays stay in the file until they are needed."""
    for name, shape, kind in scipy.io.whosmat(file):
        if name.startswith("__") or kind in ("char", "function"):
            continue
        if kind.startswith(_NUMERIC):
            stored = Stored.loaded_whole(shape, functools.partial(_variable, file, name))
            yield name, dataclasses.replace(stored, matlab=True)
        else:
            yield name, _node(name, _variable(file, name))


def _variables_beside_objects(file: IO[bytes]) -> Iterator[tuple[str, Node]]:
    """SciPy cannot list a file that holds an object, and calls each "None": take them singly."""
    for name, part in varmats_from_mat(file):
        if name != "None":
            yield from _variables(part)
        else:
            opaque = _variable(part, name)
            name = opaque.flat[0].item()[0].decode()
            yield name, _node(name, opaque)


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the variables by name; a struct's field is `struct/field`."""
    if h5py.is_hdf5(path):
        return hdf5_format.open_arrays(path, stack)
    file = stack.enter_context(path.open("rb"))
    try:
        variables = dict(_variables(file))
    except TypeError:
        variables = dict(_variables_beside_objects(file))
    return dict(flattened(variables))
