"""The flags that describe FILE, and saying how it was read."""

import argparse
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rrmzoo.channels.snr_range import typical_snr_db
from rrmzoo.files import Source, open_problem
from rrmzoo.files.keywords import keyword_names
from rrmzoo.files.quantities import POWERS, flag
from rrmzoo.files.source import VALUES
from solvers.problems import PROBLEMS, Problem
from solvers.problems.d2d import OBJECTIVES
from solvers.support.atomic import PathLike

_SURVEYED_VALUES = 2**20
_LAYOUT: dict[str, dict[str, Any]] = {
    "key": {"metavar": "NAME", "help": "the array's name, where the file holds several"},
    "values": {"metavar": "|".join(VALUES), "help": "what real values are (default: power)"},
    "shape": {"help": "one sample's shape, for flat rows: 10,10"},
    "axes": {
        "help": "the file's order, from sample, rx, tx, user, station, subcarrier, channel: "
        "rx,tx,sample for MATLAB's H(K,K,S)"
    },
}


def _keywords() -> dict[str, list[str]]:
    """Return every problem's keywords, each with the problems that take it."""
    takers: dict[str, list[str]] = {}
    for kind in PROBLEMS.values():
        for name in keyword_names(kind):
            takers.setdefault(name, []).append(kind.NAME)
    return takers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that describe a bare array, or override a saved problem's keywords."""
    group = parser.add_argument_group(
        "describing the file",
        "A saved problem needs none of these. A power is in watts or has a unit: -102dBm, 200mW. "
        "Give one value a link as 1,2,0.5, or an array in the file as @NAME.",
    )
    group.add_argument("--problem", metavar="|".join(PROBLEMS), help="what a bare array is")
    for name, how in _LAYOUT.items():
        group.add_argument(flag(name), **how)
    for name, takers in _keywords().items():
        metavar = {"objective": "|".join(OBJECTIVES)}.get(name, "POWER" if name in POWERS else "X")
        where = "every problem" if len(takers) == len(PROBLEMS) else ", ".join(takers)
        group.add_argument(flag(name), metavar=metavar, help=f"for {where}")


def _report(source: Source, problem: Problem) -> None:
    """Say how the file was read, with the median SNR of the wanted links in `problem`."""
    median_db = typical_snr_db(problem)
    print(
        f"read {source.path}: {source.reading()}; median SNR {median_db:.1f} dB at full power",
        file=sys.stderr,
    )


def _opened(path: PathLike, args: argparse.Namespace, implied: type[Problem] | None) -> Any:
    options = {name: getattr(args, name) for name in (*_LAYOUT, *_keywords())}
    return open_problem(path, args.problem, implied=implied, **options)


def read_problem(
    path: PathLike, args: argparse.Namespace, implied: type[Problem] | None
) -> Problem:
    """Read FILE as the flags describe it, and say how on stderr.

    Args:
        implied: The kind that a preset or a one-problem solver implies for a bare array.
    """
    with _opened(path, args, implied) as source:
        problem = source[:]
        _report(source, problem)
    return problem


@contextmanager
def streamed_problem(
    path: PathLike, args: argparse.Namespace, implied: type[Problem] | None
) -> Iterator[Source]:
    """Open FILE like `read_problem`, without loading it. The median is of its first samples."""
    with _opened(path, args, implied) as source:
        _report(source, source[: max(1, _SURVEYED_VALUES // math.prod(source.shape[1:]))])
        yield source
