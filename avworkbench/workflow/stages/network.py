"""The neural method's weights: where they start, are kept and are trained."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.protocol import Adaptation, SeparationInput
from avworkbench.progress import Progress
from avworkbench.resources import resource
from avworkbench.workflow.project.file import Learned
from avworkbench.workflow.stages.proxies import Callback, spill_in_parent
from avworkbench.workflow.stages.worker_process import run_in_worker
from avworkbench.workflow.storage.archive import array_members
from avworkbench.workflow.storage.cache import digest, recall, remember
from avworkbench.workflow.storage.memo import Memo
from avworkbench.workflow.storage.speaker import SpeakerModel

Weights = dict[str, np.ndarray]

STARTING_WEIGHTS = "neural/start.npz"


def starting_weights() -> Weights:
    with np.load(resource(STARTING_WEIGHTS), allow_pickle=False) as stored:
        return dict(stored)


@cache
def _start_digest() -> str:
    return hashlib.sha256(resource(STARTING_WEIGHTS).read_bytes()).hexdigest()


def _run_course(*arguments: Any) -> Any:
    """Imports JAX only in the process that does the work."""
    from avworkbench.engine.methods.neural.course import run_course

    return run_course(*arguments)


class Network:
    def __init__(self, trains_in_worker: bool = False) -> None:
        self._trains_in_worker = trains_in_worker
        self._adopted: Learned = {}
        self._weights: Memo[Weights] = Memo(8)

    def adopt(self, learned: Learned) -> None:
        """Use the weights that a project was saved with."""
        self._adopted = learned

    def to_keep(self, adaptation: Adaptation | None) -> Learned:
        """What a project should be saved with. Until there is a result, what it came with."""
        weights = adaptation and self._weights.peek(adaptation.key)
        return {adaptation.key: weights} if adaptation and weights else self._adopted

    def separate(
        self,
        inputs: SeparationInput,
        steps: tuple[int, ...],
        on_early: Callable[[Adaptation], None] | None,
        progress: Progress,
    ) -> Adaptation:
        finding = progress.part(0, 0.02)
        speakers = [
            speaker or SpeakerModel.from_utterances(inputs.utterances(talker, finding))
            for talker, speaker in enumerate(inputs.speakers)
        ]
        key_of = partial(digest, _start_digest(), [speaker.fingerprint for speaker in speakers])
        # Training goes on from the last bout whose result is known.
        prefixes = [steps[:count] for count in range(len(steps), 0, -1)] or [()]
        known = next(filter(None, (self._recall(key_of(each)) for each in prefixes)), None)

        def utterances() -> list[Sequence[Utterance]]:
            return [speaker.utterances() for speaker in speakers]

        def report(weights: Weights, adaptation: Adaptation) -> None:
            self._weights.put(key := key_of(adaptation.steps), weights)
            if on_early:
                on_early(replace(adaptation, key=key))

        keep = spill_in_parent if self._trains_in_worker else inputs.keep
        listener = Callback(report) if on_early else None
        arguments = (
            inputs.mixture,
            inputs.rate,
            inputs.lips,
            keep,
            Callback(utterances),
            known or starting_weights(),
            steps,
            listener,
        )
        working = progress.part(0.02, 1, None if known else "Training the network")
        if self._trains_in_worker:
            weights, adaptation = run_in_worker(_run_course, arguments, working)
        else:
            weights, adaptation = _run_course(*arguments, working)
        for key in {key_of(steps), key_of(adaptation.steps)}:
            self._store(key, weights)
        return replace(adaptation, key=key_of(steps))

    def _recall(self, key: str) -> Weights | None:
        if key in self._adopted:
            return dict(self._adopted[key])
        return self._weights.peek(key) or recall(key, lambda archive: archive.arrays("weights"))

    def _store(self, key: str, weights: Weights) -> None:
        if self._recall(key) is None:
            remember(key, None, array_members("weights", weights))
        self._weights.put(key, weights)
