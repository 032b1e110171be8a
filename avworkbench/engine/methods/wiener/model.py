"""A speaker's model: from lips to an estimate of their filterbank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.wiener.augment import varied
from avworkbench.engine.methods.wiener.features import (
    CONTEXT_TERMS,
    FRAMES_PER_S,
    MelAnalysis,
    context_vectors,
    log_filterbank,
    paper_vectors,
)
from avworkbench.engine.methods.wiener.gmm import JointGmm, fit_joint_gmm
from avworkbench.engine.vision.lips import PAPER_DCT_TERMS, Lips
from avworkbench.errors import WorkbenchError
from avworkbench.progress import Progress

RECIPE = 1
"""Raise this when a change here makes stored models stale. They are then fitted afresh."""

PAPER_ANALYSIS = MelAnalysis(rate=8000, channels=23, frame_hops=2)
WIDEBAND_ANALYSIS = MelAnalysis(rate=16000, channels=56, frame_hops=4)
MIN_TRAINING_S = 2.0
MAX_COMPONENTS = 16
FRAMES_PER_COMPONENT = 400
TRAINING_FRAMES = 20_000
MOST_USES_OF_A_FRAME = 4
PROJECTED_TERMS = 16
RIDGE_FRAMES = 1500
"""The ridge is this over the frames of training: the less speech, the simpler the projection."""


@dataclass(frozen=True, eq=False)
class WienerModel:
    gmm: JointGmm
    projection: np.ndarray | None
    """From context vectors to the GMM's visual vectors. None in the paper's model."""

    @property
    def follows_paper(self) -> bool:
        return self.projection is None

    @property
    def analysis(self) -> MelAnalysis:
        return PAPER_ANALYSIS if self.follows_paper else WIDEBAND_ANALYSIS

    def arrays(self) -> dict[str, np.ndarray]:
        return vars(self.gmm) | ({} if self.projection is None else {"projection": self.projection})

    @staticmethod
    def from_arrays(arrays: dict[str, np.ndarray], paper: bool) -> "WienerModel":
        """The inverse of `arrays`. Raises `ValueError` or `KeyError` if they make no model."""
        gmm = JointGmm(arrays["weights"], arrays["means"], arrays["covariances"])
        model = WienerModel(gmm, None if paper else arrays["projection"])
        count = len(gmm.weights)
        size = model.analysis.channels + (PAPER_DCT_TERMS if paper else PROJECTED_TERMS)
        shapes = [(count,), (count, size), (count, size, size), (CONTEXT_TERMS, PROJECTED_TERMS)]
        fits = all(a.shape == b for a, b in zip(model.arrays().values(), shapes, strict=False))
        if not fits or gmm.weights.min() <= 0:
            raise ValueError("the arrays do not fit together")
        np.linalg.cholesky(gmm.covariances)
        return model

    def estimate(self, lips: Lips, times_s: np.ndarray) -> np.ndarray:
        """`(times, channels)` log mel power. An unseen talker gets their average spectrum."""
        if self.projection is None:
            visual = paper_vectors(lips, times_s)
        else:
            visual = context_vectors(lips, times_s) @ self.projection
        average = self.gmm.weights @ self.gmm.means[:, : self.analysis.channels]
        return np.where(lips.seen_at(times_s)[:, None], self.gmm.estimate_audio(visual), average)


def train_wiener(
    utterances: Sequence[Utterance], *, paper: bool, progress: Progress, reframed: bool = False
) -> WienerModel:
    """`reframed` says that another tracker boxed the utterances than will box the recording.

    The paper's raw DCT is upset by a fraction of a pixel, so it then learns from varied boxes too.
    """
    spectra = []
    for index, utterance in enumerate(utterances):
        progress(0.2 * index / len(utterances))
        spectra.append(log_filterbank(utterance, PAPER_ANALYSIS if paper else WIDEBAND_ANALYSIS))
    seen = [
        np.flatnonzero(utterance.lips.seen_at(np.arange(len(audio)) / FRAMES_PER_S))
        for utterance, audio in zip(utterances, spectra, strict=True)
    ]
    total = sum(map(len, seen))
    if total < MIN_TRAINING_S * FRAMES_PER_S:
        raise WorkbenchError(
            f"the clips show the talker for {total / FRAMES_PER_S:.1f} s; give at least "
            f"{MIN_TRAINING_S:g} s, and a minute or more for good results"
        )
    # Neighbouring frames are nearly alike, so a sample of them teaches as much as all.
    rounds = 1 if paper and not reframed else int(np.clip(4 * TRAINING_FRAMES // total, 2, 16))
    share = min(TRAINING_FRAMES / total, MOST_USES_OF_A_FRAME, rounds) / rounds
    random = np.random.default_rng(0)

    def examples() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for index, utterance in enumerate(utterances):
            progress(0.2 + 0.4 * index / len(utterances))
            for round_ in range(rounds):
                frames = seen[index][random.random(len(seen[index])) < share]
                if len(frames):
                    lips = varied(utterance.lips, random) if round_ else utterance.lips
                    describe = paper_vectors if paper else context_vectors
                    yield spectra[index][frames], describe(lips, frames / FRAMES_PER_S)

    audio, visual = map(np.concatenate, zip(*examples(), strict=True))
    components = int(np.clip(total // FRAMES_PER_COMPONENT, 1, MAX_COMPONENTS))
    if paper:
        return WienerModel(fit_joint_gmm(audio, visual, components), None)
    projection = _predictive_projection(visual, audio, RIDGE_FRAMES / total)
    progress(0.7)
    return WienerModel(fit_joint_gmm(audio, visual @ projection, components), projection)


def _predictive_projection(visual: np.ndarray, audio: np.ndarray, ridge: float) -> np.ndarray:
    """Reduced-rank ridge regression: the few directions of the lips that best predict the sound."""
    centred = visual - visual.mean(axis=0)
    scatter = (centred.T @ centred).astype(np.float64)
    penalty = (ridge * np.trace(scatter) / len(scatter) + 1e-6) * np.eye(len(scatter))
    cross = centred.T @ (audio - audio.mean(axis=0))
    regression = np.linalg.solve(scatter + penalty, cross)
    _, directions = np.linalg.eigh(cross.T @ regression)
    return (regression @ directions[:, -PROJECTED_TERMS:]).astype(np.float32)
