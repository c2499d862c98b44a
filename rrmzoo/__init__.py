"""Pretrained Keras models for radio resource management: powers, schedules and beams.

Names load on first use, so that TensorFlow is imported only when a network is.
"""

import importlib
from typing import Any

from rrmzoo.quiet import quiet_tensorflow

_HOMES = {
    "Exported": "rrmzoo.exporting",
    "OnlineAllocator": "rrmzoo.training.online.allocator",
    "ProportionalFair": "rrmzoo.fairness",
    "compare": "rrmzoo.evaluation.comparing",
    "compare_fairness": "rrmzoo.fairness",
    "export": "rrmzoo.exporting",
    "finetune": "rrmzoo.training.finetuning",
    "generate": "rrmzoo.channels.scenarios",
    "load": "rrmzoo.presets.loading",
    "load_labels": "rrmzoo.labelling",
    "read": "rrmzoo.files",
    "sweep": "rrmzoo.evaluation.sweeping",
    "wrap": "rrmzoo.models.wrapped",
}
_MODULES = ("ageing", "channels", "fairness", "files", "labelling", "losses", "metrics", "models")

__all__ = list(_HOMES)

quiet_tensorflow()


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in _MODULES:
        return importlib.import_module(f"rrmzoo.{name}")
    raise AttributeError(f"module 'rrmzoo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]
