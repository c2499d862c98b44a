"""NumPy's `.npz` archives."""

import zipfile
from contextlib import ExitStack
from pathlib import Path

from rrmzoo.files.npy_format import stored_array
from rrmzoo.files.stored import Stored
from solvers.problems.checks import check_size


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the archive's arrays by name, or the one matrix that SciPy's `save_npz` wrote."""
    archive = stack.enter_context(zipfile.ZipFile(path))
    arrays = {
        name.removesuffix(".npy"): stored_array(
            stack.enter_context(archive.open(name)), path, False
        )
        for name in archive.namelist()
        if name.endswith(".npy")
    }
    if not arrays.keys() >= {"format", "shape", "data"}:
        return arrays
    import scipy.sparse

    check_size(arrays["data"].shape)
    matrix = scipy.sparse.load_npz(path).tocsc()
    return {"": Stored.of_sparse(matrix.shape, lambda: matrix)}
