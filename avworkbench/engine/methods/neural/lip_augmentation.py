"""Lip motion as real video gives it: personal, noisy, out of step, and sometimes missing."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import gaussian_filter1d

from avworkbench.engine.methods.neural.dataset import SpeakerData, interpolated
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lip_motion import LARGEST, LipMotion

T = TypeVar("T")

RESIDUAL_GAINS = (0.45, 1.55)
"""With these, a simulated opening correlates with its prediction at about 0.8 down to 0.4."""
MOST_OFFSET_FRAMES = 5.5


def augmented_lips(
    speech: SpeakerData,
    speaking: np.ndarray,
    residuals: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> LipMotion:
    """The speech's lips in the frames where it is `speaking`, and a listener's in the others.

    `residuals` are real people's lip motion, less what their sound predicts.
    """
    frames, motion = speech.frames, speech.motion
    if speech.is_predicted:
        residual = pick(residuals, rng)
        unexplained = (
            0.85 * _surrogate(residual, frames, rng)
            # The landmarks' jitter moves the features together, and is new in every frame.
            + rng.uniform(0, 0.6) * residual[rng.integers(len(residual), size=frames)]
            # Noise that is just like the prediction leaves no direction in which it shows clearly.
            + rng.uniform(0.2, 0.5) * _surrogate(motion, frames, rng)
        )
        gain = log_uniform(*RESIDUAL_GAINS, rng)
        motion = motion + gain * unexplained * _swell(frames, 0.35, rng)
        motion = _personal(motion, rng.uniform(0, 0.45), rng)
        motion *= np.exp(rng.normal(0.2, 0.4)) / np.sqrt(0.25 + 0.7 * gain**2)
    else:
        motion = _personal(motion, rng.uniform(0, 0.15), rng) * np.exp(rng.normal(0.1, 0.25))
    size = np.sqrt(np.mean(motion**2)) + 0.05

    if not speaking.all():
        # The mouth gets ready before the first sound, and closes after the last.
        moving = gaussian_filter1d(speaking.astype(np.float32), rng.uniform(1, 4), mode="nearest")
        moving = np.minimum(2 * moving, 1)[:, None]
        listener = _surrogate(pick(residuals, rng), frames, rng)
        listener = gaussian_filter1d(listener, rng.uniform(0.3, 2.5), axis=0)
        listener *= size / (listener.std() + 1e-6) * log_uniform(0.03, 0.7, rng)
        motion = motion * moving + listener * _swell(frames, 0.7, rng) * (1 - moving)

    jitter = rng.normal(size=motion.shape) * np.exp(rng.normal(0, 0.4, FEATURES))
    motion = motion + jitter * size * log_uniform(0.01, 0.2 if speech.is_predicted else 0.1, rng)
    if rng.random() < 0.1:
        # A hand, a microphone or a turn of the head upsets the landmarks for a while.
        upset = random_span(frames, 2, 30, rng)
        motion[upset] = _surrogate(motion, frames, rng)[upset] * rng.uniform(0.3, 2.5)
    if rng.random() < 0.15:
        motion = gaussian_filter1d(motion, rng.uniform(0.4, 1.0), axis=0)

    is_far = rng.random() < 0.3
    offset = rng.uniform(-1, 1) * MOST_OFFSET_FRAMES if is_far else rng.normal(0, 0.6)
    places = np.arange(frames) + offset
    if speech.is_predicted:
        places += _wander(frames, 10, rng) * rng.uniform(0, 0.5)
    seen = speech.seen[np.rint(places).astype(int).clip(0, frames - 1)]
    return LipMotion(interpolated(motion, places).clip(-LARGEST, LARGEST), seen)


def random_span(frames: int, shortest: int, longest: int, rng: np.random.Generator) -> slice:
    length = rng.integers(shortest, longest + 1)
    start = rng.integers(-length // 2, frames - length // 2)
    return slice(max(start, 0), start + length)


def pick(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _personal(motion: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Another face's features are another linear function of the same articulation."""
    blend = np.eye(FEATURES) + rng.normal(0, spread / FEATURES**0.5, (FEATURES, FEATURES))
    return motion @ blend * np.exp(rng.normal(0, 0.5 * spread, FEATURES))


def _surrogate(series: np.ndarray, frames: int, rng: np.random.Generator) -> np.ndarray:
    """Fresh noise with the cross-spectra of a part of the series, by phase randomisation."""
    spectrum = rfft(series[(rng.integers(len(series)) + np.arange(frames)) % len(series)], axis=0)
    return irfft(spectrum * np.exp(2j * np.pi * rng.random((len(spectrum), 1))), frames, axis=0)


def _wander(frames: int, period: int, rng: np.random.Generator) -> np.ndarray:
    knots = rng.normal(size=frames // period + 3)
    return np.interp(np.arange(frames) / period + rng.random(), np.arange(len(knots)), knots)


def _swell(frames: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    return np.exp(spread * _wander(frames, 12, rng) - spread**2 / 2)[:, None]
