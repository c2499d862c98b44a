"""The whole path from channels to an allocation, as TensorFlow functions."""

import dataclasses
import json
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from rrmzoo.exporting.exported import FORMAT_VERSION
from rrmzoo.exporting.formats import DEFAULT, Graph
from rrmzoo.exporting.signature import Signature
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.parts.lean import lean
from rrmzoo.models.parts.precision import float32
from solvers.arrays import Tensor
from solvers.errors import InputError
from solvers.problems.objectives import remembered


def traceable(model: AllocationModel, signatures: dict[str, Signature]) -> Graph:
    """Return a model's graph under each signature, with `serving_default` on the card."""
    if keras.backend.backend() != "tensorflow":
        raise InputError("export needs KERAS_BACKEND=tensorflow; save and load the model.")
    networks = {on: tf.function(lean(on)(model.call), autograph=False) for on in (False, True)}

    def function(signature: Signature) -> Any:
        network = networks[model.is_lean([*signature.inputs, *signature.fixed])]

        @float32()
        def allocate(*tensors: Tensor) -> dict[str, Tensor]:
            form, fields = signature.kind.FORM, _fields(signature, tensors)
            x = model.arrange(ops, form.from_fields(ops, fields).pack())
            return {"power": network(x) * form.budgets(ops, fields)}

        specs = [tf.TensorSpec(*spec, name) for name, spec in signature.specs.items()]
        return tf.function(allocate, input_signature=specs, autograph=False)

    chosen = signatures[DEFAULT]
    own = {"model": model.name, "fixed": {"objective": chosen.objective} | chosen.fixed}
    own |= {"format_version": FORMAT_VERSION, "signature": dataclasses.asdict(chosen)}
    functions = {name: function(signature) for name, signature in signatures.items()}
    return Graph(functions, model.weights, json.dumps(model.card | own, indent=1))


def _fields(signature: Signature, tensors: tuple[Tensor, ...]) -> dict[str, Any]:
    """Return what `Problem.fields` would, from a signature's inputs and its fixed values."""
    kind, gain = signature.kind, tensors[0]
    given = dict(zip(list(signature.specs)[1:], tensors[1:], strict=True))
    given |= {name: np.asarray(value, np.float32) for name, value in signature.fixed.items()}
    # LiteRT's converter loses the shape of a product with a constant 0, so hide constants.
    zero = tf.minimum(tf.reduce_max(given["noise"]), 0.0)
    shape = ops.shape(gain)[: 1 + len(kind.AXES)]
    fields = {
        name: (tf.cast(value, tf.float32) + zero) * tf.fill(kind.FIELDS[name].shape(shape), 1.0)
        for name, value in given.items()
    }
    fields |= {name: signature.scaled(ops, name, fields[name], fields) for name in signature.fixed}
    if signature.objective != kind.FORM.OBJECTIVE.key:
        fields["objective"] = remembered(signature.objective)
    return fields | {"gain": gain}
