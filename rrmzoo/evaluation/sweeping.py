"""A comparison at each point of a grid of settings."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rrmzoo.channels.options import option_types
from rrmzoo.channels.scenarios import SCENARIOS, generate
from rrmzoo.evaluation.comparing import compare
from rrmzoo.evaluation.methods import Methods, loaded, named
from rrmzoo.evaluation.results import COLUMNS, Sweep
from rrmzoo.files.keywords import keyword_names
from solvers import InputError, Problem
from solvers.problems import PROBLEMS
from solvers.registry import Method
from solvers.support.options import checked_choice


def _scenario(name: str) -> Callable[..., Problem]:
    """Return a function of the scenario's options, and of the keywords of its problem."""
    options = option_types(SCENARIOS[checked_choice("scenario", name, SCENARIOS)])
    keywords = {word for kind in PROBLEMS.values() for word in keyword_names(kind)} - set(options)

    def draw(**settings: Any) -> Problem:
        changes = {word: settings.pop(word) for word in keywords & settings.keys()}
        problem = generate(name, **settings)
        if unknown := sorted(changes.keys() - keyword_names(type(problem))):
            raise InputError(f"{unknown[0]} applies neither to {name} nor to its problem.")
        return problem.replace(**changes) if changes else problem

    return draw


def _grid(over: Mapping[str, Iterable[Any]], options: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    if not isinstance(over, Mapping) or not over:
        raise InputError('over gives each keyword its values, as in over={"links": [5, 10]}.')
    axes = []
    for name, values in over.items():
        if name in options or name in COLUMNS:
            raise InputError(f"{name} is both swept over and a fixed option or a result's key.")
        axes.append(
            [] if isinstance(values, str) or not isinstance(values, Iterable) else [*values]
        )
        if not axes[-1] or len(set(map(str, axes[-1]))) < len(axes[-1]):
            raise InputError(f"over needs a list of different values for {name}, not {values!r}.")
    return list(itertools.product(*axes))


def sweep(
    source: str | Callable[..., Problem | tuple[Problem, Problem]],
    methods: Methods,
    over: Mapping[str, Iterable[Any]],
    *,
    yardstick: Method = "solve",
    **options: Any,
) -> Sweep:
    """Run `compare` at every combination of some settings, with the same draws for every method.

    Args:
        source: A scenario's name, or a function from the keywords to a problem or to a pair
            (observed, actual). A scenario also takes its problem's keywords, such as `objective`.
        over: Each keyword's values. A plot has the first keyword along its axis.
        options: Keywords that stay fixed, such as `samples` and `seed`.
    """
    draw = source if callable(source) else _scenario(source)
    points = _grid(over, options)
    ready = {name: loaded(method) for name, method in named(methods).items()}
    table = Sweep()
    table.over, table.comparisons = tuple(over), {}
    for point in points:
        settings = dict(zip(over, point, strict=True))
        drawn = draw(**options, **settings)
        problem, actual = drawn if isinstance(drawn, tuple) else (drawn, None)
        rows = compare(problem, ready, actual=actual, yardstick=yardstick)
        table.comparisons[point] = rows
        table.extend(settings | row for row in rows)
    table.yardstick = rows.yardstick
    table.objective = " or ".join(dict.fromkeys(c.objective for c in table.comparisons.values()))
    return table
