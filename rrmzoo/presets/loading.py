"""Loading a preset or a saved model, without running any code from the file."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rrmzoo.presets import registry
from rrmzoo.presets.preset import WEIGHTS_FILE
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.storage import named_kind
from solvers.support.atomic import PathLike

if TYPE_CHECKING:
    from rrmzoo.models.allocation_model import AllocationModel

MAX_MODEL_BYTES = 2**30
"""The most that a `.keras` file may hold once unpacked."""


def is_model_file(name: PathLike) -> bool:
    """Return whether `name` is meant as a `.keras` file rather than a preset or a solver."""
    return Path(name).suffix.lower() == ".keras"


def _load_preset(name: str) -> "AllocationModel":
    preset = registry.get(name)
    if not preset.trained:
        raise InputError(f"{name} has no weights yet; run scripts/train.py {name} --ship.")
    model = preset.build()
    model.load_weights(preset.folder / WEIGHTS_FILE)
    model.update_card(**preset.card())
    return model


def _saved_config(path: Path) -> tuple[str, str, dict]:
    """Return the class's module and registered name, and its arguments if they are plain values."""

    def plain(entry: dict) -> dict:
        if entry.get("class_name") == "__tuple__":
            return entry["config"]["value"]
        return entry

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_MODEL_BYTES:,} bytes.")
        saved = json.loads(archive.read("config.json"), object_hook=plain)
    arguments = {name: value for name, value in saved["config"].items() if name != "dtype"}
    if '"class_name"' in json.dumps(arguments):
        return "", "", {}
    return saved.get("module") or "", saved.get("registered_name") or "", arguments


def _saved_class(path: Path) -> tuple[type["AllocationModel"], dict]:
    # Keras's loader would import whatever the file names. This finds only a known class.
    module, registered, arguments = _saved_config(path)
    import keras

    from rrmzoo.models.allocation_model import AllocationModel
    from rrmzoo.models.parts.carded_model import CLASSES

    newest_first = [kind for kind in CLASSES[::-1] if issubclass(kind, AllocationModel)]
    for kind in sorted(newest_first, key=lambda kind: kind.__module__ != module):
        if keras.saving.get_registered_name(kind) == registered:
            return kind, arguments
    raise InputError(
        f"{path} is not an rrmzoo model, or is of a class that you have not imported; other "
        "layers and code are never loaded."
    )


@contextmanager
def _damage_reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (InputError, FileNotFoundError):
        raise
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{path} is damaged or is not a .keras model: {cause}") from error


def problem_of(name: PathLike) -> type[Problem]:
    """Return the kind of problem that `load(name)` would serve, without building the model."""
    if not is_model_file(name):
        return registry.get(str(name)).problem
    with _damage_reported(name):
        kind, arguments = _saved_class(Path(name))
        return getattr(kind, "PROBLEM", None) or named_kind(arguments["problem"], name)


def load(name: PathLike) -> "AllocationModel":
    """Return a trained `keras.Model`: a preset by name, or a `.keras` file that a model saved.

    Every call returns a model of its own, without optimiser state.
    """
    if not is_model_file(name):
        return _load_preset(str(name))
    with _damage_reported(name):
        kind, arguments = _saved_class(Path(name))
        model = kind(**arguments)
        with zipfile.ZipFile(name) as archive, tempfile.TemporaryDirectory() as folder:
            model.load_weights(archive.extract(WEIGHTS_FILE, folder))
    return model
