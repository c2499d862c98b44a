"""`rrmzoo generate`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from rrmzoo.channels.options import option_types
from rrmzoo.channels.scenarios import SCENARIOS, generate
from rrmzoo.files import check_output


def _options() -> dict[str, tuple[type, list[str]]]:
    """Return each option's type and the scenarios that take it."""
    options: dict[str, tuple[type, list[str]]] = {}
    for scenario, function in SCENARIOS.items():
        for name, types in option_types(function).items():
            options.setdefault(name, (types[0], []))[1].append(scenario)
    return options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add a flag for every option of every scenario."""
    parser.add_argument("scenario", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .npz file")
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    group = parser.add_argument_group("sizes and settings, each with the scenarios that take it")
    for name, (kind, scenarios) in _options().items():
        how: Any = {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind}
        group.add_argument(f"--{name.replace('_', '-')}", help=", ".join(scenarios), **how)


def run(args: argparse.Namespace) -> None:
    """Draw and save a problem."""
    check_output(args.output, [], [".npz"])
    given = {name: value for name in _options() if (value := getattr(args, name)) is not None}
    problem = generate(args.scenario, samples=args.samples, seed=args.seed, **given)
    problem.save(args.output)
    print(f"wrote {problem!r} to {args.output}", file=sys.stderr)
