"""The presets `multicell_cnn_b2_u4_n16` and `multicell_cnn_b2_u4_n32`."""

from functools import partial

from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import MultiCell

_TRIAL_POWERS = 40_000
"""Samples times powers a sample, which keeps SLSQP to seconds."""


def preset(stations: int = 2, users: int = 4, subcarriers: int = 16) -> Preset:
    """Return the convolutional network for cells of one size."""
    sizes = {"stations": stations, "users": users, "subcarriers": subcarriers}
    draw = scenario("cellular", **sizes)
    samples = max(10, _TRIAL_POWERS // (users * subcarriers))
    return Preset(
        name=f"multicell_cnn_b{stations}_u{users}_n{subcarriers}",
        summary=f"Power for {stations} cells with {users} users on {subcarriers} subcarriers",
        source="paper 1, V-D",
        model="MultiCellCNN",
        config=sizes | {"sort": True},
        problem=MultiCell,
        sizes=(users, stations, subcarriers),
        training=(
            "The paper's four convolutions. It leaves the head open: ours is one dense layer and "
            "an exponential. Departures: inputs are in dB; stations, users and subcarriers are "
            "sorted by their gains; and the loss is the rate after projection with a small cost "
            "for overspending, where equation 17 also forbids a station to save power. No labels; "
            "fresh `cellular` draws, where the paper has 1,000 samples."
        ),
        snr_range_db=(35, 50),
        phases=(Phase(12_000 if subcarriers <= 16 else 6_000, 4e-3, ((draw, 64),)),),
        trials=(Trial("cellular", draw, "slsqp", samples),),
    )


ENTRIES = tuple(partial(preset, subcarriers=count) for count in (16, 32))
