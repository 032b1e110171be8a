"""Rajaram, Nefian and Huang's Figure 7 on GRID's test clips, and the two-microphone scene."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.engine.av.demixing import Demixing, MultichannelInput
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.kalman.methods import demix_abss, demix_avbss, demix_ica
from avworkbench.engine.vision.activity import Thresholds, lip_activity
from avworkbench.lab.grid import clips, join_utterances, read_utterances
from avworkbench.media.sound import read_sound
from avworkbench.progress import SILENT
from avworkbench.workflow.stages.tracking import find_mouths

MIXING = np.array([[1.0, 2.0], [2.0, 1.0]])
RATES = (16_000, 44_100)
SNRS_DB = (-10, -5, 0, 5, 10, 20, 30)
MIXTURES = 4
CLIPS_A_MIXTURE = 4

METHODS: dict[str, Callable[..., Demixing]] = {
    "ICA": partial(demix_ica, paper=False),
    "ABSS": partial(demix_abss, paper=False),
    "AVBSS": partial(demix_avbss, paper=False),
    "AVBSS, equation 7": partial(demix_avbss, paper=True),
    "ABSS online": partial(demix_abss, paper=False, online=True),
    "AVBSS online": partial(demix_avbss, paper=False, online=True),
}


def run(corpus: Path) -> str:
    """Markdown tables of SI-SDR in dB. Output n is always scored against talker n."""
    count = MIXTURES * CLIPS_A_MIXTURE
    talkers = [
        read_utterances(clips(corpus / "grid" / name / "test")[:count]) for name in ("s1", "s4")
    ]
    pairs = [[_passage(utterances, index) for utterances in talkers] for index in range(MIXTURES)]
    tables = []
    for rate in RATES:
        rows = {}
        for snr_db in SNRS_DB:
            cases = (paper_scene(pair, rate, snr_db, seed) for seed, pair in enumerate(pairs))
            rows[f"{snr_db} dB"] = np.mean([_scores(*case) for case in cases], axis=0)
        tables.append(_table(f"SNR at {rate / 1000:g} kHz", rows))
    return "\n\n".join([*tables, _table("scene", {"two-mics.mkv": _scores(*_recorded(corpus))})])


def paper_scene(
    utterances: Sequence[Utterance], rate: int, snr_db: float, seed: int
) -> tuple[MultichannelInput, np.ndarray]:
    """Two equally loud talkers under the paper's matrix and white noise, and the talkers alone."""
    sounds = [soxr.resample(utterance.sound, utterance.rate, rate) for utterance in utterances]
    length = min(map(len, sounds))
    sources = np.stack([0.02 * sound[:length] / sound.std() for sound in sounds], axis=1)
    clean = sources @ MIXING.T
    noise = np.random.default_rng(seed).normal(0, clean.std() * 10 ** (-snr_db / 20), clean.shape)
    activities = tuple(
        lip_activity(utterance.lips, length / rate, Thresholds()) for utterance in utterances
    )
    lips = tuple(utterance.lips for utterance in utterances)
    return MultichannelInput(
        (clean + noise).astype(np.float32), rate, activities, lips=lips
    ), sources


def _passage(utterances: Sequence[Utterance], index: int) -> Utterance:
    first = index * CLIPS_A_MIXTURE
    return join_utterances(
        [utterances[k % len(utterances)] for k in range(first, first + CLIPS_A_MIXTURE)]
    )


def _recorded(corpus: Path) -> tuple[MultichannelInput, np.ndarray]:
    video = corpus / "scenes" / "two-mics.mkv"
    mixture, rate = read_sound(video)
    faces = tuple(find_mouths(video))
    activities = tuple(lip_activity(lips, len(mixture) / rate, Thresholds()) for lips in faces)
    sources = [read_sound(video.with_suffix(f".speaker{k}.flac"))[0] for k in (1, 2)]
    return MultichannelInput(mixture, rate, activities, lips=faces), np.hstack(sources)


def _scores(inputs: MultichannelInput, sources: np.ndarray) -> np.ndarray:
    # Each talker's baseline is the microphone that favours them.
    outputs = [inputs.mixture[:][:, MIXING.argmax(axis=0)]]
    outputs += [method(inputs, progress=SILENT).sources[:] for method in METHODS.values()]
    return np.array([np.mean(list(map(si_sdr_db, output.T, sources.T))) for output in outputs])


def _table(heading: str, rows: dict[str, np.ndarray]) -> str:
    columns = [heading, "Microphones", *METHODS]
    lines = [columns, ["---"] * len(columns)]
    lines += [[name, *(f"{score:.1f}" for score in scores)] for name, scores in rows.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
