"""Tasks that a Dask scheduler passes on without rrmzoo, and that only the same rrmzoo runs."""

from collections.abc import Callable
from typing import Any

from solvers.errors import InputError


def portable_functions() -> tuple[Callable[[], str | None], Callable[..., tuple[str, Any]]]:
    """Return `release` and `run`. Being local functions, they are sent as code, not by name."""

    def release() -> str | None:
        """Return the version of rrmzoo here and a checksum of its solvers; None without it."""
        import zlib
        from importlib import metadata, util
        from pathlib import Path

        found = util.find_spec("solvers")
        if found is None or found.origin is None or util.find_spec("rrmzoo") is None:
            return None
        files = Path(found.origin).parent.rglob("*.py")
        checksum = zlib.crc32("".join(sorted(f.read_text("utf-8") for f in files)).encode())
        version = next((each.version for each in metadata.distributions(name="rrmzoo")), "source")
        return f"{version} (solvers {checksum:08x})"

    def run(wanted: str, task: bytes) -> tuple[str, Any]:
        """Return "done" and a pickled call's result, or what is amiss and its name."""
        import pickle

        if (here := release()) is None or here.split()[1:] != wanted.split()[1:]:
            return "release", here
        try:
            function, arguments = pickle.loads(task)
        except ModuleNotFoundError as error:
            return "module", error.name
        return "done", function(*arguments)

    return release, run


def result_of(outcome: tuple[str, Any], wanted: str | None) -> Any:
    """Return the result in what `run` returned, or raise what the worker lacked."""
    kind, value = outcome
    if kind == "module":
        raise InputError(f"a Dask worker cannot import {value}; install it on every worker.")
    if kind == "release":
        found = f"rrmzoo {value}" if value else "no rrmzoo"
        raise InputError(
            f"a Dask worker has {found}, but this is version {wanted}; install the same on "
            "every worker, and run the command again to resume."
        )
    return value
