"""An exported file as an allocator."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.snr_range import warn_outside_range
from rrmzoo.exporting.formats import ExportError, backend, format_of_file
from rrmzoo.exporting.signature import Signature
from solvers.arrays import as_complex
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.atomic import PathLike
from solvers.support.memory import require_memory
from solvers.support.parallel import THREADS, spread

FORMAT_VERSION = 1
_PIECE_VALUES = 2**16
"""Gains, times the model's `copies`, that go through the file at once."""
_BYTES_A_VALUE = 100


def _cause(error: Exception) -> str:
    """Return the first line of an error, of whatever class its runtime has."""
    return str(error).strip().partition("\n")[0]


def _card_and_signature(path: Path, text: str | bytes | None) -> tuple[dict[str, Any], Signature]:
    if text is None:
        raise InputError(f"{path} has no card, so rrmzoo.export did not write it.")
    card = json.loads(text)
    if "link_step" in card:
        raise InputError(f"{path} is one link's step; export without --signature link.")
    if "format_version" not in card:
        raise InputError(
            f"{path} was written by rrmzoo 0.1.0, which did not record what it serves. It still "
            "runs in its own runtime; to use it here, export its model again."
        )
    if card["format_version"] != FORMAT_VERSION:
        raise InputError(f"{path} is in format {card['format_version']}; upgrade rrmzoo.")
    return card, Signature(**card["signature"])


class Exported:
    """A SavedModel, `.onnx` or `.tflite` file that `rrmzoo.export` wrote.

    The last two run without TensorFlow. Safe to call from several threads.

    Attributes:
        name: The file's name.
        card: The model's card, with the export's `fixed` values.
        signature: What the file takes and what it has fixed.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        self.name = self.path.name
        self._format = format_of_file(Path(path))
        module = backend(self._format)
        try:
            text, self._run = module.load(self.path)
            self.card, self.signature = _card_and_signature(Path(path), text)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{path} is no readable {self._format} export: {_cause(error)}"
            ) from error
        self._called = self._warned = False

    def __repr__(self) -> str:
        return f"Exported({str(self.path)!r})"

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self.path,)

    def check(self, problem: Problem) -> None:
        """Raise unless the file serves this problem, with the very limits that it has fixed."""
        self.signature.checked_fields(self.name, problem)

    def allocate(self, problem: Problem) -> NDArray:
        """Return the allocation, as the model's `allocate` does. A batch goes in pieces."""
        fields = self.signature.checked_fields(self.name, problem)
        # The look takes longer than one sample does, so single samples get it only once.
        if not self._warned and (len(problem) > 1 or not self._called):
            self._warned = warn_outside_range(self.name, self.card.get("snr_range_db"), problem)
        self._called = True
        return problem.as_given(self.powers(problem, fields))

    def powers(self, problem: Problem, fields: dict[str, Any] | None = None) -> NDArray:
        """Return the batched allocation, without asking whether the file serves the problem."""
        values = self.signature.copies * math.prod(problem.shape[1:])
        require_memory(_BYTES_A_VALUE * values * min(THREADS, len(problem)), self.name, "use solve")
        if len(problem) == 1 or values * len(problem) <= _PIECE_VALUES:
            return self._piece(problem, fields or problem.fields())
        power = np.empty(problem.power_shape, problem.dtype)

        def work(rows: slice) -> None:
            lead = min(self.signature.lookback, rows.start)
            piece = problem[rows.start - lead : rows.stop]
            power[rows] = self._piece(piece, piece.fields())[lead:]

        spread(work, problem.pieces(max(1, _PIECE_VALUES // values)), len(problem))
        return power

    def _piece(self, problem: Problem, fields: dict[str, Any]) -> NDArray:
        try:
            power = self._run(self.signature.feeds(fields, problem.shape))["power"]
        except Exception as error:
            raise ExportError(
                f"the {self._format} runtime fails on {problem!r}: {_cause(error)}"
            ) from error
        if not math.isfinite(power.sum()):
            raise FloatingPointError(f"{self.name} gave NaN powers: float32 cannot hold its input.")
        # The file saw the budgets in float32, which may have rounded them up.
        budgets = problem.FORM.budgets(np, fields)
        power = power / (budgets.astype(np.float32) + (budgets == 0)) * budgets
        return as_complex(power) if problem.FORM.COMPLEX else power
