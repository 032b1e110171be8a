"""Clips of one talker as material for experiments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soxr

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.vision.lips import Lips
from avworkbench.workflow.stages.clips import list_clips, read_utterances

__all__ = ["clips", "join_utterances", "read_utterances"]


def clips(folder: Path) -> list[Path]:
    return list_clips([folder])


def join_utterances(utterances: Sequence[Utterance]) -> Utterance:
    """The utterances one after another, at the first one's rate."""
    rate = utterances[0].rate
    sounds = [soxr.resample(utterance.sound, utterance.rate, rate) for utterance in utterances]
    starts_s = np.cumsum([0, *map(len, sounds[:-1])]) / rate
    # Frames that outlast their utterance's sound would run into the next utterance.
    kept = [utterance.lips.times_s < utterance.duration_s for utterance in utterances]

    def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([part[keep] for part, keep in zip(parts, kept, strict=True)])

    every = [utterance.lips for utterance in utterances]
    lips = Lips(
        times_s=joined([each.times_s + at for each, at in zip(every, starts_s, strict=True)]),
        boxes=joined([each.boxes for each in every]),
        confidence=joined([each.confidence for each in every]),
        cuts=joined([np.r_[True, each.cuts[1:]] for each in every]),
        crops=joined([each.crops[:] for each in every]),
        dct=joined([each.dct[:] for each in every]),
        features=joined([each.features[:] for each in every]),
    )
    return Utterance(np.concatenate(sounds), rate, lips)
