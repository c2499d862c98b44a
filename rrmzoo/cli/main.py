"""Parsing the command line, and turning errors into one sentence."""

import argparse
import functools
import importlib
import re
import sys
import warnings
from collections.abc import Callable, Sequence

from rrmzoo.cli import interrupts
from rrmzoo.quiet import quiet_tensorflow

COMMANDS = {
    "list": "show the presets, solvers and scenarios",
    "generate": "draw channels from a scenario",
    "allocate": "allocate with a preset, a .keras file, an export or a solver",
    "compare": "score baselines, solvers and presets on a file",
    "sweep": "compare methods over a grid of a scenario's settings",
    "fairness": "score long-run rates over time slots, with and without proportional fairness",
    "finetune": "adapt a model to a file's channels",
    "export": "write a model as a SavedModel, ONNX or LiteRT file",
    "label": "run a solver over a large file, on local cores or a Dask cluster",
}
_NEGATIVE = re.compile(r"-(\.?\d|inf)")


def _join_negative_values(words: Sequence[str]) -> list[str]:
    """Turn `--noise -102dBm` into `--noise=-102dBm`, which argparse would take for a flag."""
    joined: list[str] = []
    for word in words:
        if _NEGATIVE.match(word) and joined and re.fullmatch(r"--[\w-]+", joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def guarded(run: Callable[[argparse.Namespace], None], args: argparse.Namespace) -> int:
    """Run a command and return its exit status. A foreseen error is one line on stderr."""
    from solvers.errors import InputError, SolverError
    from solvers.support.progress import Progress

    quiet_tensorflow()
    quietly, Progress.always = Progress.always, True
    note_once = functools.cache(lambda text: print(f"note: {text}", file=sys.stderr))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note_once(str(message))
            run(args)
    except (InputError, SolverError, FloatingPointError, MemoryError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 141
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        print(f"error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        if interrupts.interrupted():
            raise
        print("interrupted", file=sys.stderr)
        return interrupts.STATUS
    finally:
        Progress.always = quietly
    return 0


def _run(argv: Sequence[str]) -> int:
    """Parse and run a command. Only the chosen command's module is imported."""
    words = _join_negative_values(argv)
    parser = argparse.ArgumentParser(
        prog="rrmzoo", description="Powers, schedules and beams, by network or by solver."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = importlib.import_module(f"rrmzoo.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words)
    return guarded(args.run, args)


def main(argv: Sequence[str] | None = None) -> int:
    """Run `rrmzoo` with these words or, as the process itself, with its command line."""
    if argv is not None:
        return _run(argv)
    with interrupts.promptly():
        return _run(sys.argv[1:])
