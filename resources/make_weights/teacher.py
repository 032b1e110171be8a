"""Predicts lip motion from speech: a ridge regression on the encoder of OpenAI's Whisper.

Open video of talking faces is scarce and open speech is not, so this labels the speech.
"""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from avworkbench.engine.core.clock import LIP_FRAME_SAMPLES, MODEL_RATE
from avworkbench.engine.vision.lip_motion import detrended

MODEL = "openai/whisper-base"
LAYERS = 3
"""Deeper layers, and wav2vec 2.0, predict strangers' lips no better."""
CHUNK_FRAMES = 250
MARGIN_FRAMES = 12
RIDGE = 2.0
FOLDS = 5
RANK = 4
"""Sound explains about this many directions of a stranger's lip motion."""


class SpeechEncoder:
    def __init__(self) -> None:
        self._mel = WhisperFeatureExtractor()
        self._encoder = WhisperModel.from_pretrained(MODEL).encoder.eval().bfloat16()

    def __call__(self, sound: np.ndarray) -> np.ndarray:
        """`(lip frames, terms)`: each frame's encoding, beside those of its neighbours."""
        frames = sound[: len(sound) // LIP_FRAME_SAMPLES * LIP_FRAME_SAMPLES] * 0.05 / sound.std()
        frames = frames.reshape(-1, LIP_FRAME_SAMPLES)
        chunks = []
        for start in range(0, len(frames), CHUNK_FRAMES):
            lead = min(start, MARGIN_FRAMES)
            chunk = frames[start - lead : start + CHUNK_FRAMES + MARGIN_FRAMES]
            chunks.append(self._encode(chunk.ravel())[lead : lead + CHUNK_FRAMES])
        encoded = detrended(np.concatenate(chunks), np.ones(len(frames), bool))
        padded = np.pad(encoded, ((1, 1), (0, 0)), "edge")
        return np.hstack([padded[:-2], encoded, padded[2:]])

    @torch.no_grad()
    def _encode(self, sound: np.ndarray) -> np.ndarray:
        # The encoder's own forward pass insists on 30 s of sound, and runs every layer.
        mel = self._mel(sound, sampling_rate=MODEL_RATE, padding="longest", return_tensors="pt")
        encoder, gelu = self._encoder, torch.nn.functional.gelu
        x = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features.bfloat16())))).mT
        x = x + encoder.embed_positions.weight[: x.shape[1]]
        for layer in encoder.layers[:LAYERS]:
            x = layer(x, None)
        x = torch.nn.functional.layer_norm(x[0].float(), x.shape[-1:]).numpy()
        return x.reshape(-1, 2, x.shape[-1]).mean(axis=1)


def fit_teacher(
    encodings: Sequence[np.ndarray], motions: Sequence[np.ndarray]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The matrix from encodings to lip motion, and each person's residual. One item a person.

    Each person is also predicted by a regression that has not met them, as a stranger would be.
    Only the directions in which that succeeds are kept: in the others, simulated lips would tell
    the separator things about the sound that real ones do not.
    """
    people, unmet = range(len(encodings)), {}
    for fold in range(FOLDS):
        met = [person for person in people if person % FOLDS != fold]
        ridge = _ridge([encodings[i] for i in met], [motions[i] for i in met])
        unmet |= {person: encodings[person] @ ridge for person in people[fold::FOLDS]}
    predicted, real = np.concatenate([unmet[i] for i in people]), np.concatenate(motions)
    calibration = np.linalg.solve(_loaded(predicted.T @ predicted, 0.1), predicted.T @ real)
    directions = np.linalg.svd(predicted @ calibration, full_matrices=False).Vh[:RANK]
    calibration = calibration @ directions.T @ directions
    residuals = [(motions[i] - unmet[i] @ calibration).astype(np.float32) for i in people]
    return (_ridge(encodings, motions) @ calibration).astype(np.float32), residuals


def _ridge(encodings: Sequence[np.ndarray], motions: Sequence[np.ndarray]) -> np.ndarray:
    x, y = np.concatenate(encodings), np.concatenate(motions)
    return np.linalg.solve(_loaded(x.T @ x, RIDGE), x.T @ y)


def _loaded(gram: np.ndarray, share: float) -> np.ndarray:
    return gram + share * gram.diagonal().mean() * np.eye(len(gram))
