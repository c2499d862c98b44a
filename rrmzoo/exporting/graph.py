"""The whole path from gains to watts as TensorFlow functions."""

import json
from typing import Any

import tensorflow as tf
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from solvers.arrays import Tensor
from solvers.errors import InputError
from solvers.problems import Problem

_ALWAYS_TAKEN = ("noise", "max_power", "serving")
_FULL_ONLY = ("weights", "shares")
"""Fields that `serving_default` leaves equal among the users."""


def fixed_limits(model: AllocationModel, like: Problem | None) -> dict[str, Any]:
    """Return the keywords that `serving_default` does not take, as JSON values."""
    given = like.keywords() if like is not None else model.card.get("scenario_limits")
    if given is None:
        given = model.example().keywords()
        if given.keys() - {*_ALWAYS_TAKEN, *_FULL_ONLY}:
            raise InputError(f"{model.name} has no scenario to take its limits from; pass like.")
    fixed = {}
    for name in sorted(given.keys() - {*_ALWAYS_TAKEN, *_FULL_ONLY}):
        fixed[name] = given[name]
        if like is not None and name in like.FIELDS:
            values = like.fields()[name]
            if (values != values[:1]).any():
                raise InputError(f"like's {name} differs among its samples, so it cannot be fixed.")
            first = values.flat[0]
            fixed[name] = (first if (values == first).all() else values[0]).tolist()
    return fixed


class Graph:
    """A model with its fixed limits.

    Attributes:
        inputs: The shape of each input of the signatures `serving_default` and `full`.
        card: The model card with the fixed limits, as JSON.
    """

    def __init__(self, model: AllocationModel, fixed: dict[str, Any]) -> None:
        self.model, self.fixed = model, fixed
        self.card = json.dumps(model.card | {"model": model.name, "fixed": fixed}, indent=1)
        fields = model.PROBLEM.FIELDS
        gain = {"gain": (None, *model.sizes)}
        scalars = dict.fromkeys(_ALWAYS_TAKEN[:2], ())
        per_link = {
            name: (None,) if field.axis is None else (None, None)
            for name, field in fields.items()
            if name in (*_ALWAYS_TAKEN, *_FULL_ONLY, *fixed)
        }
        serving = {name: shape for name, shape in per_link.items() if name == "serving"}
        self.inputs = {"serving_default": gain | scalars | serving, "full": gain | per_link}

    def specs(self, signature: str) -> list[tf.TensorSpec]:
        """Return a signature's inputs."""
        return [
            tf.TensorSpec(shape, tf.int32 if name == "serving" else tf.float32, name)
            for name, shape in self.inputs[signature].items()
        ]

    def function(self, signature: str) -> Any:
        """Return a signature as a `tf.function` that returns {"power": watts}."""

        def allocate(*tensors: Tensor) -> dict[str, Tensor]:
            given = dict(zip(self.inputs[signature], tensors, strict=True))
            return {"power": self._power(self.fixed | given)}

        return tf.function(allocate, input_signature=self.specs(signature), autograph=False)

    def _power(self, given: dict[str, Any]) -> Tensor:
        kind, fields = self.model.PROBLEM, dict(given)
        # LiteRT's converter loses the shape of a product with a constant 0, so hide constants.
        zero = tf.minimum(tf.reduce_max(given["noise"]), 0.0)
        for name in given.keys() & kind.FIELDS.keys():
            shape = kind.FIELDS[name].shape(ops.shape(given["gain"]))
            fields[name] = (tf.cast(given[name], tf.float32) + zero) * tf.fill(shape, 1.0)
        x = self.model.arrange(ops, kind.FORM.from_fields(ops, fields).pack())
        return self.model.call(x) * kind.FORM.budgets(ops, fields)
