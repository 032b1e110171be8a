"""What microphones and rooms do to a sound, and synthetic noise. Sounds are at `MODEL_RATE`."""

from functools import cache

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from avworkbench.engine.core.clock import MODEL_RATE


def random_equaliser(rng: np.random.Generator, most_db: float = 5.0) -> np.ndarray:
    """Gains from 0 Hz to the Nyquist frequency: a tilt, bumps, and at times a band limit."""
    hz = np.linspace(0, MODEL_RATE / 2, 513)
    octaves, spread_db = np.log2(hz + 40) - 9, rng.uniform(0, most_db)
    gains_db = np.interp(octaves, np.linspace(-3.5, 4, 9), rng.normal(0, spread_db, 9))
    gains = 10 ** ((gains_db + rng.normal(0, 0.4 * spread_db) * octaves) / 20)
    if rng.random() < 0.08:
        gains /= np.sqrt(1 + (hz / rng.uniform(3000, 7500)) ** 40)
    if rng.random() < 0.1:
        gains /= np.sqrt(1 + (rng.uniform(80, 350) / (hz + 1)) ** 6)
    return gains.astype(np.float32)


def filtered(sound: np.ndarray, gains: np.ndarray, response: np.ndarray | None) -> np.ndarray:
    """Circular, so the reverberation at the start stands in for that of earlier speech."""
    spectrum = rfft(sound.ravel())
    spectrum *= np.repeat(gains, len(spectrum) // (len(gains) - 1))[: len(spectrum)]
    if response is not None:
        spectrum *= rfft(response, sound.size)
    return irfft(spectrum).reshape(sound.shape)


def with_tail_gain(response: np.ndarray, gain: float) -> np.ndarray:
    """The same room from nearer or further away. The direct sound is in the first 4 ms."""
    direct = MODEL_RATE // 250
    return np.concatenate([response[:direct], np.float32(gain) * response[direct:]])


def synthetic_noise(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Hiss or rumble, clatter, or music of chords and drums, at a power of one."""
    kinds = [(_hiss,), (_hiss, _strikes), (_notes, _notes, _strikes), (_notes, _notes, _notes)]
    parts = [make(samples, rng) for make in kinds[rng.integers(len(kinds))]]
    noise = np.sum([part / part.std() * 10 ** rng.uniform(-0.7, 0) for part in parts], axis=0)
    return (noise / noise.std()).astype(np.float32)


@cache
def _octaves(samples: int) -> np.ndarray:
    return np.log2(rfftfreq(samples, 1 / MODEL_RATE) + 40)


def _hiss(samples: int, rng: np.random.Generator) -> np.ndarray:
    octaves = _octaves(samples)
    bumps_db = np.interp(octaves, np.linspace(5, 13, 12), rng.normal(0, rng.uniform(0, 8), 12))
    shape = 10 ** ((bumps_db + rng.uniform(-7, 2) * octaves) / 20)
    hiss = irfft(rfft(rng.normal(size=samples)) * shape, samples)
    swells = np.exp(rng.normal(0, rng.choice([0, 0, 0.3, 1]), rng.integers(4, 100)))
    return hiss * np.interp(np.linspace(0, len(swells), samples), range(len(swells)), swells)


def _strikes(samples: int, rng: np.random.Generator) -> np.ndarray:
    times_s = np.arange(MODEL_RATE // 2) / MODEL_RATE

    def strike() -> np.ndarray:
        hz = np.exp(rng.uniform(np.log(50), np.log(2500))) * rng.uniform(1, 3, (4, 1))
        ring = np.sin(2 * np.pi * hz * times_s).sum(axis=0) * np.exp(-rng.uniform(8, 60) * times_s)
        burst = _hiss(len(times_s), rng) * np.exp(-rng.uniform(15, 200) * times_s)
        return rng.random() * ring / ring.std() + rng.random() * burst / burst.std()

    kinds, sound = [strike() for _ in range(4)], np.zeros(samples + len(times_s))
    for start in rng.integers(0, samples, rng.integers(1, 8) * samples // MODEL_RATE + 1):
        sound[start : start + len(times_s)] += kinds[rng.integers(4)] * np.exp(rng.normal(0, 0.7))
    return sound[:samples]


def _notes(samples: int, rng: np.random.Generator) -> np.ndarray:
    beat, lowest_hz = rng.integers(2000, 12000), np.exp(rng.uniform(np.log(40), np.log(500)))
    times_s, partials = np.arange(3 * beat) / MODEL_RATE, np.arange(1, 11)[:, None]
    timbre = rng.random((10, 1)) / partials ** rng.uniform(0.5, 3)
    envelope = np.exp(-rng.uniform(0, 8) * times_s) * np.minimum(times_s * rng.uniform(10, 300), 1)
    envelope *= np.minimum(times_s[::-1] * 20, 1)
    sound = np.zeros(samples + len(times_s))
    for start in range(0, samples, beat):
        hz = lowest_hz * 2 ** (rng.integers(19) / 12) * partials
        tones = np.sin((2 * np.pi * hz * times_s).astype(np.float32))
        note = (timbre * (hz < MODEL_RATE / 2)).T @ tones
        sound[start : start + len(times_s)] += note[0] * envelope * rng.uniform(0.2, 1)
    return sound[:samples]
