"""Utterances and their mixture as the `SeparationInput` that every method takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import soxr

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.sliced import keep_in_memory, read_padded
from avworkbench.engine.methods.protocol import SeparationInput, Speaker
from avworkbench.engine.vision.activity import Activity, Thresholds, lip_activity
from avworkbench.engine.vision.lips import Lips
from avworkbench.errors import WorkbenchError
from avworkbench.workflow.stages.network import NetworkStage

NAMES = ("the target", "the other talker")


def at_rate(utterance: Utterance, rate: int) -> Utterance:
    return replace(utterance, sound=soxr.resample(utterance.sound, utterance.rate, rate), rate=rate)


def sounds_of(utterances: Sequence[Utterance], rate: int) -> np.ndarray:
    """`(samples, utterances)`, cut or padded to the first utterance's length."""
    sounds = [at_rate(utterance, rate).sound for utterance in utterances]
    fitted = [read_padded(sound, 0, len(sounds[0])) for sound in sounds]
    for utterance, sound in zip(utterances, fitted, strict=True):
        if not sound.any():
            raise WorkbenchError(
                f"{utterance.name}: is silent for as long as {utterances[0].name} lasts; "
                "trim its start"
            )
    return np.stack(fitted, axis=1)


def inputs_of(
    mixture: np.ndarray,
    rate: int,
    lips: Sequence[Lips],
    speakers: tuple[Speaker | None, ...] = (None, None),
    network: NetworkStage | None = None,
) -> SeparationInput:
    """No time counts as solo speech, so that a method is scored on its own work alone."""

    @cache
    def activities() -> tuple[Activity, ...]:
        return tuple(lip_activity(each, len(mixture) / rate, Thresholds()) for each in lips)

    return SeparationInput(
        microphones=mixture,
        dropped_channels=(),
        rate=rate,
        names=NAMES,
        lips=tuple(lips),
        speakers=speakers,
        activities=activities,
        solo=lambda progress: ((), ()),
        keep=keep_in_memory,
        network=(network or NetworkStage()).separate,
    )
