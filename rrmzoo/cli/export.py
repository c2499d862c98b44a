"""`rrmzoo export`."""

import argparse
from pathlib import Path

from rrmzoo.cli import reading
from rrmzoo.evaluation.methods import implied_problem
from rrmzoo.exporting import FORMATS, export
from rrmzoo.exporting.formats import check_target
from rrmzoo.presets.loading import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the model, the output and its format."""
    parser.add_argument("model", metavar="MODEL", help="a preset or a .keras file")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--format", choices=FORMATS, help="without it, .onnx and .tflite name their formats"
    )
    parser.add_argument(
        "--like", type=Path, metavar="FILE", help="fixes ber, and the D2D limits and objective"
    )
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Export and check."""
    by_suffix = {suffix: name for name, suffix in FORMATS.items()}
    format = args.format or by_suffix.get(args.output.suffix.lower(), "savedmodel")
    check_target(args.output, format)
    like = args.like and reading.read_problem(args.like, args, implied_problem(args.model))
    export(load(args.model), args.output, format, like)
