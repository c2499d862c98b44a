"""The Keras models, found by name: `PowerDNN` lives in `power_dnn.py` or `power_dnn/model.py`.

Importing this package registers them all with Keras.
"""

import importlib
import pkgutil
from typing import Any

_MODULES = {
    found.name.replace("_", ""): importlib.import_module(
        f"{__name__}.{found.name}" + (".model" if found.ispkg else "")
    )
    for found in pkgutil.iter_modules(__path__)
    if found.name != "parts"
}


def __getattr__(name: str) -> Any:
    if name[0].isupper() and name.lower() in _MODULES:
        return getattr(_MODULES[name.lower()], name)
    raise AttributeError(f"rrmzoo.models has no model named {name!r}")
