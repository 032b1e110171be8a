"""Whose voice is this, and is it only one? Learned from the steps that the lips made clear.

Nobody labels overlaps or strangers, so their examples are made: overlaps by adding two solo
moments, and strangers by playing the known voices too fast or too slowly.
"""

import numpy as np
import scipy.fft
import soxr
from scipy.ndimage import uniform_filter1d

from avworkbench.engine.audio.mel import Filterbank
from avworkbench.engine.av.active_speaker.held_out import FOLDS, fold_of, predict_held_out
from avworkbench.engine.av.active_speaker.vad import RATE, STFT, Heard
from avworkbench.engine.core.sliced import read_windows, spans

FEWEST_STEPS = 75
MOST_STEPS = 1200
DOUBT_STEPS = 100
"""Scores learned from only this many steps count half."""
STRANGER_SPEEDS = (0.8, 1.25)
LEVEL_SPREAD_DB = 4.0
HIDDEN_UNITS = 128
PENALTY = 30.0

# The top of the band is left out, since slowing a voice down empties it.
ENVELOPE = Filterbank(channels=24, top_hz=3100.0)
CEPSTRAL_TERMS = 20
FLUX = Filterbank(channels=6, top_hz=3100.0)
HARMONIC_BANDS_HZ = ((0, 700), (500, 1500), (1200, 3000))
PITCH_LAGS = slice(20, 132)
"""400 Hz down to 60 Hz."""
BLOCK_STEPS = 512


class Voices:
    def __init__(self, heard: Heard) -> None:
        self._steps = np.flatnonzero(heard.speech)
        self._speeds = (1.0, *STRANGER_SPEEDS)
        self._sounds = [soxr.resample(heard.sound, RATE * speed, RATE) for speed in self._speeds]
        blocks = spans(len(self._steps), BLOCK_STEPS)
        self._features = np.vstack([describe(self._windows(np.arange(*b), 0)) for b in blocks])

    def scores(self, alone: np.ndarray) -> np.ndarray:
        """`(speech steps, talkers + 2)`, near 1 for the right one of: each talker, a stranger, two.

        `alone` is `(speech steps, talkers + 1)` bool: who is known to speak alone, a stranger last.
        """
        random = np.random.default_rng(0)
        stranger, overlap = alone.shape[1] - 1, alone.shape[1]
        known = np.flatnonzero(alone.sum(axis=0) >= FEWEST_STEPS)
        if not len(known):
            return np.zeros((len(alone), overlap + 1))
        chosen = [random.permutation(np.flatnonzero(alone[:, who]))[:MOST_STEPS] for who in known]
        real, voices = np.concatenate(chosen), np.repeat(known, list(map(len, chosen)))
        folds = fold_of(self._steps)
        examples = [(self._features[real], voices, folds[real])]
        for fold in range(FOLDS):
            inside = folds[real] == fold
            if inside.any():
                made = self._made_up(real[inside], voices[inside], random)
                for features, label in zip(made, (stranger, overlap), strict=True):
                    each = np.ones(len(features), int)
                    examples.append((features, label * each, fold * each))
        features, labels, example_folds = map(np.concatenate, zip(*examples, strict=True))

        counts = np.bincount(labels, minlength=overlap + 1)
        centre, spread = features.mean(axis=0), np.sqrt(features.var(axis=0).sum()) + 1e-3
        turn = random.standard_normal((len(centre), HIDDEN_UNITS), np.float32) / spread
        bias = random.standard_normal(HIDDEN_UNITS, np.float32) / 2

        def expanded(features: np.ndarray) -> np.ndarray:
            hidden = np.maximum((features - centre) @ turn + bias, 0)
            return np.hstack([features - centre, hidden, np.full_like(hidden[:, :1], 10)])

        scores = predict_held_out(
            expanded(features),
            np.eye(overlap + 1)[labels],
            counts[counts > 0].mean() / counts[labels],
            example_folds,
            PENALTY,
            expanded(self._features),
            folds,
        )
        # A talker who has not been heard alone yet may sound like a stranger, or like anyone.
        unheard = np.maximum(scores[:, stranger], scores[:, known].mean(axis=1))
        scores[:, counts == 0] = unheard[:, None]
        return scores * len(real) / (len(real) + DOUBT_STEPS)

    def _made_up(
        self, real: np.ndarray, voices: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features of strangers and of overlaps, made from these speech steps."""
        count = min(len(real), MOST_STEPS // FOLDS)
        chance = 1 / np.bincount(voices)[voices]

        def draw(count: int, version: int) -> np.ndarray:
            drawn = random.choice(real, count, p=chance / chance.sum())
            return random.permutation(self._windows(np.sort(drawn), version))

        strangers = np.vstack([draw(count // 2 + 1, version) for version in (1, 2)])
        others = np.vstack([draw(2 * count, 0), random.permutation(strangers)[: count // 2]])
        ratio = 10 ** (random.normal(0, LEVEL_SPREAD_DB, (len(others), 1)) / 20)
        # At the parts' own power, or the doubled background noise would give the sum away.
        overlaps = (draw(len(others), 0) + ratio * others) / np.hypot(1, ratio)
        return describe(strangers), describe(overlaps.astype(np.float32))

    def _windows(self, chosen: np.ndarray, version: int) -> np.ndarray:
        centres = np.rint(self._steps[chosen] * STFT.hop / self._speeds[version]).astype(int)
        return read_windows(self._sounds[version], centres - STFT.size // 2, STFT.size)


def describe(windows: np.ndarray) -> np.ndarray:
    """Timbre, pitch, clarity of the harmonics and change within each window, scaled alike."""
    hz = STFT.frequencies_hz(RATE)
    magnitudes = np.abs(scipy.fft.rfft(windows * STFT.window))
    envelope = np.log(magnitudes**2 @ ENVELOPE.weights(hz) + 1e-4)
    cepstrum = scipy.fft.dct(envelope, norm="ortho")[:, :CEPSTRAL_TERMS]
    parts = [cepstrum * np.arange(2, CEPSTRAL_TERMS + 2) ** 0.7 / 12]

    ripple = magnitudes / (uniform_filter1d(magnitudes, 41, axis=1) + 1e-6)
    periodic = []
    for low_hz, high_hz in HARMONIC_BANDS_HZ:
        correlation = scipy.fft.irfft(ripple * ((hz > low_hz) & (hz < high_hz)))
        periodic.append(correlation[:, PITCH_LAGS] / (correlation[:, :1] + 1e-6))
        parts += [10 * periodic[-1].max(axis=1), 30 * periodic[-1].std(axis=1)]
    pitches = np.maximum(periodic[0] + periodic[1], 0)
    parts.append(3 * np.maximum.reduce([pitches[:, lag::4] for lag in range(4)]))

    halves = scipy.fft.rfft(windows.reshape(len(windows), 2, -1) * STFT.window[::2])
    levels = np.log(np.abs(halves) ** 2 @ FLUX.weights(hz[::2]) + 1e-4)
    parts.append(np.abs(levels[:, 1] - levels[:, 0]))
    return np.column_stack(parts).astype(np.float32)
