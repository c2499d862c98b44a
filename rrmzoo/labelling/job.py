"""Labelling: checking the input, then solving each shard that the folder lacks."""

import dataclasses
import functools
import inspect
import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from tqdm import tqdm

from rrmzoo.files import Source, check_output, open_problem
from rrmzoo.labelling.digest import digest, samples_at_once
from rrmzoo.labelling.folder import Folder, Manifest
from solvers.errors import InputError, SolverError
from solvers.problems import Problem
from solvers.registry import SOLVERS, Solver
from solvers.support.atomic import PathLike
from solvers.support.options import checked_number, optional_count

_FEWEST_SHARDS = 64
_SLOW_SHARD_SAMPLES = 64


def solver_named(method: str, options: dict[str, Any]) -> Solver:
    """Return a solver with its options set. Its answers must not depend on the shards."""
    names = [name for name, solver in SOLVERS.items() if not solver.batch_dependent]
    if method not in names:
        raise InputError(f"cannot label with {method!r}; choose {', '.join(sorted(names))}.")
    solver = SOLVERS[method]
    known = list(inspect.signature(solver.function).parameters)[1:]
    for name, value in options.items():
        if name not in known:
            raise InputError(f"{method} has no option {name}; leave it out.")
        if value is not None:
            checked_number(name, value)
    return dataclasses.replace(solver, function=functools.partial(solver.function, **options))


def _solve_shard(method: str, options: dict[str, Any], rows: slice, part: Problem) -> NDArray:
    try:
        return solver_named(method, options)(part).reshape(part.power_shape)
    except SolverError as error:
        raise SolverError(f"in samples {rows.start} to {rows.stop - 1}: {error}") from error


def _folder(
    source: Problem | Source,
    path: Path,
    method: str,
    options: dict[str, Any],
    shard_samples: int | None,
    progress: bool,
) -> Folder:
    """Return the folder of this very job, which is begun if it is new."""
    check_output(path, (), None)
    first = source[:1]
    case = solver_named(method, options).case(first)
    if folder := Folder.find(path):
        check_output(path / "shard", (), None)
        shard_samples = shard_samples or folder.manifest.shard_samples
        folder.require(method=method, options=options, shard_samples=shard_samples)
        folder.require(input=digest(source, progress))
        return folder
    largest = min(samples_at_once(source), math.ceil(len(source) / _FEWEST_SHARDS))
    if case.seconds is not None:
        largest = min(largest, _SLOW_SHARD_SAMPLES)
    shape = [len(source), *first.power_shape[1:]]
    manifest = Manifest(
        digest(source, progress), method, options, shard_samples or largest, shape, source.single
    )
    return Folder.create(path, manifest)


def label(
    source: Problem | Source | PathLike,
    folder: PathLike,
    method: str = "solve",
    *,
    options: dict[str, Any] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    shard_samples: int | None = None,
    progress: bool = True,
) -> int:
    """Write a solver's allocation for every sample to `folder`, resuming where it left off.

    Args:
        source: A problem, a saved problem's path, or what `rrmzoo.files.open_problem` yields.
        options: The solver's own numeric keywords, such as `effort` or `tol`.
        scheduler: The address of a Dask scheduler. Without it, local processes do the work.
        workers: How many local processes; by default, one a core.
        shard_samples: Samples in a shard, which is the most that a killed worker loses.

    Returns:
        How many samples this call labelled.
    """
    from rrmzoo.labelling import cluster  # Dask is an extra, and `load_labels` needs none of it

    options = options or {}
    workers = optional_count("workers", workers)
    shard_samples = optional_count("shard_samples", shard_samples)
    if scheduler and workers:
        raise InputError("workers counts local processes; with a scheduler, leave it out.")
    with ExitStack() as stack:
        if not isinstance(source, Problem | Source):
            source = stack.enter_context(open_problem(source))
        job = _folder(source, Path(folder), method, options, shard_samples, progress)
        missing = [rows for rows in job.shards() if job.shard(rows) is None]
        fresh = sum(rows.stop - rows.start for rows in missing)
        if missing:
            client = stack.enter_context(cluster.connected(scheduler, workers, len(missing)))
            bar = tqdm(
                desc=method if cluster.threads(client) else "waiting for a `dask worker`",
                total=len(source),
                initial=len(source) - fresh,
                unit="sample",
                disable=not progress,
            )
            stack.enter_context(bar)
            tasks = ((rows, (method, options, rows, source[rows])) for rows in missing)
            for rows, power in cluster.results(client, _solve_shard, tasks):
                job.write(rows, power)
                bar.set_description(method, refresh=False)
                bar.update(len(power))
    job.remove_drafts()
    return fresh
