"""The neural method on GRID's test clips, with true, frozen and shuffled lips."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from avworkbench.engine.audio.metrics import score_sources, si_sdr_db
from avworkbench.engine.av.active_speaker.segments import Segment, covered, cut_utterances
from avworkbench.engine.av.active_speaker.solo import find_solo
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural.layers import Weights
from avworkbench.engine.methods.neural.separator import separate
from avworkbench.engine.methods.neural.training import default_steps, train
from avworkbench.engine.vision.lips import Lips
from avworkbench.lab.grid import clips, read_utterances
from avworkbench.progress import SILENT
from avworkbench.workflow.stages.network import starting_weights
from resources.measure.solo_study import Conversation, read_scene

SCENE_CLIP_S = 3
MIXTURES = 36
LOUD_MIXTURES = 18
FEW_CLIPS = 10
STEPS_FROM_NOTHING = 900


def _frozen(lips: Lips) -> Lips:
    return replace(lips, crops=lips.crops[:][np.full(len(lips.times_s), lips.seen.argmax())])


def _shuffled(lips: Lips) -> Lips:
    return replace(lips, crops=np.random.default_rng(0).permutation(lips.crops[:]))


def _gone_for_a_second(lips: Lips) -> Lips:
    return replace(lips, confidence=lips.confidence * (np.abs(lips.times_s - 1.5) > 0.5))


LIPS: dict[str, Callable[[Lips], Lips]] = {
    "true": lambda lips: lips,
    "frozen": _frozen,
    "shuffled": _shuffled,
}
CLIPS_HEADER = "| case | lips | SDR | SIR | SI-SDR | STOI |\n|---|---|--:|--:|--:|--:|"
CONVERSATION_HEADER = (
    "| conversation | lips | overlaps, SI-SDR | solo turns, SI-SDR (worst) "
    "| silent talker down (worst) |\n|---|---|--:|--:|--:|"
)


@dataclass(frozen=True, eq=False)
class Study:
    """Each case gives the rows of a table."""

    corpus: Path
    start: Weights

    def man_and_woman(self) -> Iterator[str]:
        weights = _trained([self._utterances("s1/train"), self._utterances("s4/train")], self.start)
        pairs = self._pairs("s1", "s4")
        yield from _lips_rows("s1 against s4", pairs, weights)
        for loud, name in enumerate(("s1", "s4")):
            gains = np.roll([1, 0.1], loud)
            talks = [_mix(pair, gains) for pair in pairs[:LOUD_MIXTURES]]
            yield _row(f"{name} at +20 dB", "the input", talks, lambda talk: talk.mixture, loud)
            for kind, change in LIPS.items():
                yield _row(f"{name} at +20 dB", kind, talks, _by(weights, change), loud)
        talks = [_mix(pair) for pair in pairs]
        yield _row("s1 against s4", "both gone for 1 s", talks, _by(weights, _gone_for_a_second))

    def same_voice(self) -> Iterator[str]:
        weights = _trained([self._utterances("s1/train")] * 2, self.start)
        yield from _lips_rows("s1 against s1", self._pairs("s1", "s1"), weights)

    def few_clips(self) -> Iterator[str]:
        utterances = [read_utterances(self._spread(f"{name}/train")) for name in ("s1", "s4")]
        name, pairs = f"{FEW_CLIPS} clips a talker", self._pairs("s1", "s4")
        yield from _lips_rows(name, pairs, _trained(utterances, self.start))

    def untrained(self) -> Iterator[str]:
        """The starting weights alone, on talkers whom they never met."""
        others, by_start = self._utterances("others"), _by(self.start, LIPS["true"])
        for count in 2, 3, 4:
            talks = [_mix(group) for group in combinations(others, count)]
            yield _row(f"{count} strangers, untrained", "true", talks, by_start)
        talks = [_mix([one, other]) for one in others for other in others if one is not other]
        alone = [replace(talk, lips=talk.lips[:1]) for talk in talks]
        yield _row("a stranger against an unseen one, untrained", "true", alone, by_start)
        hiss = np.random.default_rng(0).standard_normal(len(others[0].sound), np.float32)
        talks = [_mix([one, replace(one, sound=hiss)]) for one in others]
        alone = [replace(talk, lips=talk.lips[:1]) for talk in talks]
        yield _row("a stranger against white noise, untrained", "true", alone, by_start)

    def conversation(self) -> Iterator[str]:
        yield from self._conversation_rows("from starting weights", self.start)

    def conversation_from_nothing(self) -> Iterator[str]:
        yield from self._conversation_rows("from random weights", None)

    def _conversation_rows(self, name: str, start: Weights | None) -> Iterator[str]:
        talk = read_scene(self.corpus, "conversation")
        solo = find_solo(talk.mixture, talk.rate, talk.lips, SILENT)
        utterances = [
            cut_utterances(talk.mixture, talk.rate, lips, own)
            for lips, own in zip(talk.lips, solo, strict=True)
        ]
        weights = _trained(utterances, start)
        listed = self.corpus / "scenes" / "conversation.overlaps.txt"
        overlaps = [Segment(*span_s) for span_s in np.loadtxt(listed, usecols=(0, 1))]
        for kind, change in LIPS.items():
            scores = _turn_scores(talk, _by(weights, change)(talk), overlaps)
            yield f"| {name} | {kind} | {scores} |"

    def _utterances(self, folder: str) -> list[Utterance]:
        return _read_folder(self.corpus / "grid" / folder)

    def _spread(self, folder: str) -> list[Path]:
        every = clips(self.corpus / "grid" / folder)
        return every[:: len(every) // FEW_CLIPS][:FEW_CLIPS]

    def _pairs(self, first: str, second: str) -> list[tuple[Utterance, Utterance]]:
        ones, others = self._utterances(f"{first}/test"), self._utterances(f"{second}/test")
        order = np.random.default_rng(0).permutation(len(ones))
        return [
            (ones[order[at]], others[order[-1 - at] if first == second else at % len(others)])
            for at in range(MIXTURES)
        ]


CASES = {
    "man_and_woman": CLIPS_HEADER,
    "same_voice": CLIPS_HEADER,
    "few_clips": CLIPS_HEADER,
    "untrained": CLIPS_HEADER,
    "conversation": CONVERSATION_HEADER,
    "conversation_from_nothing": CONVERSATION_HEADER,
}


def run(corpus: Path, *parts: str) -> str:
    """`parts` are names of cases, and perhaps an `.npz` of other starting weights."""
    files = [part for part in parts if part.endswith(".npz")]
    cases = [part for part in parts if part not in files] or list(CASES)
    study = Study(corpus, dict(np.load(files[0])) if files else starting_weights())
    tables: dict[str, list[str]] = {}
    for case in cases:
        tables.setdefault(CASES[case], []).extend(getattr(study, case)())
    return "\n\n".join("\n".join([header, *rows]) for header, rows in tables.items()) + "\n"


@cache
def _read_folder(folder: Path) -> list[Utterance]:
    return read_utterances(clips(folder))


def _trained(utterances: Sequence[Sequence[Utterance]], start: Weights | None) -> Weights:
    steps = STEPS_FROM_NOTHING if start is None else default_steps(utterances)
    return next(
        each for each in train(utterances, start, steps=steps) if each.step >= steps
    ).weights


def _mix(utterances: Sequence[Utterance], gains: np.ndarray | float = 1.0) -> Conversation:
    length = min(len(utterance.sound) for utterance in utterances)
    sources = np.stack([utterance.sound[:length] for utterance in utterances], axis=1)
    sources *= 0.05 * gains / sources.std(axis=0)
    mixture = sources.sum(axis=1, keepdims=True)
    return Conversation(
        mixture, sources, utterances[0].rate, [utterance.lips for utterance in utterances]
    )


def _by(weights: Weights, change: Callable[[Lips], Lips]) -> Callable[[Conversation], np.ndarray]:
    return lambda talk: separate(talk.mixture, talk.rate, list(map(change, talk.lips)), weights)[:]


def _lips_rows(
    name: str, pairs: Sequence[tuple[Utterance, Utterance]], weights: Weights
) -> Iterator[str]:
    talks = [_mix(pair) for pair in pairs]
    for kind, change in LIPS.items():
        yield _row(name, kind, talks, _by(weights, change))


def _row(
    name: str,
    kind: str,
    talks: Sequence[Conversation],
    estimate: Callable[[Conversation], np.ndarray],
    talker: int | None = None,
) -> str:
    """Mean scores over the mixtures, of one talker or of all who are seen."""
    scores = []
    for talk in talks:
        tracks = np.broadcast_to(estimate(talk), (len(talk.mixture), len(talk.lips)))
        each = score_sources(tracks, talk.sources, talk.rate)
        scores += each if talker is None else [each[talker]]
    sdr, sir, si_sdr, stoi = np.mean(
        np.array([(s.sdr_db, s.sir_db, s.si_sdr_db, s.stoi) for s in scores], float), axis=0
    )
    return f"| {name} | {kind} | {sdr:.1f} | {sir:.1f} | {si_sdr:.1f} | {stoi:.3f} |"


def _turn_scores(talk: Conversation, tracks: np.ndarray, overlaps: Sequence[Segment]) -> str:
    """Means over the scene's clips."""
    size = SCENE_CLIP_S * talk.rate
    together: list[float] = []
    alone, down = [], []
    for start in range(0, len(tracks) - size // 2, size):
        heard, true = tracks[start : start + size].T, talk.sources[start : start + size].T
        if covered(overlaps, np.array([(start + size / 2) / talk.rate]))[0]:
            together += map(si_sdr_db, heard, true)
            continue
        who = true.std(axis=1).argmax()
        alone.append(si_sdr_db(heard[who], true[who]))
        down.append(20 * np.log10(true[who].std() / (heard[1 - who].std() + 1e-9)))
    return (
        f"{np.mean(together):.1f} | {np.mean(alone):.1f} ({min(alone):.1f}) "
        f"| {np.mean(down):.1f} ({min(down):.1f})"
    )
