"""A Keras model that keeps its own arguments and its card, so that it can be saved and copied."""

import functools
import inspect
import json
from abc import ABCMeta
from pathlib import Path
from typing import Any, Self

import keras

from rrmzoo.models.parts.precision import float32
from rrmzoo.models.parts.runner import refuse_forked
from solvers.errors import InputError
from solvers.support.atomic import PathLike, written_whole

CLASSES: list[type["CardedModel"]] = []
"""Every subclass that has been imported, which is all that a file may name."""
_parsed = functools.lru_cache(maxsize=64)(json.loads)


class _BuiltInFloat32(ABCMeta):
    @float32()
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        refuse_forked()
        return super().__call__(*args, **kwargs)


class CardedModel(keras.Model, metaclass=_BuiltInFloat32):
    """A subclass's arguments are plain JSON values, which become the config.

    Args:
        card: What the weights were trained on and how they score.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        CLASSES.append(cls)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Keras records no arguments for a Model. Defaults count too, as a release may change them.
        model = super().__new__(cls)
        bound = inspect.signature(cls.__init__).bind_partial(model, *args, **kwargs)
        bound.apply_defaults()
        given: dict[str, Any] = {}
        for name, value in list(bound.arguments.items())[1:]:
            kind = bound.signature.parameters[name].kind
            if kind is not inspect.Parameter.VAR_POSITIONAL:
                given |= value if kind is inspect.Parameter.VAR_KEYWORD else {name: value}
            elif value:
                raise InputError(f"{cls.__name__} is saved with its arguments, so name each one.")
        given.pop("dtype", None)
        object.__setattr__(model, "_arguments", lambda: given)  # which Keras does not track
        return model

    def __init__(self, *, card: dict[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._card = json.dumps(card or {})  # as text, which Keras does not track

    @property
    def card(self) -> dict[str, Any]:
        """A copy of the model card; empty for a model that no recipe has trained."""
        return json.loads(self._card)

    def card_entry(self, name: str, default: Any = None) -> Any:
        """Return one entry of the card, quickly and not to be changed."""
        return _parsed(self._card).get(name, default)

    def update_card(self, **entries: Any) -> None:
        """Add or replace entries of the model card."""
        self._card = json.dumps(self.card | entries)

    def get_config(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if not hasattr(value, "tolist"):
                raise InputError(
                    f"{self.name}'s arguments must be plain JSON values, not {value!r}."
                )
            return value.tolist()

        arguments = json.loads(json.dumps(self._arguments(), default=plain))
        return arguments | {"name": self.name, "card": self.card}

    def save(self, filepath: PathLike, overwrite: bool = True, **kwargs: Any) -> None:
        """Write a `.keras` file for `rrmzoo.load`, whole or not at all."""
        if Path(filepath).suffix.lower() != ".keras":
            raise InputError(f"a model is saved as .keras, so it cannot be named {filepath}.")
        if not overwrite and Path(filepath).exists():
            raise InputError(f"{filepath} exists; pass overwrite=True to replace it.")
        with written_whole(filepath) as draft:
            super().save(draft.with_suffix(".keras"), **kwargs)
            draft.with_suffix(".keras").replace(draft)

    def rebuilt(self) -> Self:
        """Return a model of the same design, with fresh weights."""
        return type(self).from_config(self.get_config())

    def clone(self) -> Self:
        """Return an independent copy with the same weights and no optimiser."""
        copy = self.rebuilt()
        for mine, theirs in zip(self.weights, copy.weights, strict=True):
            theirs.assign(mine.numpy())  # JAX would share the buffer, and training frees it
            theirs.trainable = mine.trainable
        return copy
