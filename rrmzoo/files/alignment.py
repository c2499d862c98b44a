"""Lining up a keyword's array with the gains: which values are a link's, and which a sample's."""

import math
from dataclasses import replace

import numpy as np

from rrmzoo.files.arrangement import Arrangement, Sizes
from rrmzoo.files.quantities import COMPARING, flag, is_power, unit_in, watts
from rrmzoo.files.stored import Stored
from solvers.errors import InputError
from solvers.problems.checks import Field, numeric


def _vector_shapes(name: str, length: int, field: Field, gains: Sizes) -> list[Sizes]:
    """Return what a vector may be: one value a link, shape (K,), or a sample, shape (S, 1)."""
    per_link = field.axis is not None and length in (gains[field.axis], field.shape(gains)[-1])
    per_sample = length == gains[0] and name not in COMPARING
    return [(length,)] * per_link + [(length, 1)] * per_sample


def fits(name: str, given: Stored, field: Field, gains: Sizes) -> bool:
    """Return whether a keyword's array can go with gains of this shape."""
    length = math.prod(given.shape)
    if length == 1 or field.like_gain:
        return True
    if length == max(given.shape):
        return bool(_vector_shapes(name, length, field, gains))
    return given.shape[0] == gains[0]


def aligned(name: str, given: Stored, field: Field, arrangement: Arrangement) -> Stored:
    """Return a keyword's array in watts, with any samples on its first axis."""
    gains, shape = arrangement.shape, given.shape
    if is_power(name, field) and (unit := unit_in(given.label)):
        raw = given.take
        given = replace(given, take=lambda *part: watts(numeric(name, raw(*part)) * 1.0, unit))
    if field.like_gain and math.prod(shape) == math.prod(arrangement.sizes.values()):
        return Stored(gains, lambda axis, rows: arrangement.take(given, rows))
    if field.like_gain or len(shape) != 2 or shape == (1, 1):
        return given
    rows_are_samples = arrangement.sample_axis == 0
    if 1 in shape and (given.matlab or not rows_are_samples):
        options = _vector_shapes(name, max(shape), field, gains)
        if len(options) > 1 and not (shape[0] == 1 and rows_are_samples):
            raise InputError(
                f"{name} holds {max(shape)} values, perhaps one a {field.per} and perhaps one a "
                f"sample; list the first as {flag(name)} 1.0,2.0,..., or save a row a sample."
            )
        return Stored.of(np.reshape(given.whole(), options[0] if options else -1))
    if arrangement.sample_axis and shape[1] == gains[0]:  # its samples run as the gains' do
        if shape[0] == gains[0]:
            raise InputError(
                f"{name} is square, so its samples may be its rows, or its columns as in the "
                "gains; save both with the samples first."
            )
        return Stored(shape[::-1], lambda axis, rows: given.take(1 - axis, rows).T)
    return given
