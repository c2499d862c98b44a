"""HDF5 files: plain ones, MATLAB 7.3's and Octave's."""

import dataclasses
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np

from rrmzoo.files.hdf5_arrays import array_of, sparse_of
from rrmzoo.files.nesting import Node, flattened, matlab_object, stacked
from rrmzoo.files.stored import Stored

_MATLAB_PLAIN = ("double", "single", "int", "uint", "logical", "cell", "struct", "canonical empty")


def _text(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


class _Walk:
    """Turns a file's objects into nodes, each once however many links lead to it."""

    def __init__(self) -> None:
        self._nodes: dict[h5py.HLObject, Node] = {}

    def node(self, item: h5py.HLObject, name: str) -> Node:
        if item not in self._nodes:
            self._nodes[item] = None  # ends a circle of links
            self._nodes[item] = self._fresh(item, name)
        return self._nodes[item]

    def _fresh(self, item: h5py.HLObject, name: str) -> Node:
        attributes = item.attrs
        matlab_class = _text(attributes.get("MATLAB_class", ""))
        if "MATLAB_empty" in attributes or "OCTAVE_EMPTY_MATRIX" in attributes:
            return None
        if matlab_class and (
            "MATLAB_object_decode" in attributes or not matlab_class.startswith(_MATLAB_PLAIN)
        ):
            return matlab_object(name, matlab_class)
        if "MATLAB_sparse" in attributes:
            return sparse_of(item, attributes["MATLAB_sparse"], "ir", "jc")
        if isinstance(item, h5py.Group):
            octave = "OCTAVE_NEW_FORMAT" in attributes and "value" in item
            return self._octave(item, name) if octave else self._members(item, name)
        if not isinstance(item, h5py.Dataset):
            return None
        if h5py.check_ref_dtype(item.dtype) is not h5py.Reference:
            return array_of(item, matlab=bool(matlab_class))
        matlab = bool(matlab_class) or "MATLAB_class" in item.parent.attrs  # a struct array's field
        references = item[...].T if matlab else item[...]
        cells = [self.node(item.file[ref], name) if ref else None for ref in references.flat]
        return stacked(name, references.shape, cells, matlab)

    def _members(self, group: h5py.Group, name: str) -> dict[str, Node]:
        members: dict[str, Node] = {}
        for key in group:
            if key in ("#refs#", "#subsystem#"):  # MATLAB's own
                continue
            path = f"{name}/{key}" if name else key
            if (item := group.get(key)) is not None:
                members[key] = self.node(item, path)
                continue
            link = group.get(key, getlink=True)
            file = getattr(link, "filename", "the same file")
            members[key] = Stored.unreadable(
                f"{path} is a link to {link.path!r} in {file}, which is missing; put it back."
            )
        return members

    def _octave(self, group: h5py.Group, name: str) -> Node:
        """A variable is a group of a `type` and a `value`."""
        kind, value = _text(group["type"][()]), group["value"]
        if "string" in kind or "function" in kind:
            return None
        if "sparse" in kind:
            return sparse_of(value, value["nr"][()], "ridx", "cidx")
        if kind.endswith("range"):
            start, _, step = value[()].item()
            row = start + step * np.arange(value.attrs["OCTAVE_RANGE_NELEM"])
            return dataclasses.replace(Stored.of(row[np.newaxis]), matlab=True)
        if kind == "cell":  # its elements are _0, _1, ... in column order
            keys = sorted(set(value) - {"dims"}, key=lambda key: int(key[1:]))
            order = np.array(keys).reshape(value["dims"][()]).T
            return stacked(name, order.shape, [self.node(value[key], name) for key in order.flat])
        if isinstance(value, h5py.Dataset):
            return array_of(value, matlab=True)
        return self._members(value, name) if "struct" in kind else matlab_object(name, kind)


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the arrays by their paths, following links."""
    return dict(flattened(_Walk().node(stack.enter_context(h5py.File(path, "r"))["/"], "")))
