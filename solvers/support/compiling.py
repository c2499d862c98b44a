"""How a kernel is compiled: without the GIL, and once for an installation if a cache can be had."""

import contextlib
import functools
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.errors import NumbaError

_KERNEL_IMPORT = re.compile(rb"^from (\S*(?:kernel|lanes|compiling)\S*) import", re.MULTILINE)


@functools.cache
def _digest(module: str) -> int:
    """Return a checksum of a module's source and of every module of kernels that it imports."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = [_digest(name.decode()) for name in _KERNEL_IMPORT.findall(source)]
    return zlib.crc32(source + repr(imported).encode())


def _cached(dispatcher: Any) -> Any:
    """Keep compiled code on disk. With no writable folder, or a damaged file, compile instead."""
    load_or_compile = dispatcher.compile

    def compile_despite_damage(signature: Any) -> Any:
        try:
            return load_or_compile(signature)
        except NumbaError:
            raise
        except Exception:  # unpickling a damaged file can raise anything
            with contextlib.suppress(OSError):
                dispatcher.recompile()  # empties this function's cache
            with contextlib.suppress(OSError):  # a full disk fails only once the code is compiled
                load_or_compile(signature)
            return load_or_compile(signature)

    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
        dispatcher.compile = compile_despite_damage
    return dispatcher


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles with these further options of `numba.njit`.

    Numba misses an edit to a function that a kernel calls in another file, so a kernel's name in
    the cache carries a digest of its imports. Files of kernels have "kernel" in their path.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_digest(function.__module__):x}"
        return _cached(numba.njit(nogil=True, error_model="numpy", **options)(function))

    return compiled


kernel = compiler(_nrt=False)
"""For a function that makes no array, and so needs no reference counts."""
allocating_kernel = compiler(_nrt=True)
