"""The export formats. Each is a module with `write(graph, path)` and `reload(path)`."""

import importlib
from pathlib import Path
from types import ModuleType

from solvers.errors import InputError
from solvers.support.options import checked_choice

FORMATS = {"savedmodel": "", "onnx": ".onnx", "litert": ".tflite"}
"""Each format's usual suffix."""
CARD_PATH = Path("assets.extra", "rrmzoo_card.json")
"""Where a SavedModel carries its card."""
CARD_KEY = "rrmzoo_card"
"""The metadata entry under which an ONNX or LiteRT file carries its card."""
_SAVED_MODEL_PARTS = ("saved_model.pb", "fingerprint.pb", "variables/variables.*", str(CARD_PATH))


def _made_here(folder: Path) -> bool:
    files = [path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()]
    ours = all(any(file.match(part) for part in _SAVED_MODEL_PARTS) for file in files)
    return not any(folder.iterdir()) or (CARD_PATH in files and ours)


def check_target(path: Path, format: str) -> None:
    """Raise unless an export in this format may go to `path` without destroying anything else."""
    checked_choice("format", format, FORMATS)
    suffix = path.suffix.lower()
    for other, usual in FORMATS.items():
        if usual and suffix == usual and other != format:
            raise InputError(f"{path} is named like a {other} file, but the format is {format}.")
    if path.is_dir():
        if FORMATS[format] or not _made_here(path):
            raise InputError(f"{path} is a folder with other contents; choose a new path.")
    elif path.exists() and (not FORMATS[format] or suffix != FORMATS[format]):
        raise InputError(f"{path} is a file that is no {format} export; choose a new path.")


def backend(format: str) -> ModuleType:
    """Return the module for a format, whose libraries may be an extra."""
    try:
        return importlib.import_module(f"rrmzoo.exporting.to_{format}")
    except ModuleNotFoundError as error:
        raise InputError(
            f"{format} export needs {error.name}; install rrmzoo with its [{format}] extra."
        ) from error
