"""The preset `beam_net`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.antennas import complex_normal
from rrmzoo.channels.scenarios import generate
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers.problems import Beamforming, Problem

_FAMILIES_A_DRAW = 20
_SNR_DB = (-10, 35)


def _random_family(rng: np.random.Generator) -> dict[str, Any]:
    arrays: list[dict[str, Any]] = [
        {},
        {"antenna_correlation": rng.uniform(0, 0.95)},
        {"paths": int(rng.integers(2, 7))},
    ]
    loss = {"path_loss_db": rng.uniform(0, 40) * (rng.random() < 0.4)}
    return loss | arrays[rng.integers(len(arrays))]


def _made_alike(rng: np.random.Generator, channel: NDArray) -> NDArray:
    """Give some samples users of one strength, and some users that nearly share a channel."""
    samples, users, _ = channel.shape
    kind, strength = rng.random((samples, 1, 1)), np.linalg.norm(channel, axis=2, keepdims=True)
    groups = rng.integers(1, users, (samples, 1, 1), endpoint=True)
    shared = np.take_along_axis(channel, np.arange(users)[:, np.newaxis] % groups, axis=1)
    clustered = shared + channel * from_db(rng.uniform(-40, 0, kind.shape))
    levelled = channel / strength * strength.mean(axis=1, keepdims=True)
    return np.select([kind < 0.12, kind < 0.2], [clustered, levelled], channel)


def _mixture(users: int, antennas: int) -> Draw:
    """Return a draw over all families and SNRs, in part with uneven weights."""

    def draw(samples: int, seed: int) -> Problem:
        rng = np.random.default_rng(seed)
        size = {"samples": -(-samples // _FAMILIES_A_DRAW), "users": users, "antennas": antennas}
        parts = [
            generate("miso", seed=int(rng.integers(2**32, 2**62)), **size | _random_family(rng))
            for _ in range(_FAMILIES_A_DRAW)
        ]
        shape, kind = (samples, users), rng.random((samples, 1))
        weights = np.select(
            [kind < 0.1, kind < 0.25], [rng.random(shape), rng.lognormal(0, 1.2, shape)], 1.0
        )
        snr_db = rng.uniform(*_SNR_DB, (2, samples)).max(axis=0)
        channel = _made_alike(rng, np.concatenate([part.gain for part in parts])[:samples])
        return Beamforming(channel, noise=1.0, max_power=from_db(snr_db), weights=weights)

    return draw


def _line_of_sight(samples: int, seed: int) -> Problem:
    """Return 16 users on 16 antennas at 20 dB, each a plane wave 10 dB above its scattering."""
    rng = np.random.default_rng(seed)
    wave = np.exp(1j * np.pi * np.sin(rng.uniform(-1, 1, (samples, 16, 1))) * np.arange(16))
    channel = (np.sqrt(10) * wave + complex_normal(rng, wave.shape)) / np.sqrt(11)
    return Beamforming(channel, noise=0.01, max_power=1.0)


def _distributed(samples: int, seed: int) -> Problem:
    """Return 12 users among 16 antennas that are spread over a square, with path loss to each."""
    rng = np.random.default_rng(seed)
    offsets = rng.random((samples, 12, 1, 2)) - rng.random((samples, 1, 16, 2))
    amplitude = (0.02 + np.linalg.norm(offsets, axis=-1)) ** -1.75
    return Beamforming(amplitude * complex_normal(rng, amplitude.shape), noise=1.0, max_power=1.0)


def _real_valued(samples: int, seed: int) -> Problem:
    channel = np.random.default_rng(seed).normal(size=(samples, 8, 8))
    return Beamforming(channel, noise=0.01, max_power=1.0)


def _trials() -> tuple[Trial, ...]:
    sizes = {(4, 4): 2000, (8, 8): 1000, (16, 16): 300, (32, 32): 100, (16, 64): 100, (16, 8): 500}
    families: dict[str, dict[str, Any]] = {"Rayleigh": {}, "3 paths": {"paths": 3}}
    uneven = scenario(
        "miso", users=8, antennas=8, snr_db=30, path_loss_db=30, antenna_correlation=0.7
    )
    return (
        *(
            Trial(
                f"{name} {db} dB, U = {users}, M = {antennas}",
                scenario("miso", users=users, antennas=antennas, snr_db=db, **options),
                samples=samples,
            )
            for (users, antennas), samples in sizes.items()
            for name, options in families.items()
            for db in (10, 30)
        ),
        Trial("path loss and correlation, U = M = 8", uneven, samples=1000),
        Trial("line of sight, U = M = 16", _line_of_sight, samples=300, left_out=True),
        Trial("distributed antennas, U = 12, M = 16", _distributed, samples=300, left_out=True),
        Trial("real-valued, U = M = 8", _real_valued, samples=1000, left_out=True),
    )


def preset(rounds: int = 4, width: int = 24, switches: int = 8) -> Preset:
    """Return the network for beams."""
    batches = {
        (16, 8): 24,
        (4, 4): 48,
        (16, 16): 16,
        (8, 3): 32,
        (32, 28): 6,
        (8, 16): 24,
        (24, 8): 12,
    }
    return Preset(
        name="beam_net",
        summary="Beams for any numbers of users and antennas, with weights",
        source="ours",
        model="BeamNet",
        config={"rounds": rounds, "width": width, "switches": switches},
        problem=Beamforming,
        sizes=(None, None),
        training=(
            "Without labels, on the logarithm of the weighted sum rate. Fresh draws of 4 to 32 "
            "users on 3 to 28 antennas, at −10 to 35 dB: Rayleigh fading, antennas correlated by "
            "up to 0.95, or 2 to 6 paths. Two fifths have up to 40 dB of path loss, a quarter "
            "random weights, and a fifth users that are alike in strength or in channel."
        ),
        snr_range_db=(-20, 54),
        phases=(Phase(12_000, 4e-3, tuple((_mixture(*size), n) for size, n in batches.items())),),
        trials=_trials(),
    )


ENTRIES = (preset,)
