"""Enrolling the talkers, fine-tuning in any rounds that are asked for, and separating."""

from collections.abc import Callable, Sequence

import jax
import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.neural.dataset import SpeakerData, speaker_data
from avworkbench.engine.methods.neural.enrolment import enrol
from avworkbench.engine.methods.neural.inference import separate
from avworkbench.engine.methods.neural.network import Separator
from avworkbench.engine.methods.neural.recording import AudioVisual
from avworkbench.engine.methods.neural.training import Checkpoint, fine_tune
from avworkbench.engine.methods.neural.weights import Weights, network_of, weights_of
from avworkbench.engine.methods.protocol import LEAST_SOLO_S, Adaptation
from avworkbench.progress import Progress

CURVE = "curve"
ROUNDS = "rounds"
"""Fine-tuned weights also hold their learning curve, and the step at which each round ended."""
SHORTEST_UTTERANCE_S = 0.2
MOST_TO_ENROL_S = 90.0
MOST_TO_TRAIN_S = 1200.0
STEPS_PER_SEPARATED_S = 0.25
"""Early results come this far apart, so that a long recording's do not crowd out the training."""


def adapt_and_separate(
    recording: AudioVisual,
    utterances: Callable[[int, float], Sequence[Utterance]],
    weights: Weights,
    steps: tuple[int, ...],
    on_checkpoint: Callable[[Weights, Adaptation], None] | None,
    progress: Progress,
) -> tuple[Weights, Adaptation]:
    """`weights` are the starting weights, or the result of the first rounds of `steps`.

    `utterances` gives about so many seconds of a talker's solo speech, if they have any.
    """

    def speakers(most_s: float) -> list[SpeakerData | None]:
        return [_speaker(utterances(talker, most_s)) for talker in range(len(recording.lips))]

    solo = speakers(MOST_TO_ENROL_S)
    can_train = all(each and each.frames >= LEAST_SOLO_S * LIP_FRAMES_PER_S for each in solo)
    done = tuple(weights[ROUNDS].tolist()) if ROUNDS in weights else ()
    curve = tuple((int(step), float(score)) for step, score in weights.get(CURVE, ()))
    checkpoint = Checkpoint(jax.device_put(network_of(weights)), curve)
    last: tuple[Separator, int, SlicedArray] | None = None

    def result(rounds: tuple[int, ...], is_final: bool, progress: Progress) -> Adaptation:
        nonlocal last
        network, step = checkpoint.network, max(rounds, default=0)
        is_due = is_final or not last or step - last[1] >= STEPS_PER_SEPARATED_S * recording.seconds
        if not last or (is_due and last[0] is not network):
            speech = [each.sound if each else None for each in solo]
            in_step, embeddings = enrol(recording, network, speech, progress.part(0, 0.2))
            last = network, step, separate(in_step, network, embeddings, progress.part(0.2, 1))
        curve = np.reshape(checkpoint.curve, (-1, 2))
        return Adaptation(last[2], rounds or (0,), curve, can_train)

    def stored(rounds: tuple[int, ...]) -> Weights:
        history = {ROUNDS: np.array(rounds), CURVE: np.array(checkpoint.curve)}
        return weights_of(checkpoint.network) | history if checkpoint.curve else weights

    remaining = steps[len(done) :] if can_train and any(steps) else ()
    share = 0.9 * bool(remaining)
    if remaining:
        training = progress.part(0, share, "Training the network")
        if on_checkpoint is not None:
            on_checkpoint(weights, result(done, False, training.part(0, 0)))
        material = [each for each in speakers(MOST_TO_TRAIN_S) if each]
        for index, last_step in enumerate(remaining):
            during = training.step(index, len(remaining))
            for checkpoint in fine_tune(material, checkpoint, last_step, during):  # noqa: B020
                if on_checkpoint is not None:
                    rounds = (*done, checkpoint.curve[-1][0])
                    on_checkpoint(stored(rounds), result(rounds, False, during.part(1, 1)))
            done = (*done, last_step)
    return stored(done), result(done, True, progress.part(share, 1, "Separating"))


def _speaker(utterances: Sequence[Utterance]) -> SpeakerData | None:
    usable = [u for u in utterances if u.duration_s >= SHORTEST_UTTERANCE_S and u.sound.any()]
    return speaker_data(usable) if usable else None
