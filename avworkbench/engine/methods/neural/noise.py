"""Made-up noise to train against: hiss, rumble, clatter, hum and notes."""

import numpy as np

from avworkbench.engine.methods.neural.reel import RATE, Reel, unseen_reel

PIECE_SAMPLES = 1 << 16


def noise_reel(pieces: int, rng: np.random.Generator) -> Reel:
    sounds = [_notes(rng) if rng.random() < 0.25 else _hiss(rng) for _ in range(pieces)]
    return unseen_reel(np.concatenate([sound / sound.std() for sound in sounds]))


def _hiss(rng: np.random.Generator) -> np.ndarray:
    octaves = np.log2(np.fft.rfftfreq(PIECE_SAMPLES, 1 / RATE) + 60)
    bumps_db = np.interp(octaves, np.linspace(6, 13, 10), rng.normal(0, rng.uniform(0, 8), 10))
    shape = 10 ** ((bumps_db + rng.uniform(-7, 1) * octaves) / 20)
    hiss = np.fft.irfft(np.fft.rfft(rng.normal(size=PIECE_SAMPLES)) * shape)
    if rng.random() < 0.6:
        return hiss
    swells = np.exp(rng.normal(0, rng.uniform(0.3, 1.5), rng.integers(4, 200)))
    return hiss * np.interp(np.linspace(0, len(swells), PIECE_SAMPLES), range(len(swells)), swells)


def _notes(rng: np.random.Generator) -> np.ndarray:
    count = 2 ** rng.integers(5)
    times_s = np.arange(PIECE_SAMPLES // count) / RATE
    partials = np.arange(1, 9)[:, None]
    notes = [
        (rng.random((8, 1)) / partials * np.sin(2 * np.pi * hz * partials * times_s)).sum(axis=0)
        for hz in np.exp(rng.uniform(np.log(50), np.log(950), count))
    ]
    return np.ravel(notes * np.exp(-rng.uniform(0, count) * times_s))
