"""The Keras models. Each file here is found by name: `PowerDNN` lives in `power_dnn.py`."""

import importlib
import pkgutil
from typing import Any


def __getattr__(name: str) -> Any:
    for module in pkgutil.iter_modules(__path__):
        if module.name.replace("_", "") == name.lower() and module.name != name:
            return getattr(importlib.import_module(f"{__name__}.{module.name}"), name)
    raise AttributeError(f"rrmzoo.models has no model named {name!r}")
