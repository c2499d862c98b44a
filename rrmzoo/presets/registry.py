"""Every preset by name."""

import difflib
import importlib
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from rrmzoo.presets import families
from rrmzoo.presets.preset import Preset
from solvers.errors import InputError
from solvers.registry import PRETRAINED

_MAKERS: dict[str, Callable[..., Preset]] = {
    make().name: make
    for module in pkgutil.iter_modules(families.__path__)
    for make in importlib.import_module(f"{families.__name__}.{module.name}").ENTRIES
}
PRESETS: dict[str, Preset] = {name: make() for name, make in _MAKERS.items()}
PRETRAINED.update({name: preset.scope for name, preset in PRESETS.items() if preset.trained})


def get(name: str, **sizes: Any) -> Preset:
    """Return a preset; with `sizes`, the same recipe for a model of those sizes."""
    if name not in PRESETS:
        close = difflib.get_close_matches(name, PRESETS, n=1)
        hint = f"did you mean {close[0]}?" if close else "`rrmzoo list` shows them all."
        raise InputError(f"there is no preset named {name!r}; {hint}")
    known = inspect.signature(_MAKERS[name]).parameters
    if unknown := sorted(sizes.keys() - known):
        raise InputError(f"{name} has no setting {unknown[0]}; it has: {', '.join(known)}.")
    return _MAKERS[name](**sizes)
