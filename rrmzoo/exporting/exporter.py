"""Writing an export, checking it, and only then putting it in place."""

from pathlib import Path
from typing import TYPE_CHECKING

from rrmzoo.exporting.formats import backend, check_target
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.atomic import PathLike, staging_folder

if TYPE_CHECKING:
    from rrmzoo.models.allocation_model import AllocationModel


def export(
    model: "AllocationModel",
    path: PathLike,
    format: str = "savedmodel",
    like: Problem | None = None,
) -> Path:
    """Write a model that maps gains to watts without rrmzoo, and return its path.

    The file is reloaded and compared with `allocate` first. It replaces only an earlier export.

    Args:
        format: "savedmodel" (a folder), "onnx" or "litert".
        like: The problem from which to fix what `serving_default` does not take: `ber`, and the
            D2D limits and objective. Without it, the preset's scenario.
    """
    target = Path(path).resolve()
    check_target(target, format)
    with staging_folder(target) as folder:
        import keras

        from rrmzoo.exporting.checking import check_export
        from rrmzoo.exporting.graph import Graph, fixed_limits
        from rrmzoo.models.allocation_model import require_model

        require_model("export", model)
        if keras.backend.backend() != "tensorflow":
            raise InputError("export needs KERAS_BACKEND=tensorflow; save and load the model.")
        if like is not None:
            model.check(like)
        writer, graph = backend(format), Graph(model, fixed_limits(model, like))
        writer.write(graph, folder / "new")
        gap = check_export(graph, writer.reload(folder / "new"), like)
        check_target(target, format)
        if target.is_dir():
            target.rename(folder / "old")
        (folder / "new").replace(target)
    print(f"wrote {path} ({format}); median gap to allocate {gap:.1e} of the budget")
    print(f"inputs: {', '.join(graph.inputs['serving_default'])}; output: power")
    if graph.fixed:
        print("fixed:", ", ".join(f"{name} = {value}" for name, value in graph.fixed.items()))
    for name in graph.inputs["full"].keys() - {*graph.inputs["serving_default"], *graph.fixed}:
        print(f"{name} are equal here; a SavedModel's signature 'full' takes them")
    return Path(path)
