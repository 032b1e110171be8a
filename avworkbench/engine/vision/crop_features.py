"""Lip features from a mouth crop alone, for where there are no landmarks.

A small convolutional network, fitted by `resources/make_weights/crop_features.py`. It also says
whether a crop shows a mouth at all.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np

from avworkbench.engine.core.sliced import spans
from avworkbench.engine.vision.lip_features import FEATURE_SCALES

INPUT_PIXELS = 24
CONVOLUTIONS = ("first", "second")
"""Each has a kernel of 4×4 and a stride of 2."""

_SCALES = np.array(list(FEATURE_SCALES.values()), np.float32)
_BLOCK_FRAMES = 512


class CropReading(NamedTuple):
    features: np.ndarray
    """`(frames, FEATURES)` float32."""
    mouth_logits: np.ndarray
    """`(frames,)`: positive where a mouth shows."""


def read_crops(weights: Mapping[str, np.ndarray], crops: np.ndarray) -> CropReading:
    blocks = (crops[start:stop] for start, stop in spans(len(crops), _BLOCK_FRAMES))
    outputs = np.concatenate([forward(weights, normalised(block)) for block in blocks])
    return CropReading(outputs[:, :-1] * _SCALES + weights["mean"], outputs[:, -1])


def normalised(crops: np.ndarray) -> np.ndarray:
    """The network's input: each crop at half size, with zero mean and about unit contrast."""
    tall = crops.reshape(-1, crops.shape[2])
    size = INPUT_PIXELS, INPUT_PIXELS * len(crops)
    small = cv2.resize(tall, size, interpolation=cv2.INTER_AREA).reshape(len(crops), -1)
    small = small - small.mean(axis=1, keepdims=True, dtype=np.float32)
    small /= small.std(axis=1, keepdims=True) + 1
    return small.reshape(-1, INPUT_PIXELS, INPUT_PIXELS, 1)


def forward(weights: Mapping[str, Any], inputs: Any, xp: Any = np) -> Any:
    """Each feature over its scale, and then the logit. `xp` is numpy, or JAX's for training."""

    def layer(name: str, values: Any) -> Any:
        product = values.reshape(-1, values.shape[-1]) @ weights[name] + weights[f"{name}_bias"]
        return product.reshape(*values.shape[:-1], -1)

    hidden = inputs
    for name in CONVOLUTIONS:
        hidden = xp.maximum(layer(name, _windows(hidden, xp)), 0)
    return layer("output", xp.maximum(layer("dense", hidden.reshape(len(hidden), -1)), 0))


def _windows(maps: Any, xp: Any) -> Any:
    """Every other 4×4 window, as channels: four neighbouring blocks of 2×2."""
    frames, half = len(maps), maps.shape[1] // 2
    even = maps[:, : 2 * half, : 2 * half].reshape(frames, half, 2, half, -1)
    blocks = even.swapaxes(2, 3).reshape(frames, half, half, -1)
    sides = slice(None, -1), slice(1, None)
    return xp.concatenate([blocks[:, rows, columns] for rows in sides for columns in sides], -1)
