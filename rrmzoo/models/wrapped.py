"""A user's plain Keras network as an allocator."""

import json
import math
from collections.abc import Iterator
from typing import Any, Self

import keras
from keras import ops

from rrmzoo.channels.site import remember_site
from rrmzoo.models.allocation_model import AllocationModel
from solvers.arrays import Tensor
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.storage import named_kind
from solvers.support.atomic import PathLike

_PLAIN_VALUES = ("__tuple__", "__keras_tensor__", "__slice__", "__ellipsis__", "__numpy__")
_PLAIN_MODULES = (
    *("keras", "keras.layers", "keras.initializers", "keras.regularizers", "keras.constraints"),
    *("keras.src.models.functional", "keras.src.ops.numpy", "keras.src.ops.nn"),
)
_REACH_OUTSIDE = (
    *("Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"),
    *("StringLookup", "IntegerLookup", "TextVectorization"),
)
"""Keras's own layers that run code or read files."""


def _entries(config: Any) -> Iterator[dict[str, Any]]:
    """Yield every object that a Keras config describes."""
    if isinstance(config, dict) and "class_name" in config:
        yield config
    if isinstance(config, dict | list):
        for part in config.values() if isinstance(config, dict) else config:
            yield from _entries(part)


def _check_plain(architecture: str) -> None:
    """Raise unless building it would call only Keras's layers and what the user has registered."""
    for entry in _entries(json.loads(architecture)):
        name = entry["class_name"]
        known = entry.get("config") if name == "function" else entry.get("registered_name")
        if name in _PLAIN_VALUES or str(known) in keras.saving.get_custom_objects():
            continue
        layer = entry.get("module") in _PLAIN_MODULES and name[:1].isupper()
        if not layer or name in _REACH_OUTSIDE:
            raise InputError(
                f"a file never holds code, so it cannot hold the network's {known or name}; use "
                "Keras's own layers, or import one that register_keras_serializable marks."
            )


@keras.saving.register_keras_serializable("rrmzoo")
class Wrapped(AllocationModel):
    """What `wrap` returns.

    Args:
        problem: The `NAME` of the kind of problem.
        network: The network or, in a saved file, its architecture as JSON.
    """

    def __init__(self, problem: str, sizes: list[int | None], network: Any, **kwargs: Any) -> None:
        super().__init__(sizes=tuple(sizes), **kwargs)
        self.PROBLEM = named_kind(problem, "the model")  # type: ignore[misc]
        if isinstance(network, str):
            _check_plain(network)
            network = keras.saving.deserialize_keras_object(json.loads(network), safe_mode=True)
        self.network = network
        self.build()

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form = self.form(x)
        output = self.network(ops.log1p(form.snr_like_gain), training=training)
        return ops.reshape(ops.cast(output, "float32"), ops.shape(form.direct))

    def _config(self, network: Any) -> dict[str, Any]:
        own = {"problem": self.PROBLEM.NAME, "sizes": list(self.sizes), "network": network}
        return own | {"name": self.name, "card": self.card}

    def get_config(self) -> dict[str, Any]:
        return self._config(json.dumps(keras.saving.serialize_keras_object(self.network)))

    def save(self, filepath: PathLike, overwrite: bool = True, **kwargs: Any) -> None:
        _check_plain(self.get_config()["network"])
        super().save(filepath, overwrite, **kwargs)

    def rebuilt(self) -> Self:
        def copied(layer: keras.Layer) -> keras.Layer:
            if isinstance(layer, keras.layers.Lambda):  # its code cannot pass through a config
                return layer
            return type(layer).from_config(layer.get_config())

        graph = isinstance(self.network, keras.Sequential | keras.Function)
        options = {"clone_function": copied, "recursive": True} if graph else {}
        return type(self)(**self._config(keras.models.clone_model(self.network, **options)))


def wrap(network: keras.Model, like: Problem) -> Wrapped:
    """Return a model that allocates, fine-tunes, saves and exports, around a plain network.

    Args:
        network: Maps log1p of the SNRs at full budget, shaped like `gain`, to fractions of the
            budget, which are then projected onto the limits. It is shared, not copied.
        like: A problem of the kind and size to serve. An axis of the network's input that is
            None stays free.
    """
    if not isinstance(network, keras.Model) or not isinstance(like, Problem):
        raise InputError(
            "wrap takes a keras.Model and a problem, as in wrap(network, like=problem)."
        )
    if like.FORM.COMPLEX:
        raise InputError("wrap shows a network no phases, so for beams subclass AllocationModel.")
    sizes: list[int | None] = list(like.shape[1:])
    try:
        output = network(ops.ones((1, *like.shape[1:])))
    except ValueError as error:
        raise InputError(
            f"the network must take one sample of shape {like.shape[1:]}, like gain; to flatten "
            "it, begin with keras.layers.Flatten()."
        ) from error
    if math.prod(output.shape) != math.prod(like.power_shape[1:]):
        raise InputError(
            f"the network gives shape {tuple(output.shape[1:])} for one sample, but an "
            f"allocation has shape {like.power_shape[1:]}."
        )
    if len(declared := getattr(network, "input_shape", ())) == len(like.shape):
        sizes = [fixed and size for size, fixed in zip(sizes, declared[1:], strict=True)]
    model = Wrapped(like.NAME, sizes, network, name=network.name)
    remember_site(model, like)
    return model
