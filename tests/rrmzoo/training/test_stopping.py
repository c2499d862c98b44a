"""Paper 1's stopping rule."""

from types import SimpleNamespace

import pytest

import solvers
from rrmzoo.training.stopping import Convergence


def stops_after(rule, logs):
    model = SimpleNamespace(stop_training=False)
    rule.set_model(model)
    rule.on_train_begin()
    for epoch, log in enumerate(logs):
        rule.on_epoch_end(epoch, log)
        if model.stop_training:
            break
    return rule.stopped_epoch


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([5, 4, 4.05, 4, 4], 4),
        ([5, 5, 9, 9, 9, 9], 5),
        ([5, 4, 3, 2, 1], None),
        ([1, 2, 3, 4, 5], None),
    ],
    ids=["settles", "a rise starts the count again", "falls", "rises"],
)
def test_stops_once_the_change_stays_small(losses, expected):
    rule = Convergence(min_change=0.1, patience=2)
    for _ in range(2):
        assert stops_after(rule, [{"loss": loss} for loss in losses]) == expected


def test_watches_validation_where_there_is_any():
    logs = [{"loss": 1.0, "val_loss": loss} for loss in (3, 2, 1, 1, 1)]
    assert stops_after(Convergence(patience=1), logs) == 4


def test_a_value_that_is_not_logged_is_named():
    with pytest.raises(solvers.InputError, match="fit logs no outage"):
        stops_after(Convergence(monitor="outage"), [{"loss": 1.0}])
