"""A run's folder: the points that are already measured, and the files made from them."""

import csv
import inspect
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import rrmzoo
from solvers.support.atomic import written_whole

T = TypeVar("T")
Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """An experiment's rows and, for a figure, what draws them given a path and a title."""

    rows: list[Row]
    draw: Callable[[list[Row], Path, str], None] | None = None


def _cell(value: object) -> object:
    return f"{value:.5g}" if isinstance(value, float) else value


@dataclass(frozen=True)
class Study:
    """Where results go, and at what size. A quick run shares no file with a full one."""

    folder: Path
    quick: bool

    def size(self, full: T, quick: T) -> T:
        """Return the one of the two that this run uses."""
        return quick if self.quick else full

    def _kept_at(self, make: Callable[..., Any], settings: Row, suffix: str) -> Path:
        bound = inspect.signature(make).bind(self, **settings)
        bound.apply_defaults()
        words = [f"{name}={value}" for name, value in list(bound.arguments.items())[1:]]
        folder = self.folder / "points" / self.size("full", "quick")
        folder.mkdir(parents=True, exist_ok=True)
        return folder / (",".join([make.__name__, *words]) + suffix)

    def point(self, measure: Callable[..., Row], **settings: Any) -> Row:
        """Return `measure(self, **settings)`, which runs only if no earlier run has kept it."""
        path = self._kept_at(measure, settings, ".json")
        if not path.exists():
            start = time.process_time()
            text = json.dumps(measure(self, **settings), default=lambda array: array.tolist())
            with written_whole(path) as draft:
                draft.write_text(text, encoding="utf-8")
            print(f"  measured {path.stem} in {time.process_time() - start:.0f} s", flush=True)
        return json.loads(path.read_text(encoding="utf-8"))

    def model(self, train: Callable[..., Any], **settings: Any) -> Any:
        """Return a copy of the model that `train(self, **settings)` gives, kept like a point."""
        path = self._kept_at(train, settings, ".keras")
        if not path.exists():
            train(self, **settings).save(path)
        return rrmzoo.load(path)

    def report(self, experiment: Callable[["Study"], Result]) -> None:
        """Run an experiment and write its files, titled by its docstring's first line."""
        title = str(experiment.__doc__).partition("\n")[0].rstrip(".")
        title += self.size("", " (quick run)")
        print(title, flush=True)
        result = experiment(self)
        name = experiment.__name__ + self.size("", ".quick")
        with (
            written_whole(self.folder / f"{name}.csv") as draft,
            draft.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.DictWriter(file, list(result.rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows({key: _cell(row[key]) for key in row} for row in result.rows)
        if result.draw:
            result.draw(result.rows, self.folder / f"{name}.png", title)
        print(f"  wrote {self.folder / name}.csv{' and .png' if result.draw else ''}", flush=True)
