"""The flags that describe FILE, and saying how it was read."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rrmzoo.channels.snr_range import typical_snr_db
from rrmzoo.cli.own_objective import named_objective
from rrmzoo.files import Source, open_problem
from rrmzoo.files.keywords import builder, keyword_names
from rrmzoo.files.quantities import flag, is_power
from rrmzoo.files.values import ANTENNA_RULES, VALUES
from solvers.problems import PROBLEMS, Problem
from solvers.problems.objectives import BUILT_IN
from solvers.support.atomic import PathLike

_LAYOUT: dict[str, dict[str, Any]] = {
    "key": {"metavar": "NAME", "help": "the array's or the sheet's name, if there are several"},
    "columns": {"help": "a table's gains: names, a pattern ('sc*') or positions from 0 (0:9)"},
    "header": {"choices": ("yes", "no"), "help": "whether a first row of numbers is a header"},
    "values": {"metavar": "|".join(VALUES), "help": "what real values are (default: power)"},
    "shape": {"help": "one sample's shape, for flat rows: 10,10"},
    "axes": {
        "help": "the file's order, from sample, rx, tx, user, station, subcarrier, channel, "
        "antenna, complex: rx,tx,sample for MATLAB's H(K,K,S)"
    },
    "antennas": {"choices": ANTENNA_RULES, "help": "how antennas become one gain (default: mean)"},
    "count_from": {"type": int, "choices": (0, 1), "help": "how --serving counts the stations"},
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "objective": {"metavar": "|".join([*BUILT_IN, "MODULE:FUNCTION"])},
    "keep": {"metavar": "GAINS", "type": int},
}
"""The keywords that are no arrays of numbers."""


def _keywords() -> dict[str, list[type[Problem]]]:
    """Return every problem's keywords, each with the problems that take it."""
    takers: dict[str, list[type[Problem]]] = {}
    for kind in PROBLEMS.values():
        for name in keyword_names(kind) | builder(kind)[2]:
            takers.setdefault(name, []).append(kind)
    return takers


def _spelling(name: str, kind: type[Problem]) -> dict[str, Any]:
    """Return how argparse takes a keyword."""
    if (field := kind.FIELDS.get(name)) is None:
        return _SETTINGS.get(name, {})
    if field.dtype is np.bool_:
        return {"action": argparse.BooleanOptionalAction}
    return {"metavar": "POWER" if is_power(name, field) else "X"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that describe a bare array, or override a saved problem's keywords."""
    group = parser.add_argument_group(
        "describing the file",
        "A saved problem needs none of these. A power is in watts or has a unit: -102dBm, 200mW. "
        "Give one value a link as 1,2,0.5, and an array or columns in the file as @NAME.",
    )
    group.add_argument("--problem", metavar="|".join(PROBLEMS), help="what a bare array is")
    for name, how in _LAYOUT.items():
        group.add_argument(flag(name), **how)
    for name, takers in _keywords().items():
        some = ", ".join(kind.NAME for kind in takers)
        where = "every problem" if len(takers) == len(PROBLEMS) else some
        group.add_argument(flag(name), help=f"for {where}", **_spelling(name, takers[0]))


def _report(source: Source, problem: Problem) -> None:
    """Say how the file was read, with the median SNR of the wanted links in `problem`."""
    median_db = typical_snr_db(problem)
    print(
        f"read {source.path}: {source.reading()}; median SNR {median_db:.1f} dB at full power",
        file=sys.stderr,
    )


def _opened(path: PathLike, args: argparse.Namespace, implied: type[Problem] | None) -> Any:
    options = {name: getattr(args, name) for name in (*_LAYOUT, *_keywords())}
    options["header"] = args.header and args.header == "yes"
    options["objective"] = args.objective and named_objective(args.objective)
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
        _report(source, source[source.first_samples])
        yield source
