"""How the samples of a data set line up in time."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import NDArray

from solvers.errors import InputError

SAMPLE_SECONDS = 1e-3


@dataclass(frozen=True)
class Timeline:
    """Samples as independent trajectories, one after another; the last may be cut short.

    Attributes:
        steps: Samples in a trajectory, `SAMPLE_SECONDS` apart. With 1, all are independent.
    """

    samples: int
    steps: int = 1
    doppler_hz: float = 0.0

    @classmethod
    def of(cls, samples: int, trajectory: int | None, doppler_hz: float | None) -> Self:
        """Return independent samples without a Doppler shift, else one trajectory by default."""
        if doppler_hz is None:
            if trajectory not in (None, 1):
                raise InputError("a trajectory needs doppler_hz, which sets how fast it fades.")
            return cls(samples)
        return cls(samples, min(samples, trajectory or samples), doppler_hz)

    @property
    def trajectories(self) -> int:
        """How many trajectories there are."""
        return -(-self.samples // self.steps)

    def flatten(self, array: NDArray) -> NDArray:
        """Turn the shape (trajectories, steps, ...) into (samples, ...)."""
        return array.reshape(-1, *array.shape[2:])[: self.samples]

    def hold(self, array: NDArray) -> NDArray:
        """Repeat each trajectory's value, shape (trajectories, ...), for each of its samples."""
        return array.repeat(self.steps, axis=0)[: self.samples]
