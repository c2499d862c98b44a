"""`rrmzoo finetune`."""

import argparse
from pathlib import Path
from typing import Any

import rrmzoo
from rrmzoo.cli import actual, interrupts
from rrmzoo.files import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the model, the file, the output and the budget."""
    parser.add_argument("model", metavar="MODEL", help="a preset or a .keras file")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.keras")
    parser.add_argument("--minutes", type=float, help="time to train; 2 unless --steps is given")
    parser.add_argument("--steps", type=int, help="gradient steps; one seed then gives one result")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--labels", help="a solver's name, or a folder that `rrmzoo label` wrote")
    actual.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Fine-tune and save."""
    check_output(args.output, [*actual.inputs(args), args.model], [".keras"])
    problem = actual.read_for([args.model], args)
    labels: Any = args.labels
    if labels is not None and Path(labels).is_dir():
        labels = rrmzoo.load_labels(labels, of=problem)[args.delay :]
    problem, scoring = actual.observed_and_actual(problem, args)
    budget = {"minutes": args.minutes, "steps": args.steps, "seed": args.seed}
    model = rrmzoo.load(args.model)
    with interrupts.keeping_work():
        rrmzoo.finetune(model, problem, labels=labels, actual=scoring, **budget).save(args.output)
    print(f"wrote {args.output}")
