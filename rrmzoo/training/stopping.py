"""Paper 1's rule for when to stop training (section IV-B1 b)."""

import math

import keras

from solvers.errors import InputError


class Convergence(keras.callbacks.Callback):
    """Stops `fit` once the loss has changed by at most ϖ in each of Ê epochs in a row.

    Unlike `EarlyStopping`, it goes on after a large rise. The paper's last resort, E_tot, is
    `fit`'s `epochs`. It gives no values for the three.

    Args:
        min_change: ϖ, in the unit of the monitored value.
        patience: Ê.
        monitor: The logged value to watch. Without it, `val_loss` if there is one, else `loss`.

    Attributes:
        stopped_epoch: How many epochs had run when it stopped training, or None.
    """

    def __init__(
        self, min_change: float = 1e-6, patience: int = 5, monitor: str | None = None
    ) -> None:
        super().__init__()
        if not (min_change >= 0 and patience >= 1):
            raise InputError(
                f"min_change must be at least 0 and patience at least 1, not {min_change} "
                f"and {patience}."
            )
        self.min_change, self.patience, self.monitor = min_change, patience, monitor
        self.on_train_begin()

    def on_train_begin(self, logs: dict[str, float] | None = None) -> None:
        self.stopped_epoch: int | None = None
        self._last, self._calm_epochs = math.nan, 0

    def on_epoch_end(self, epoch: int, logs: dict[str, float] | None = None) -> None:
        logs = logs or {}
        name = self.monitor or ("val_loss" if "val_loss" in logs else "loss")
        if name not in logs:
            raise InputError(f"fit logs no {name}; monitor one of {', '.join(logs)}.")
        calm = abs(logs[name] - self._last) <= self.min_change
        self._last, self._calm_epochs = logs[name], self._calm_epochs + 1 if calm else 0
        if self._calm_epochs >= self.patience:
            self.model.stop_training, self.stopped_epoch = True, epoch + 1
