"""`rrmzoo label`."""

import argparse
import sys
from pathlib import Path

from rrmzoo.cli import reading
from rrmzoo.evaluation.methods import implied_problem
from rrmzoo.files import check_output
from rrmzoo.labelling import label
from rrmzoo.labelling.job import solver_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the file, the folder, the solver and where it runs."""
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="run again to resume"
    )
    parser.add_argument("--method", default="solve", help="a solver's name (default: solve)")
    parser.add_argument("--effort", type=float, help="for solve: how much to search (default: 1)")
    parser.add_argument("--tol", type=float, help="for a solver that takes it")
    parser.add_argument("--time-limit", type=float, help="seconds a sample, for certify")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a running `dask scheduler`")
    parser.add_argument("--workers", type=int, help="local processes (default: one a core)")
    parser.add_argument("--shard-samples", type=int, help="samples in each file of DIR")
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Label what the folder still lacks."""
    check_output(args.output, [args.file], None)
    given = {"effort": args.effort, "tol": args.tol, "time_limit": args.time_limit}
    options = {name: value for name, value in given.items() if value is not None}
    solver_named(args.method, options)  # refuses a bad method or option before the file is read
    with reading.streamed_problem(args.file, args, implied_problem(args.method)) as source:
        fresh = label(
            source,
            args.output,
            args.method,
            options=options,
            scheduler=args.scheduler,
            workers=args.workers,
            shard_samples=args.shard_samples,
        )
    print(
        f"{args.output} holds labels for all {len(source)} samples, {fresh} from this run",
        file=sys.stderr,
    )
