"""Opening a file as a problem: a saved one, or a bare array that the caller describes."""

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rrmzoo.files.arrangement import Arrangement, Axes, Shape
from rrmzoo.files.bare import Description, bare_source, in_memory, references, referred
from rrmzoo.files.counting import counted_from_zero
from rrmzoo.files.formats import open_contents
from rrmzoo.files.keywords import checked_keywords, kind_of
from rrmzoo.files.quantities import flag
from rrmzoo.files.source import Source
from rrmzoo.files.stored import damage_reported
from rrmzoo.files.tables.table import Columns
from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem
from solvers.problems.storage import SAVED_ENTRIES, saved_kind
from solvers.support.atomic import PathLike


def _saved_source(
    path: Path,
    contents: dict[str, Any],
    asked: type[Problem] | None,
    said: Description,
    given: dict[str, Any],
) -> Source:
    """Return a saved problem, as its own class or as a user's subclass of that."""
    with damage_reported(path):
        kind = saved_kind(path, *(contents[name].whole().item() for name in SAVED_ENTRIES[:2]))
    if asked is not None and asked is not kind:
        special, general = (asked, kind) if issubclass(asked, kind) else (kind, asked)
        if special in PROBLEMS.values() or not issubclass(special, general):
            raise InputError(f"{path} is a saved {kind.NAME} problem; drop --problem.")
        kind = special
    for name, value in vars(said).items():
        if value is not None:
            raise InputError(f"{path} is a saved problem, not a bare array; drop {flag(name)}.")
    replaced = (*SAVED_ENTRIES, "shares") if "serving" in given else SAVED_ENTRIES
    saved = {name: item for name, item in contents.items() if name not in replaced}
    others = {name: referred(path, contents, key) for name, key in references(given).items()}
    keywords = in_memory(kind, checked_keywords(kind, saved | given | others))
    gain = contents["gain"]
    return Source(path, kind, kind, None, gain, Arrangement.of(gain, kind.AXES), keywords)


@contextmanager
def open_problem(
    path: PathLike,
    problem: str | type[Problem] | None = None,
    *,
    implied: type[Problem] | None = None,
    header: bool | None = None,
    count_from: int | None = None,
    **options: Any,
) -> Iterator[Source]:
    """Open a file without loading its gains. The arguments are those of `read`.

    Args:
        implied: The kind of a bare array, where `problem` does not say.
    """
    path, kind = Path(path), None if problem is None else kind_of(problem)
    said = Description(*(options.pop(f.name, None) for f in dataclasses.fields(Description)))
    given = {name: value for name, value in options.items() if value is not None}
    if header not in (None, True, False):
        raise InputError(f"header is {header!r}; give True or False.")
    with ExitStack() as stack:
        contents = open_contents(path, stack, header)
        if path.suffix.lower() == ".npz" and contents.keys() >= set(SAVED_ENTRIES):
            source = _saved_source(path, contents, kind, said, given)
        elif kind := kind or implied:
            with damage_reported(path):
                source = bare_source(path, contents, kind, said, given)
        else:
            raise InputError(
                f"{path} is a bare array; say what it is with --problem {'|'.join(PROBLEMS)}."
            )
        yield counted_from_zero(source, given, count_from)


def read(
    path: PathLike,
    problem: str | type[Problem] | None = None,
    *,
    noise: Any = None,
    max_power: Any = None,
    key: str | None = None,
    columns: Columns | None = None,
    header: bool | None = None,
    values: str | None = None,
    shape: Shape | None = None,
    axes: Axes | None = None,
    antennas: str | None = None,
    count_from: int | None = None,
    **keywords: Any,
) -> Problem:
    """Read a saved problem, or channels from a NumPy, MATLAB, HDF5, text or Excel file.

    A file that may mean two things is refused, with the argument that decides.

    Args:
        problem: What a bare array is: a class, or its name on the command line.
        noise: Watts, or text with a unit such as "-102dBm"; a list has one value a receiver.
            Like every keyword, it overrides a saved problem's, and "@NAME" takes it from an array
            or from a table's columns in the same file.
        max_power: The budget, written like `noise`.
        key: The array's or the sheet's name, where the file holds several.
        columns: A table's gains: names, a pattern ("sc*") or positions from 0 ("0:9").
        header: Whether a table's first row of numbers names its columns.
        values: What real values are: "power" (the default), "amplitude", "db" or "loss-db".
        shape: One sample's shape, for flat rows.
        axes: The file's axes in order, such as "rx,tx,sample" or "sample,subcarrier,complex".
        antennas: How an axis `antenna` becomes one gain: "mean" (the default), "sum" or "first".
        count_from: Whether `serving` counts the stations from 0 or 1.
        keywords: The problem's other keywords.
    """
    keywords |= {"noise": noise, "max_power": max_power, "header": header, "count_from": count_from}
    said = Description(key, columns, values, shape, axes, antennas)
    with open_problem(path, problem, **vars(said), **keywords) as source:
        return source[:]
