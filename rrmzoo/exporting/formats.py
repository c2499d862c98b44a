"""The export formats. Each is a module with `write(graph, path)` and `load(path)`."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from solvers.errors import InputError, SolverError
from solvers.support.atomic import PathLike, staging_folder
from solvers.support.options import checked_choice

Loaded: TypeAlias = tuple[str | bytes | None, Callable[[dict[str, NDArray]], dict[str, NDArray]]]
"""A file's card as JSON, and a function from its inputs to its outputs."""

DEFAULT = "serving_default"
"""The signature that every format holds."""
FORMATS = {"savedmodel": "", "onnx": ".onnx", "litert": ".tflite"}
"""Each format's usual suffix."""
CARD_PATH = Path("assets.extra", "rrmzoo_card.json")
"""Where a SavedModel carries its card."""
CARD_KEY = "rrmzoo_card"
"""The metadata entry under which an ONNX or LiteRT file carries its card."""
_BY_SUFFIX = {suffix: name for name, suffix in FORMATS.items() if suffix}
_SAVED_MODEL_PARTS = ("saved_model.pb", "fingerprint.pb", "variables/variables.*", str(CARD_PATH))


class Graph(NamedTuple):
    """What a format writes.

    Attributes:
        functions: By signature, a `tf.function` with named inputs that returns a dict.
        weights: The Keras variables that those read.
        card: JSON.
    """

    functions: dict[str, Any]
    weights: list[Any]
    card: str


class ExportError(SolverError):
    """A format cannot hold a model, or the file does not give the model's answers."""


def is_export(name: PathLike) -> bool:
    """Return whether `name` is meant as an export, rather than a preset or a solver."""
    return Path(name).suffix.lower() in _BY_SUFFIX or Path(name, "saved_model.pb").is_file()


def format_of_file(path: Path) -> str:
    """Return the format of an export that exists, whatever it is named."""
    if path.is_dir():
        return "savedmodel"
    with path.open("rb") as file:
        return "litert" if file.read(8)[4:] == b"TFL3" else "onnx"


def _made_here(folder: Path) -> bool:
    files = [path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()]
    ours = all(any(file.match(part) for part in _SAVED_MODEL_PARTS) for file in files)
    return not any(folder.iterdir()) or (CARD_PATH in files and ours)


def checked_format(path: Path, format: str | None) -> str:
    """Return the format to write, or raise if it cannot go to `path` without destroying a file."""
    named = _BY_SUFFIX.get(path.suffix.lower())
    format = checked_choice("format", format or named or "savedmodel", FORMATS)
    if named not in (None, format):
        raise InputError(f"{path} is named like a {named} file, but the format is {format}.")
    if path.is_dir():
        if FORMATS[format] or not _made_here(path):
            raise InputError(f"{path} is a folder with other contents; choose a new path.")
    elif path.exists() and named != format:
        raise InputError(f"{path} is a file that is no {format} export; choose a new path.")
    return format


@contextmanager
def staged(path: PathLike, format: str | None) -> Iterator[tuple[Path, str]]:
    """Yield where to write and check a draft, and its format. It then replaces `path`."""
    target = Path(path).resolve()
    format = checked_format(target, format)
    with staging_folder(target) as folder:
        draft = folder / f"new{FORMATS[format]}"
        try:
            yield draft, format
        except (ExportError, FloatingPointError) as error:
            raise ExportError(f"{str(error).rstrip('.')}, so nothing was written.") from error
        checked_format(target, format)
        if target.is_dir():
            target.rename(folder / "old")
        draft.replace(target)


@contextmanager
def extra_needed(format: str) -> Iterator[None]:
    """Turn a failed import in the block into advice to install a format's extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{format} exports need {error.name}; install rrmzoo with its [{format}] extra."
        ) from error


def backend(format: str) -> ModuleType:
    """Return the module for a format."""
    with extra_needed(format):
        return importlib.import_module(f"rrmzoo.exporting.to_{format}")
