"""How a kernel is compiled: without the GIL, and once for an installation."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_DIGEST = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles with these further options of `numba.njit`.

    A function's name in Numba's cache carries a digest of this package, so that an edit to a
    function that it calls in another file recompiles it.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_DIGEST:x}"
        return numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)

    return compiled


kernel = compiler(_nrt=False)
"""For a function that makes no array, and so needs no reference counts."""
allocating_kernel = compiler(_nrt=True)
