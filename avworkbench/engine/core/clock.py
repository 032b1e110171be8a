"""The frame clock on which lips and sound are compared, whatever the video's own frame rate."""

import numpy as np

LIP_FRAMES_PER_S = 25
"""Lip frame `k` covers `k / LIP_FRAMES_PER_S` seconds up to the next."""
MODEL_RATE = 16_000
"""The sample rate of the learned models."""
LIP_FRAME_SAMPLES = MODEL_RATE // LIP_FRAMES_PER_S


def lip_frame_times_s(first: int, stop: int) -> np.ndarray:
    """The middle of each lip frame."""
    return (np.arange(first, stop) + 0.5) / LIP_FRAMES_PER_S
