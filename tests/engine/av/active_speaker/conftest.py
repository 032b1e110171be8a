"""Drawn mouths and buzzing voices, whose turns are known exactly."""

from types import SimpleNamespace

import numpy as np
import pytest

from avworkbench.engine.vision.activity import Thresholds, lip_activity
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lips import CROP_PIXELS, PAPER_DCT_TERMS, Lips


def syllables(turns, times_s, seed):
    random = np.random.default_rng(seed)
    knots_s = np.cumsum(random.uniform(0.08, 0.2, 5000))
    heights = np.where(np.arange(5000) % 2, random.uniform(0.5, 1, 5000), 0.15)
    inside = sum(
        (np.interp(times_s, [a, a + 0.05, b - 0.05, b], [0, 1, 1, 0]) for a, b in turns), 0
    )
    return np.interp(times_s, knots_s, heights) * inside


def voice(turns, pitch_hz, times_s, seed):
    rate = 1 / times_s[1]
    phase = 2 * np.pi * np.cumsum(pitch_hz * (1 + 0.06 * np.sin(5 * times_s + seed))) / rate
    phase = (phase % (2 * np.pi)).astype(np.float32)
    buzz = sum(np.sin(k * phase) / k for k in range(1, int(3000 / pitch_hz)))
    return 0.1 * buzz * syllables(turns, times_s, seed)


def drawn_lips(times_s, opening, shift=(0, 0), light=1.0):
    y, x = np.mgrid[:CROP_PIXELS, :CROP_PIXELS].astype(np.float32) - CROP_PIXELS / 2
    x, y = (at - np.float32(by).reshape(-1, 1, 1) for at, by in zip((x, y), shift, strict=True))
    height = np.float32(1.5 + 6 * opening)[:, None, None]
    nostrils = np.exp(-((np.abs(x) - 6) ** 2 + (y + 15) ** 2) / 14)
    face = 170 - 120 * np.exp(-((x / 12) ** 2) - (y / height) ** 2) - 90 * nostrils
    crops = (face * np.float32(light).reshape(-1, 1, 1)).round().astype(np.uint8)
    count = len(times_s)
    boxes, dct = np.ones((count, 4), np.float32), np.zeros((count, PAPER_DCT_TERMS), np.float32)
    return Lips(
        times_s,
        boxes,
        np.ones(count, np.float32),
        np.zeros(count, bool),
        crops,
        dct,
        np.zeros((count, FEATURES), np.float32),
    )


def conversation(
    turns, duration_s, *, pitches_hz=(110, 210, 155), mouthing=None, rate=8000, fps=25
):
    """Every head sways. `mouthing` has each talker's spans of moving their lips with no sound."""
    times_s, frames_s = np.arange(int(duration_s * rate)) / rate, np.arange(0, duration_s, 1 / fps)
    sources = np.stack([voice(own, pitches_hz[n], times_s, n) for n, own in enumerate(turns)], 1)
    noise = np.random.default_rng(0).normal(0, 3e-4, (len(times_s), 1))
    lips = [
        drawn_lips(
            frames_s,
            syllables(own, frames_s, n) + syllables(mouthing[n] if mouthing else [], frames_s, 9),
            (np.sin(3 * frames_s + n), 1.5 * np.sin(7 * frames_s + n)),
        )
        for n, own in enumerate(turns)
    ]
    return SimpleNamespace(
        mixture=(sources.sum(axis=1, keepdims=True) + noise).astype(np.float32),
        rate=rate,
        lips=lips,
        activities=[lip_activity(each, duration_s, Thresholds()) for each in lips],
    )


@pytest.fixture(scope="session")
def converse():
    return conversation


@pytest.fixture(scope="session")
def draw_lips():
    return drawn_lips
