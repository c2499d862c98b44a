"""A Keras model that keeps its own arguments and its card, so that it can be saved and copied."""

import inspect
import json
from pathlib import Path
from typing import Any, Self

import keras

from solvers.errors import InputError
from solvers.support.atomic import PathLike, written_whole


class CardedModel(keras.Model):
    """A subclass's arguments are plain JSON values, which become the config.

    Args:
        card: What the weights were trained on and how they score.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Keras records no arguments for a Model. Defaults count too, as a release may change them.
        model = super().__new__(cls)
        bound = inspect.signature(cls.__init__).bind_partial(model, *args, **kwargs)
        bound.apply_defaults()
        named = dict(list(bound.arguments.items())[1:])
        inherited = named.pop("kwargs", {})
        own = {key: value for key, value in (inherited | named).items() if key != "dtype"}
        object.__setattr__(model, "_arguments", json.dumps(own, default=lambda v: v.tolist()))
        return model

    def __init__(self, *, card: dict[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._card = json.dumps(card or {})  # as text, which Keras does not track

    @property
    def card(self) -> dict[str, Any]:
        """A copy of the model card; empty for a model that no recipe has trained."""
        return json.loads(self._card)

    def update_card(self, **entries: Any) -> None:
        """Add or replace entries of the model card."""
        self._card = json.dumps(self.card | entries)

    def get_config(self) -> dict[str, Any]:
        return json.loads(self._arguments) | {"name": self.name, "card": self.card}

    def save(self, filepath: PathLike, overwrite: bool = True, **kwargs: Any) -> None:
        """Write a `.keras` file for `rrmzoo.load`, whole or not at all."""
        if Path(filepath).suffix.lower() != ".keras":
            raise InputError(f"a model is saved as .keras, so it cannot be named {filepath}.")
        if not overwrite and Path(filepath).exists():
            raise InputError(f"{filepath} exists; pass overwrite=True to replace it.")
        with written_whole(filepath) as draft:
            super().save(draft.with_suffix(".keras"), **kwargs)
            draft.with_suffix(".keras").replace(draft)

    def clone(self) -> Self:
        """Return an independent copy with the same weights and no optimiser."""
        copy = type(self).from_config(self.get_config())
        for mine, theirs in zip(self.weights, copy.weights, strict=True):
            theirs.assign(mine.numpy())  # JAX would share the buffer, and training frees it
            theirs.trainable = mine.trainable
        return copy
