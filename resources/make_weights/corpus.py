"""The training material in memory, and the plans for mixtures of it."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from avworkbench.engine.core.clock import MODEL_RATE
from avworkbench.engine.methods.neural.dataset import SpeakerData, in_frames, speech_level
from avworkbench.engine.methods.neural.dynamic_mixing import (
    FRAMES,
    Batch,
    Environment,
    MixPlan,
    render_batch,
)
from avworkbench.engine.methods.neural.lip_augmentation import log_uniform, pick
from avworkbench.engine.methods.neural.sound_augmentation import (
    filtered,
    random_equaliser,
    synthetic_noise,
)

HELD_OUT = (
    *("blanket-coffee-shop", "blanket-city", "music-kevin-macleod-vibe-ace"),
    *("speech-commands-doing-the-dishes", "binaural-meeting-1-1", "binaural-meeting-1-4"),
    *("binaural-meeting-0-2", "binaural-meeting-0-5", "binaural-stairway-1-1-45"),
    *("binaural-stairway-1-1-120", "binaural-stairway-1-2-60", "binaural-stairway-1-2-150"),
)
"""The noises and rooms of the test scenes."""
TALKER_COUNTS = {1: 0.2, 2: 0.63, 3: 0.13, 4: 0.04}
GRID_CLIP_FRAMES = 74
MADE_NOISES = 400
MADE_NOISE_SAMPLES = 1 << 17


def read_faces(data: Path) -> dict[str, SpeakerData]:
    def read(path: Path) -> SpeakerData:
        with np.load(path) as lips:
            motion, seen = lips["motion"].astype(np.float32), lips["seen"]
        return SpeakerData(_speech(path.with_suffix(".opus")), motion, seen)

    return {path.stem: read(path) for path in sorted(data.glob("faces/*.npz"))}


def read_voices(corpus: Path, data: Path, split: str) -> list[SpeakerData]:
    paths = sorted(corpus.glob(f"voices/{split}/*.opus"))
    with np.load(data / "predicted_lips.npz") as labels, ThreadPoolExecutor() as pool:
        sounds = pool.map(_speech, paths)
        motions = [labels[f"{split}/{path.stem}"].astype(np.float32) for path in paths]
        return [
            SpeakerData(sound, motion, np.ones(len(sound), bool), is_predicted=True)
            for sound, motion in zip(sounds, motions, strict=True)
        ]


def read_noises(corpus: Path) -> dict[str, np.ndarray]:
    paths = [path for path in sorted(corpus.glob("noise/*.opus")) if path.stem not in HELD_OUT]
    return {path.stem: read_channels(path)[0] for path in paths}


def read_responses(corpus: Path) -> list[np.ndarray]:
    """Each from just before its direct sound, for at most a second."""
    paths = [path for path in sorted(corpus.glob("rooms/*/*.flac")) if path.stem not in HELD_OUT]
    responses = []
    for taps in (channel for path in paths for channel in read_channels(path)):
        start = max(int(np.argmax(np.abs(taps) > 0.5 * np.abs(taps).max())) - 16, 0)
        responses.append(taps[start : start + MODEL_RATE] / np.abs(taps).max())
    return responses


class TrainingSet:
    def __init__(self, corpus: Path, data: Path, made_noises: int = MADE_NOISES) -> None:
        self._voices = read_voices(corpus, data, "train")
        self._long_voices = [each for each in self._voices if each.frames > 4 * FRAMES]
        self._held_out = read_voices(corpus, data, "test")
        faces = read_faces(data)
        self._faces = list(faces.values())
        self._grid = [
            replace(faces[f"grid-{n}"], start_step=GRID_CLIP_FRAMES) for n in ("s1", "s4")
        ]
        # Between every speaker alike and every second alike.
        self._voice_shares = _shares([each.frames**0.7 for each in self._voices])
        self._face_shares = _shares([each.frames**0.8 for each in self._faces])
        responses, recorded = read_responses(corpus), read_noises(corpus)

        def make_noises(seed: int) -> tuple[np.ndarray, np.ndarray]:
            rng = np.random.default_rng(seed)
            return synthetic_noise(MADE_NOISE_SAMPLES, rng), self._babble(responses, rng)

        with ThreadPoolExecutor() as pool:
            synthetic, babble = zip(*pool.map(make_noises, range(made_noises)), strict=True)
        music = [sound for name, sound in recorded.items() if name.startswith("music")]
        ambience = [sound for name, sound in recorded.items() if not name.startswith("music")]
        self._noises = {0.35: ambience, 0.2: music, 0.27: synthetic, 0.18: babble}
        with np.load(data / "residuals.npz") as residuals:
            self._environment = Environment(self._noise, list(residuals.values()), responses, _mp3)

    def batch(self, slots: int, rng: np.random.Generator) -> Batch:
        plans = []
        while slots:
            count = min(rng.choice(list(TALKER_COUNTS), p=list(TALKER_COUNTS.values())), slots)
            plans.append(self._plan(count, rng))
            slots -= count
        return render_batch(plans, self._environment, rng)

    def validation_batch(self, slots: int, enrolled: bool, rng: np.random.Generator) -> Batch:
        """Pairs of held-out voices, in half the variety that training has."""
        pairs = [rng.choice(len(self._held_out), 2, replace=False) for _ in range(slots // 2)]
        plans = [MixPlan([self._held_out[i] for i in pair], (), 0.5, enrolled) for pair in pairs]
        return render_batch(plans, self._environment, rng)

    def _plan(self, count: int, rng: np.random.Generator) -> MixPlan:
        def draw(real_share: float) -> SpeakerData:
            if rng.random() < real_share:
                return self._faces[rng.choice(len(self._faces), p=self._face_shares)]
            return self._voices[rng.choice(len(self._voices), p=self._voice_shares)]

        if count == 2 and rng.random() < 0.06:
            # Like sentences that start together, which leave few pauses to tell the voices apart.
            pair = [self._grid[0], self._grid[int(rng.random() < 0.3)]]
            return MixPlan(pair, (), variety=0.15, enrolled=0.9)
        if count == 2 and rng.random() < 0.05:
            # Real faces against each other, which is often one voice against itself.
            return MixPlan([draw(1.0), draw(1.0)], (), variety=0.3, enrolled=0.8)
        if count == 2 and rng.random() < 0.06:
            # One person at two speeds stands in for like voices at one microphone.
            return MixPlan([pick(self._long_voices, rng)] * 2)
        unseen = [draw(0.0)] if rng.random() < (0.4 if count == 1 else 0.05) else []
        faceless = count > 1 and not unseen and rng.random() < 0.12
        return MixPlan([draw(0.025) for _ in range(count)], unseen, faceless=int(faceless))

    def _noise(self, samples: int, rng: np.random.Generator) -> np.ndarray:
        kind = self._noises[rng.choice(list(self._noises), p=list(self._noises))]
        sound, speed = pick(kind, rng), log_uniform(0.7, 1.4, rng)
        start = rng.integers(len(sound))
        piece = sound.take(np.arange(start, start + int(samples * speed) + 64), mode="wrap")
        piece = soxr.resample(piece, speed, 1, "QQ")[:samples]
        piece = piece / (piece.std() + 1e-6)
        return piece + self._noise(samples, rng) * rng.random() if rng.random() < 0.3 else piece

    def _babble(self, responses: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
        voices = [
            self._voices[i] for i in rng.integers(len(self._voices), size=rng.integers(6, 25))
        ]
        crowd = sum(each.excerpt(200, 1, rng).sound * rng.uniform(0.4, 1) for each in voices)
        room = pick(responses, rng)
        return filtered(crowd, random_equaliser(rng), room).ravel()


def _mp3(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Through a lossy codec. The voices have already been through Opus, which is slower."""
    file, peak = io.BytesIO(), np.abs(sound).max() + 1e-6
    level = rng.uniform(0.5, 0.95)
    soundfile.write(file, sound / peak, MODEL_RATE, format="MP3", compression_level=level)
    file.seek(0)
    return soundfile.read(file, len(sound), dtype="float32")[0] * peak


def read_channels(path: Path) -> np.ndarray:
    sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return (sound if rate == MODEL_RATE else soxr.resample(sound, rate, MODEL_RATE)).T


def _speech(path: Path) -> np.ndarray:
    sound = in_frames(read_channels(path)[0])
    return sound / speech_level(sound)


def _shares(weights: list[float]) -> np.ndarray:
    return np.divide(weights, sum(weights))
