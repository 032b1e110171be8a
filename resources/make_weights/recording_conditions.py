"""What a room, noise and a microphone do to a voice, for training the two small networks."""

from pathlib import Path

import numpy as np
import scipy.fft

from avworkbench.engine.core.clock import MODEL_RATE
from resources.make_weights.corpus import HELD_OUT, read_channels

RESPONSE_SAMPLES = MODEL_RATE // 2


class RecordingConditions:
    def __init__(self, corpus: Path, samples: int) -> None:
        self._noise = np.concatenate([x / x.std() for x in _read_all(corpus / "noise", "*.opus")])
        self._size = scipy.fft.next_fast_len(samples + RESPONSE_SAMPLES, real=True)
        self._rooms = [
            scipy.fft.rfft(taps[np.abs(taps).argmax() :][:RESPONSE_SAMPLES], self._size)
            for taps in _read_all(corpus / "rooms", "*/*.flac")
        ]

    def recorded(self, sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
        samples = len(sound)
        if random.random() < 0.3:
            room = self._rooms[random.integers(len(self._rooms))]
            wet = scipy.fft.irfft(scipy.fft.rfft(sound, self._size) * room)[:samples]
            sound = random.choice([0, 1, 2]) * sound + wet * sound.std() / (wet.std() + 1e-9)
        level = sound.std()
        if random.random() < 0.4:
            noise = self._noise[random.integers(len(self._noise) - samples) :][:samples]
            sound = sound + noise * level * 10 ** (-random.uniform(0, 25) / 20)
        if random.random() < 0.2:
            hiss = random.random(samples, np.float32) - 0.5
            sound = sound + hiss * level * 10 ** (random.uniform(-30, 12) / 20)
        if random.random() < 0.4:
            hz = np.fft.rfftfreq(samples, 1 / MODEL_RATE)
            colour = np.interp(hz, np.geomspace(60, 8000, 8), 10 ** (random.normal(0, 6, 8) / 20))
            colour *= (hz > random.choice([0, 100, 300])) & (hz < random.choice([3400, 4000, 8001]))
            sound = scipy.fft.irfft(scipy.fft.rfft(sound) * colour.astype(np.float32))
        return (sound * 10 ** random.uniform(-3, -0.5)).astype(np.float32)


def _read_all(folder: Path, pattern: str) -> list[np.ndarray]:
    return [
        read_channels(path)[0] for path in sorted(folder.glob(pattern)) if path.stem not in HELD_OUT
    ]
