"""The flags that give the channels which score an allocation: `--delay` and `--actual`."""

import argparse
from collections.abc import Iterable

from rrmzoo.channels.stale import delayed
from rrmzoo.cli import reading
from rrmzoo.evaluation.methods import implied_problem
from solvers.problems import Problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add both flags, and those that describe the file."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--delay",
        type=int,
        default=0,
        metavar="STEPS",
        help="for a file in time order: score each allocation on the channel STEPS samples later",
    )
    either.add_argument(
        "--actual",
        metavar="FILE|@NAME",
        help="score on these channels instead: another file like FILE, or another array in it",
    )
    reading.add_arguments(parser)


def read_for(methods: Iterable[str] | None, args: argparse.Namespace) -> Problem:
    """Read FILE. A bare array is of the first kind that one of the methods implies."""
    implied = [kind for method in methods or () if (kind := implied_problem(method))]
    return reading.read_problem(args.file, args, implied[0] if implied else None)


def inputs(args: argparse.Namespace) -> list:
    """Return the files that the command reads, which no output may replace."""
    return [args.file, *([args.actual] if args.actual and args.actual[0] != "@" else [])]


def observed_and_actual(
    problem: Problem, args: argparse.Namespace
) -> tuple[Problem, Problem | None]:
    """Return what an allocator sees, and what scores it if that is something else."""
    if not args.actual:
        return delayed(problem, args.delay) if args.delay else (problem, None)
    key = args.actual[1:] if args.actual[0] == "@" else args.key
    described = argparse.Namespace(**vars(args) | {"key": key})
    return problem, reading.read_problem(inputs(args)[-1], described, type(problem))
