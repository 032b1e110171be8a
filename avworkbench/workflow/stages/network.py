"""The neural method's weights: where they start, are kept and are fine-tuned."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from math import ceil
from typing import Any

import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural.recording import AudioVisual
from avworkbench.engine.methods.protocol import Adaptation, SeparationInput
from avworkbench.progress import Progress
from avworkbench.resources import resource
from avworkbench.workflow.project.file import Learned
from avworkbench.workflow.stages.proxies import Callback, spill_in_parent
from avworkbench.workflow.stages.worker_process import run_in_worker
from avworkbench.workflow.storage.archive import array_members
from avworkbench.workflow.storage.cache import COMPILED, cache_folder, digest, recall, remember
from avworkbench.workflow.storage.memo import Memo
from avworkbench.workflow.storage.speaker import SpeakerModel

Weights = dict[str, np.ndarray]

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


def _adapt_and_separate(*arguments: Any) -> Any:
    """Imports JAX only in the process that does the work."""
    import jax

    from avworkbench.engine.methods.neural.adaptation import adapt_and_separate

    # Compiling is half of the wait for a short video. A cache that cannot be made only costs time.
    with suppress(OSError):
        if jax.config.values["jax_compilation_cache_dir"] is None:
            (folder := cache_folder() / COMPILED).mkdir(parents=True, exist_ok=True)
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    return adapt_and_separate(*arguments)


class NetworkStage:
    def __init__(self, trains_in_worker: bool = False) -> None:
        self._trains_in_worker = trains_in_worker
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
        finding = progress.part(0, 0.02)
        speakers = [
            speaker or SpeakerModel.from_utterances(inputs.utterances(talker, finding))
            for talker, speaker in enumerate(inputs.speakers)
        ]
        key_of = partial(_key, [speaker.fingerprint for speaker in speakers])
        # Training goes on from the last round whose result is known.
        prefixes = [steps[:count] for count in range(len(steps), 0, -1)]
        known = next(filter(None, (self._recall(key_of(each)) for each in prefixes)), None)
        is_outdated = len(self._usable) < len(self._adopted)

        def utterances(talker: int, most_s: float) -> list[Utterance]:
            return _sample(speakers[talker].utterances(), most_s)

        def finished(weights: Weights, adaptation: Adaptation) -> Adaptation:
            if len(adaptation.curve):
                self._weights.put(key_of(adaptation.steps), weights)
            return replace(
                adaptation, key=key_of(adaptation.steps), notes=(OUTDATED,) * is_outdated
            )

        def report(weights: Weights, adaptation: Adaptation) -> None:
            if on_early:
                on_early(finished(weights, adaptation))

        keep = spill_in_parent if self._trains_in_worker else inputs.keep
        arguments = (
            AudioVisual(inputs.mixture, inputs.rate, inputs.lips, keep, inputs.map_blocks),
            Callback(utterances),
            known or starting_weights(),
            steps,
            Callback(report) if on_early else None,
        )
        if self._trains_in_worker:
            result = run_in_worker(_adapt_and_separate, arguments, progress.part(0.02, 1))
        else:
            result = _adapt_and_separate(*arguments, progress.part(0.02, 1))
        weights, adaptation = result[0], finished(*result)
        if len(adaptation.curve) and not recall(adaptation.key, lambda archive: True):
            remember(adaptation.key, None, array_members("weights", weights))
        return adaptation

    @property
    def _usable(self) -> Learned:
        return {key: each for key, each in self._adopted.items() if key.startswith(_start_digest())}

    def _recall(self, key: str) -> Weights | None:
        if key in self._adopted:
            return dict(self._adopted[key])
        return self._weights.peek(key) or recall(key, lambda archive: archive.arrays("weights"))


def _key(fingerprints: list[str], steps: tuple[int, ...]) -> str:
    """It starts with the starting weights' digest, which tells a saved network's release."""
    return f"{_start_digest()}-{digest(fingerprints, steps)}"


def _sample(utterances: Sequence[Utterance], most_s: float) -> list[Utterance]:
    """Up to about `most_s` of speech, taken evenly."""
    stride = max(ceil(sum(each.duration_s for each in utterances) / most_s), 1)
    return [replace(u, sound=u.sound[: round(most_s * u.rate)]) for u in utterances[::stride]]
