"""A problem from a bare array or a table, as the caller describes it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rrmzoo.files import alignment
from rrmzoo.files.arrangement import Arrangement, Axes, Names, Shape, axis_names
from rrmzoo.files.formats import Contents, find, name_in, only_candidate
from rrmzoo.files.keywords import builder, checked_keywords
from rrmzoo.files.source import Source
from rrmzoo.files.stored import Stored
from rrmzoo.files.tables.table import Columns, Table
from rrmzoo.files.values import ANTENNA_RULES, VALUES, check_unit
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.checks import numeric
from solvers.support.options import checked_choice


@dataclass(frozen=True)
class Description:
    """What the caller says of a bare array. `read` explains each entry."""

    key: str | None = None
    columns: Columns | None = None
    values: str | None = None
    shape: Shape | None = None
    axes: Axes | None = None
    antennas: str | None = None


def references(keywords: dict[str, Any]) -> dict[str, str]:
    """Return the keywords that are given as "@NAME", with their names."""
    return {k: v[1:] for k, v in keywords.items() if isinstance(v, str) and v.startswith("@")}


def referred(path: Path, contents: Contents, key: str) -> Stored:
    """Return the array or the sheet that "@key" stands for."""
    item = contents[name := find(path, contents, key)]
    if isinstance(item, Table):
        values = item.numbers(np.arange(item.shape[1]))
        return replace(Stored.of(values), table=True, label=item.label(0))
    return replace(item, label=name.rpartition("/")[2])


def in_memory(kind: type[Problem], keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords with the caller's own numbers as `Stored`, like those from the file."""
    return {
        name: Stored.of(numeric(name, value))
        if name in kind.FIELDS and not isinstance(value, Stored)
        else value
        for name, value in keywords.items()
    }


def _from_table(
    table: Table, kind: type[Problem], own: Names, said: Description, wanted: dict[str, str]
) -> tuple[Stored, Description, dict[str, Stored]]:
    """Return a table's gains, how they are arranged, and the keywords from its columns."""
    from rrmzoo.files.tables.layout import lay_out

    def axis(name: str) -> str | None:
        position = kind.FIELDS[name].axis if name in kind.FIELDS else None
        return own[position - 1] if position else None

    keywords = {name: (columns, axis(name)) for name, columns in wanted.items()}
    described = said.shape is not None or said.axes is not None
    layout = lay_out(table, own, said.columns, keywords, described)
    said = replace(said, shape=None, axes=layout.axes) if layout.axes else said
    return layout.gains, said, layout.keywords


def bare_source(
    path: Path, contents: Contents, kind: type[Problem], said: Description, given: dict[str, Any]
) -> Source:
    """Find the gains among `contents`, and line up their axes and the keywords."""
    values = said.values and checked_choice("values", str(said.values).lower(), VALUES)
    rule = checked_choice("antennas", said.antennas or "mean", ANTENNA_RULES)
    build, own, _ = builder(kind, given)
    wanted = references(given)
    keywords = checked_keywords(kind, given | dict.fromkeys(wanted))
    if said.key is None:
        dimensions = 1 + len(own) if said.axes is None else len(axis_names(said.axes, own))
        flat = said.shape is not None or said.columns is not None
        taken = [name_in(contents, name) for name in wanted.values()]
        key = only_candidate(path, contents, 2 if flat else dimensions, taken)
    else:
        key = find(path, contents, said.key)
    stored = contents[key]
    if isinstance(stored, Table) or said.columns is not None:
        table = stored if isinstance(stored, Table) else Table.of(stored)
        columns = {k: v for k, v in wanted.items() if v in table.names or not name_in(contents, v)}
        stored, said, found = _from_table(table, kind, own, said, columns)
        keywords |= found
    keywords |= {k: referred(path, contents, v) for k, v in wanted.items() if keywords[k] is None}
    keywords = in_memory(kind, keywords)
    if not math.prod(stored.shape):
        raise InputError(f"the array in {path} is empty: its shape is {stored.shape}.")
    fields = [(name, keywords[name], kind.FIELDS[name]) for name in keywords if name in kind.FIELDS]
    arrangement = Arrangement.of(
        stored, own, said.shape, said.axes, lambda s: all(alignment.fits(*f, s) for f in fields)
    )
    if said.antennas and not arrangement.antennas:
        raise InputError("the gains have no antenna axis to reduce; name it in --axes.")
    if not kind.FORM.COMPLEX:
        check_unit(stored.label or key.rpartition("/")[2], values)
    keywords |= {field[0]: alignment.aligned(*field, arrangement) for field in fields}
    return Source(path, kind, build, key, stored, arrangement, keywords, values, rule)
