"""`rrmzoo export`."""

import argparse
from pathlib import Path

from rrmzoo.cli import reading
from rrmzoo.cli.own_objective import named_objective
from rrmzoo.exporting.exporter import SIGNATURES, export
from rrmzoo.exporting.formats import FORMATS, checked_format
from rrmzoo.presets.loading import load, problem_of

_OWN = ("model", "output", "format", "signature", "like", "run")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the model, the output, its format, and what it is to serve."""
    parser.add_argument("model", metavar="MODEL", help="a preset or a .keras file")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--format", choices=FORMATS, help="without it, .onnx and .tflite name their formats"
    )
    parser.add_argument(
        "--signature",
        choices=SIGNATURES,
        default=SIGNATURES[0],
        help="full makes every numeric keyword an input, instead of fixing those that are "
        "constant; link writes the step that one link of local_net runs",
    )
    parser.add_argument(
        "--like",
        type=Path,
        metavar="FILE",
        help="gives the objective and the limits, instead of those that the model was tuned for; "
        "the flags below change either",
    )
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Export and check."""
    checked_format(args.output, args.format)
    like, keywords = None, {}
    if args.like:
        like = reading.read_problem(args.like, args, problem_of(args.model))
    else:
        keywords = {n: v for n, v in vars(args).items() if v is not None and n not in _OWN}
        keywords |= {"objective": named_objective(args.objective)} if args.objective else {}
    export(load(args.model), args.output, args.format, like, signature=args.signature, **keywords)
