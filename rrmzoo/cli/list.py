"""`rrmzoo list`."""

import argparse
import inspect

from rrmzoo.channels.scenarios import SCENARIOS
from rrmzoo.evaluation.tables import text_table
from rrmzoo.presets.preset import Preset
from rrmzoo.presets.registry import PRESETS
from solvers.problems import Problem
from solvers.registry import SOLVERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def _preset_row(preset: Preset) -> list[str]:
    trial = preset.card()["trials"][0]
    score = f"{trial['scores']['network']['relative']:.2%} of {trial['yardstick']}"
    shape = " × ".join(str(size or "any") for size in preset.sizes)
    return [preset.name, preset.problem.NAME, shape, score, preset.summary]


def run(args: argparse.Namespace) -> None:
    """Print three tables."""
    header = ["preset", "problem", "gain shape", "on its scenario", "what it is"]
    rows = [_preset_row(preset) for preset in PRESETS.values() if preset.trained]
    print(text_table(header, rows, left=5))
    served = [
        [name, "all" if Problem in s.problems else ", ".join(p.NAME for p in s.problems)]
        for name, s in SOLVERS.items()
    ]
    print("", text_table(["solver", "problems"], served, left=2), sep="\n")
    described = [[name, str(inspect.getdoc(f)).splitlines()[0]] for name, f in SCENARIOS.items()]
    print("", text_table(["scenario", "what it is"], described, left=2), sep="\n")
