"""Running the network: its weights, any fine-tuning, the talkers' enrolment, and the separation."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, zip_longest

import numpy as np

from avworkbench.engine.av.active_speaker.segments import Segment, merged
from avworkbench.engine.core.clock import LIP_FRAME_SAMPLES
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.neural.dataset import SpeakerData, levelled_frames, speaker_data
from avworkbench.engine.methods.neural.dynamic_mixing import ENROLMENT_FRAMES
from avworkbench.engine.methods.neural.enrolment import enrol, voice_order
from avworkbench.engine.methods.neural.inference import STRIDE_S
from avworkbench.engine.methods.neural.model import CURVE, Model, Weights
from avworkbench.engine.methods.neural.recording import AudioVisual
from avworkbench.engine.methods.protocol import LEAST_SOLO_S, Adaptation, SeparationInput
from avworkbench.progress import Progress
from avworkbench.resources import resource
from avworkbench.workflow.project.file import Learned
from avworkbench.workflow.stages.model_process import new_model
from avworkbench.workflow.stages.windows import WindowQueue
from avworkbench.workflow.storage.archive import array_members
from avworkbench.workflow.storage.cache import digest, recall, remember
from avworkbench.workflow.storage.memo import Memo
from avworkbench.workflow.storage.speaker import SpeakerModel

ROUNDS = "rounds"
"""Fine-tuned weights also hold the step at which each round ended."""
SHORTEST_UTTERANCE_S = 0.2
MOST_TO_ENROL_S = 90.0
MOST_MARKS = 9
MOST_TO_TRAIN_S = 1200.0
STEPS_PER_SEPARATED_S = 0.25
"""Early results come this far apart, so that a long recording's do not crowd out the training."""
STARTING_WEIGHTS = "neural/separator.npz"
OUTDATED = (
    "The network saved in this project comes from another release, so it is not used. The present "
    "network was adapted to the talkers again, with the project's settings."
)


def starting_weights() -> Weights:
    with np.load(resource(STARTING_WEIGHTS), allow_pickle=False) as stored:
        return dict(stored)


@cache
def _start_digest() -> str:
    return hashlib.sha256(resource(STARTING_WEIGHTS).read_bytes()).hexdigest()[:16]


class NetworkStage:
    def __init__(self, in_worker: bool = False) -> None:
        self.windows = WindowQueue()
        self._in_worker = in_worker
        self._adopted: Learned = {}
        self._weights: Memo[Weights] = Memo(8)

    def adopt(self, learned: Learned) -> None:
        """Use the weights that a project was saved with."""
        self._adopted = learned

    def to_keep(self, adaptation: Adaptation | None) -> Learned:
        """What a project should be saved with. Until there is a result, what it came with."""
        if adaptation is None:
            return self._adopted
        weights = self._weights.peek(adaptation.key)
        return {adaptation.key: weights} if weights else self._usable

    def separate(
        self,
        inputs: SeparationInput,
        steps: tuple[int, ...],
        on_early: Callable[[Adaptation], None] | None,
        progress: Progress,
    ) -> Adaptation:
        speakers, material = _material(inputs, progress.part(0, 0)) if any(steps) else ((), ())
        # A round that ends no later than the last one trains nothing.
        steps = tuple(sorted({*accumulate(steps, max)} - {0})) if material else ()
        key_of, voices = partial(_key, speakers), _voices(inputs)
        # Training goes on from the last round whose result is known.
        known = (self._recall(key_of(steps[:count])) for count in range(len(steps), 0, -1))
        weights = next(filter(None, known), None) or starting_weights()
        recording = _recording(inputs)
        notes = (OUTDATED,) * (len(self._usable) < len(self._adopted))

        def result(sources: SlicedArray, due: Sequence[int] = ()) -> Adaptation:
            rounds, curve = _rounds(weights) or (0,), np.reshape(weights.get(CURVE, ()), (-1, 2))
            unfinished = merged(Segment(at * STRIDE_S, (at + 1) * STRIDE_S) for at in due)
            is_training = _rounds(weights) != steps
            return Adaptation(
                sources, rounds, curve, is_training, key_of(rounds), notes, unfinished
            )

        def separated(model: Model, progress: Progress) -> SlicedArray:
            return self.windows.run(
                enrol(recording, model, voices, progress.part(0, 0.1)),
                inputs.microphones,
                key_of(_rounds(weights)) if _rounds(weights) else "",
                (lambda *early: on_early(result(*early))) if on_early else None,
                progress.part(0.1, 1),
            )

        with new_model(self._in_worker) as model:
            model.load(weights)
            if _rounds(weights) != steps:
                training = progress.part(0, 0.9, "Training the network")
                progress, heard_step = progress.part(0.9, 1), max(_rounds(weights), default=0)
                if on_early:
                    on_early(result(heard := separated(model, training.part(0, 0))))
                for weights in _fine_tune(model, material, weights, steps, training):  # noqa: B020
                    if rounds := _rounds(weights):
                        self._weights.put(key_of(rounds), weights)
                    if on_early and rounds != steps:
                        step = max(rounds, default=0)
                        if step - heard_step > STEPS_PER_SEPARATED_S * recording.seconds:
                            heard, heard_step = separated(model, training.part(1, 1)), step
                        on_early(result(heard))
            if steps and not recall(key_of(steps), lambda archive: True):
                remember(key_of(steps), None, array_members("weights", weights))
            return result(separated(model, progress))

    def voice_order(self, inputs: SeparationInput, progress: Progress) -> list[int]:
        """For each face, which of the speaker models has its voice."""
        voices = _voices(replace(inputs, marked=()))
        with self.starting_model() as model:
            return voice_order(_recording(inputs), model, voices, progress)

    @contextmanager
    def starting_model(self) -> Iterator[Model]:
        with new_model(self._in_worker) as model:
            model.load(starting_weights())
            yield model

    def warm_up(self, enrols: bool) -> None:
        """Starts the network, and compiles what any number of talkers would need."""
        with self.starting_model() as model:
            if enrols:
                model.embed(np.zeros((1, ENROLMENT_FRAMES * LIP_FRAME_SAMPLES), np.float32))

    @property
    def _usable(self) -> Learned:
        return {key: each for key, each in self._adopted.items() if key.startswith(_start_digest())}

    def _recall(self, key: str) -> Weights | None:
        if key in self._adopted:
            return dict(self._adopted[key])
        return self._weights.peek(key) or recall(key, lambda archive: archive.arrays("weights"))


def _key(fingerprints: Sequence[str], steps: tuple[int, ...]) -> str:
    """It starts with the starting weights' digest, which tells a saved network's release."""
    return f"{_start_digest()}-{digest(fingerprints, steps)}"


def _recording(inputs: SeparationInput) -> AudioVisual:
    return AudioVisual(inputs.mixture, inputs.rate, inputs.lips, inputs.map_blocks)


def _voices(inputs: SeparationInput) -> list[np.ndarray | None]:
    """Each talker's speech in lip frames, from their model and from the user's marks."""
    voices = []
    for speaker, marked in zip_longest(inputs.speakers, inputs.marked, fillvalue=()):
        clips = speaker.utterances(MOST_TO_ENROL_S) if speaker else ()
        sounds = [(each.sound[: round(MOST_TO_ENROL_S * each.rate)], each.rate) for each in clips]
        for span in sorted(marked, key=lambda span: -span.duration_s)[:MOST_MARKS]:
            edges_s = span.start_s, min(span.stop_s, span.start_s + MOST_TO_ENROL_S / MOST_MARKS)
            start, stop = (round(max(edge_s, 0) * inputs.rate) for edge_s in edges_s)
            sounds.append((inputs.mixture[start:stop][:, 0], inputs.rate))
        frames = [levelled_frames(*each) for each in sounds]
        voices.append(np.concatenate(frames) if frames else None)
    return voices


def _material(inputs: SeparationInput, progress: Progress) -> tuple[list[str], list[SpeakerData]]:
    """The fingerprint of each talker's speech, and if all have enough, the speech to train on."""
    speakers = [
        speaker or SpeakerModel.from_utterances(inputs.utterances(talker, progress))
        for talker, speaker in enumerate(inputs.speakers)
    ]
    material = []
    for speaker in speakers:
        usable = [
            replace(each, sound=each.sound[: round(MOST_TO_TRAIN_S * each.rate)])
            for each in speaker.utterances(MOST_TO_TRAIN_S)
            if each.duration_s >= SHORTEST_UTTERANCE_S and each.sound.any()
        ]
        if sum(each.duration_s for each in usable) < LEAST_SOLO_S:
            return [], []
        material.append(speaker_data(usable))
    return [speaker.fingerprint for speaker in speakers], material


def _rounds(weights: Weights) -> tuple[int, ...]:
    return tuple(weights[ROUNDS].tolist()) if ROUNDS in weights else ()


def _fine_tune(
    model: Model,
    speakers: Sequence[SpeakerData],
    weights: Weights,
    steps: tuple[int, ...],
    progress: Progress,
) -> Iterator[Weights]:
    """Each checkpoint of the rounds that `weights` have not had."""
    done = _rounds(weights)
    first = reached = max(done, default=0)
    for last in steps[len(done) :]:
        if (start := model.start_training(speakers, last)) and not done:
            yield start
        for step in range(reached + 1, last + 1):
            progress((step - 1 - first) / (max(steps) - first))
            if checkpoint := model.train():
                yield checkpoint | {ROUNDS: np.array([*done, step])}
        done, reached = (*done, last), last
