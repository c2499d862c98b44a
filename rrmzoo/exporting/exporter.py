"""Writing an export, checking it, and only then putting it in place."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from rrmzoo.channels.site import Site
from rrmzoo.exporting.checking import check_export
from rrmzoo.exporting.exported import Exported
from rrmzoo.exporting.formats import DEFAULT, backend, staged
from rrmzoo.quiet import logs_hidden
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.atomic import PathLike
from solvers.support.options import checked_choice

if TYPE_CHECKING:
    from rrmzoo.models.allocation_model import AllocationModel

SIGNATURES = (DEFAULT, "full", "link")


def _write_checked(
    model: "AllocationModel",
    draft: Path,
    format: str,
    like: Problem | None,
    full: bool,
    keywords: dict[str, Any],
) -> str:
    """Write the file and judge it, and return what there is to say about it."""
    from rrmzoo.exporting.graph import traceable
    from rrmzoo.exporting.planning import check_keywords, plan, scenario_of, site_for
    from rrmzoo.exporting.probes import probes
    from rrmzoo.models.allocation_model import require_model

    require_model("export", model)
    if like is None:
        scenario = scenario_of(model)
        site = site_for(model, scenario, keywords)
    else:
        check_keywords(type(like), keywords)
        model.check(like := like.replace(**keywords))
        scenario, site = None, Site.of(like, model)
    signatures = {DEFAULT: plan(model, site, full), "full": plan(model, site, True)}
    problems = probes(signatures[DEFAULT], site, like, scenario)
    for problem in problems:
        model.check(problem)
    graph = traceable(model if format == "savedmodel" else model.portable(), signatures)
    with logs_hidden():
        backend(format).write(graph, draft)
    exported = Exported(draft)
    for problem in problems:
        check_export(exported.powers, model.runner.powers, problem)
    tried = sum(map(len, problems))
    return f"it scores as allocate does on all {tried} test samples\n{exported.signature}"


def export(
    model: "AllocationModel",
    path: PathLike,
    format: str | None = None,
    like: Problem | None = None,
    *,
    signature: str = DEFAULT,
    **keywords: Any,
) -> Path:
    """Write a model that maps channels to an allocation without rrmzoo, and return its path.

    The objective is fixed. So is each limit that is the same in every sample, relative to the noise
    or the budget; one that varies is an input. The file is reloaded and judged against `allocate`
    first. It replaces only an earlier export.

    Args:
        format: "savedmodel" (a folder), "onnx" or "litert". Without it, the path's suffix decides.
        like: A problem with the objective and the limits to serve. Without it, those that the
            model was tuned for, or else those of its preset's scenario.
        signature: "full" makes every numeric keyword that the model serves an input. "link"
            writes the step that one link of a `LocalNet` runs.
        keywords: Changes to those of the problem, such as `objective="power"` or `min_rate=1`.
    """
    if checked_choice("signature", signature, SIGNATURES) == "link":
        from rrmzoo.exporting.link_step import export_link

        if like is not None or keywords:
            raise InputError("one link's step fixes nothing, so leave out like and the limits.")
        return export_link(model, path, format)
    if not (like is None or isinstance(like, Problem)):
        raise InputError(f"like takes a problem, not a {type(like).__name__}; see rrmzoo.read.")
    with staged(path, format) as (draft, format):
        report = _write_checked(model, draft, format, like, signature == "full", keywords)
    print(f"wrote {path} ({format}); {report}")
    return Path(path)
