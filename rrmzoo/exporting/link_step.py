"""Exporting the step that one link of a `LocalNet` runs. docs/local.md gives the protocol."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from keras import ops
from numpy.typing import NDArray

from rrmzoo.exporting.exported import FORMAT_VERSION
from rrmzoo.exporting.formats import DEFAULT, ExportError, Graph, backend, staged
from rrmzoo.models.local_net.knowledge import MESSAGE, Link
from rrmzoo.models.local_net.model import LocalNet
from rrmzoo.models.local_net.step import STAGES
from rrmzoo.models.parts.precision import float32
from rrmzoo.quiet import logs_hidden
from rrmzoo.units import from_db
from solvers.arrays import Tensor
from solvers.errors import InputError
from solvers.support.atomic import PathLike

_OUTPUTS = ("power", "probe", "message", "next_state")
_CHECKED_LINKS = 8
_GAP = 2e-3


def _shapes(model: LocalNet) -> dict[str, tuple[int, ...]]:
    """Return the shape of each input but `step`."""
    listed = dict.fromkeys(("heard", "caused"), (model.neighbours,))
    changing = {"state": (1 + model.step.width,), "inbox": (model.neighbours, MESSAGE + 1)}
    return dict.fromkeys((*Link._fields, "disturbance"), ()) | listed | changing


def _function(model: LocalNet) -> Any:
    shapes = _shapes(model)

    @float32()
    def run(step: Tensor, *tensors: Tensor) -> dict[str, Tensor]:
        given = dict(zip(shapes, tensors, strict=True))
        given["inbox"] = ops.transpose(given["inbox"])
        given = {name: ops.expand_dims(array, -1) for name, array in given.items()}
        link = Link(*map(given.pop, Link._fields))
        decided = model.step.advance(ops.minimum(step, STAGES - 1), link, **given)
        return {name: array[..., 0] for name, array in zip(_OUTPUTS, decided, strict=True)}

    specs = [tf.TensorSpec(shape, tf.float32, name) for name, shape in shapes.items()]
    signature = [tf.TensorSpec((), tf.int32, "step"), *specs]
    return tf.function(run, input_signature=signature, autograph=False)


def _random_inputs(model: LocalNet, rng: np.random.Generator, step: int) -> dict[str, NDArray]:
    """Return numbers from 0 to 1 for a link and its neighbours, with SNRs of 15 ± 10 dB."""
    given = {name: np.asarray(rng.random(shape)) for name, shape in _shapes(model).items()}
    given["state"][0] = np.log(given["state"][0])
    for ratio in (given["snr"], given["heard"], given["caused"], given["inbox"][:, 0]):
        ratio[...] = from_db(rng.normal(15, 10, ratio.shape))
    given["disturbance"] += 1.0 + given["heard"].sum()
    given["inbox"][:, -1] += 1.0 + 2.0 * given["caused"]
    return {"step": np.array(step, np.int32)} | {n: a.astype(np.float32) for n, a in given.items()}


def export_link(model: LocalNet, path: PathLike, format: str | None = None) -> Path:
    """Write the step that each link runs on what it alone knows, and return its path.

    The file is reloaded and compared with the model first. It replaces only an earlier export.
    """
    if not isinstance(model, LocalNet):
        name = getattr(model, "name", repr(model))
        raise InputError(f"only a LocalNet has a step for one link, and {name} is none.")
    function, rng = _function(model), np.random.default_rng(0)
    protocol = {"neighbours": model.neighbours, "exchanges": model.exchanges}
    own = {"model": model.name, "format_version": FORMAT_VERSION, "link_step": protocol}
    card = json.dumps(model.card | own, indent=1)
    with staged(path, format) as (draft, format):
        with logs_hidden():
            backend(format).write(Graph({DEFAULT: function}, model.weights, card), draft)
        run = backend(format).load(draft)[1]
        for number in range(_CHECKED_LINKS * STAGES):
            inputs = _random_inputs(model, rng, number % STAGES)
            found, expected = run(inputs), function(*inputs.values())
            if not all(np.allclose(found[n], expected[n], _GAP, _GAP) for n in _OUTPUTS):
                raise ExportError("the exported step differs from the model's")
    print(f"wrote {path} ({format}): one link's step; a message is {4 * (MESSAGE + 1)} bytes")
    print(f"inputs: step, {', '.join(_shapes(model))}; outputs: {', '.join(_OUTPUTS)}")
    return Path(path)
