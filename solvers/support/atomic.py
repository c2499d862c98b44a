"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from solvers.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

STAGING: set[str] = set()
"""The staging folders in use, which a forced exit must remove."""


@contextmanager
def staging_folder(path: PathLike) -> Iterator[Path]:
    """Yield an empty temporary folder beside `path`, from which a rename is atomic."""
    target = Path(path)
    try:
        folder = tempfile.TemporaryDirectory(prefix=".rrmzoo-", dir=target.parent)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror} ({target.parent}).") from error
    STAGING.add(folder.name)
    try:
        with folder as name:
            yield Path(name)
    finally:
        STAGING.discard(folder.name)


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block succeeds."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder.")
    with staging_folder(target) as folder:
        yield folder / target.name
        (folder / target.name).replace(target)
