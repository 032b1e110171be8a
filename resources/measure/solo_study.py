"""How well solo segments are found, and what the lip gate does to solo speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import soxr
from scipy.ndimage import binary_closing
from scipy.signal import butter, fftconvolve, sosfilt

from avworkbench.engine.av.active_speaker.gate import lip_gate
from avworkbench.engine.av.active_speaker.segments import Solo, covered
from avworkbench.engine.av.active_speaker.solo import find_solo
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.clock import (
    LIP_FRAME_SAMPLES,
    LIP_FRAMES_PER_S,
    MODEL_RATE,
    lip_frame_times_s,
)
from avworkbench.engine.core.sliced import keep_in_memory
from avworkbench.engine.vision.lips import Lips
from avworkbench.lab.grid import read_utterances
from avworkbench.lab.tables import markdown_table
from avworkbench.media.sound import read_sound
from avworkbench.progress import SILENT
from avworkbench.workflow.stages.tracking import find_mouths

SPEECH_RANGE_DB = 25.0
RUMBLE_HZ = 200.0
CONVERSATIONS = 12
SHORTEST_CLIP_S = 7.0
FRIENDS = (2, 0, 1)
"""The labels' numbers for the three friends, from left to right."""


@dataclass(frozen=True)
class Conditions:
    talkers: int = 2
    unseen_talkers: int = 0
    listening: tuple[float, ...] = (0.1, 0.1, 0.1, 0.4, 1.0)
    """How much a listener's lips may move for a second or two, as a share of that in speech."""
    overlap_share: float = 0.4
    """Of the changes of turn."""
    snr_db: float = 40.0
    response: Path | None = None
    duration_s: int = 40


@dataclass(frozen=True, eq=False)
class Conversation:
    mixture: np.ndarray
    sources: np.ndarray
    """`(samples, talkers)`, with any unseen talkers last."""
    rate: int
    lips: Sequence[Lips]
    labels: np.ndarray | None = None
    """`speaking`, for a recording that has labels and no sources."""

    @cached_property
    def speaking(self) -> np.ndarray:
        return speaking(self.sources, self.rate) if self.labels is None else self.labels

    def solo(self) -> Solo:
        return find_solo(self.mixture, self.rate, self.lips, SILENT)


def run(corpus: Path) -> str:
    people = strangers(corpus)
    long = [each for each in people if each.duration_s >= SHORTEST_CLIP_S]
    cases = {
        "calm listeners": Conditions(listening=(0.1,)),
        "restless listeners": Conditions(),
        "listeners who mouth words throughout": Conditions(listening=(1.0,)),
        "white noise at 10 dB SNR": Conditions(snr_db=10),
        "a measured meeting room": Conditions(
            response=corpus / "rooms/air/binaural-meeting-1-4.flac"
        ),
        "one of two never seen": Conditions(unseen_talkers=1),
        "four talkers": Conditions(talkers=4),
        "12 s, every turn overlapped": Conditions(overlap_share=1, duration_s=12),
    }
    rows = [
        _row(name, [assemble(long, conditions, seed) for seed in range(CONVERSATIONS)])
        for name, conditions in cases.items()
    ]
    rows.append(_row(f"{len(people)} people, each alone", [alone(each) for each in people]))
    rows.append(_row("three friends", [three_friends(corpus)]))
    rows += [_row(f"GRID {name}", [read_scene(corpus, name)]) for name in ("conversation", "duet")]
    header = "recording", "solo speech", "found", "precision", "recall", "kept by `gate`"
    dubbed = [alone(replace(long[at - 1], lips=each.lips)) for at, each in enumerate(long)]
    given_s = sum(each.duration_s for talk in dubbed for each in talk.solo()[0])
    shown_s = sum(min(each.duration_s, long[at - 1].duration_s) for at, each in enumerate(long))
    return (
        f"{markdown_table(header, rows)}\n\nA talking face under someone else's voice was given "
        f"{given_s:.0f} s of {shown_s:.0f} s."
    )


def strangers(corpus: Path, names: str = "*") -> list[Utterance]:
    """One clip of each person, all at one rate and level."""
    return [
        replace(each, sound=sound * (0.05 / sound.std()), rate=MODEL_RATE)
        for each in read_utterances(sorted(corpus.glob(f"strangers/{names}/1.mp4")))
        for sound in [soxr.resample(each.sound, each.rate, MODEL_RATE)]
    ]


def alone(person: Utterance) -> Conversation:
    sound = person.sound[:, None]
    return Conversation(sound, sound, person.rate, [person.lips])


def read_scene(corpus: Path, name: str) -> Conversation:
    video = corpus / "scenes" / f"{name}.mp4"
    sound, rate = read_sound(video)
    sources = np.hstack([read_sound(video.with_suffix(f".speaker{n}.flac"))[0] for n in (1, 2)])
    length = min(len(sound), len(sources))
    return Conversation(sound[:length, :1], sources[:length], rate, find_mouths(video))


def three_friends(corpus: Path) -> Conversation:
    video = corpus / "wild" / "three-friends.mp4"
    sound, rate = read_sound(video)
    times_s = lip_frame_times_s(0, len(sound) * LIP_FRAMES_PER_S // rate)
    truth = np.zeros((len(times_s), 3), bool)
    for start_s, length_s, talker in np.loadtxt(video.with_suffix(".rttm"), usecols=(3, 4, 7)):
        truth[(times_s >= start_s) & (times_s < start_s + length_s), FRIENDS.index(talker)] = True
    faces = find_mouths(video)
    lips = [faces[at] for at in sorted(np.argsort([-each.seen.sum() for each in faces])[:3])]
    return Conversation(sound[:, :1], sound[:, :0], rate, lips, truth)


def tally_s(talk: Conversation, solo: Solo) -> np.ndarray:
    """Seconds of speech: truly solo, found, and rightly found."""
    voices, times_s = talk.speaking.sum(axis=1), lip_frame_times_s(0, len(talk.speaking))
    found = np.array([covered(own, times_s) for own in solo]) & (voices > 0)
    true = talk.speaking.T[: len(solo)] & (voices == 1)
    return np.sum([true, found, found & true], axis=(1, 2)) / LIP_FRAMES_PER_S


def gated_energy(talk: Conversation, solo: Solo) -> np.ndarray:
    """That of the solo speech: on its talker's track after the gate, and in the mixture."""
    tracks = lip_gate(talk.mixture, talk.rate, talk.lips, solo, keep_in_memory, SILENT)[:]
    true = talk.speaking[:, : len(solo)] & (talk.speaking.sum(axis=1, keepdims=True) == 1)
    true = true[np.minimum(np.arange(len(tracks)) * LIP_FRAMES_PER_S // talk.rate, len(true) - 1)]
    return np.array([np.sum(each**2 * true) for each in (tracks, talk.mixture)])


def _row(name: str, talks: Sequence[Conversation]) -> Sequence[str]:
    totals = np.zeros(5)
    for talk in talks:
        solo = talk.solo()
        totals += [*tally_s(talk, solo), *gated_energy(talk, solo)]
    true_s, found_s, right_s, kept, whole = totals
    precision = f"{right_s / found_s:.1%}" if found_s else "–"
    shares = f"{right_s / true_s:.0%}", f"{kept / whole:.0%}"
    return name, f"{true_s:.0f} s", f"{found_s:.0f} s", precision, *shares


def speaking(sources: np.ndarray, rate: int) -> np.ndarray:
    """`(lip frames, talkers)`: near the talker's loud level, or in a gap of under 0.25 s."""
    size = rate // LIP_FRAMES_PER_S
    sources = sosfilt(butter(4, RUMBLE_HZ, "highpass", fs=rate, output="sos"), sources, axis=0)
    frames = sources[: len(sources) // size * size].reshape(-1, size, sources.shape[1])
    power = np.square(frames).mean(axis=1)
    loud = (power**2).sum(axis=0) / (power.sum(axis=0) + 1e-30)
    return binary_closing(power > loud * 10 ** (-SPEECH_RANGE_DB / 10), np.ones((7, 1), bool))


def assemble(people: Sequence[Utterance], conditions: Conditions, seed: int) -> Conversation:
    """Turns of 2 to 6 s from `strangers`. Each keeps its own offset between lips and sound."""
    random, frames = np.random.default_rng(seed), conditions.duration_s * LIP_FRAMES_PER_S
    chosen = [people[at] for at in random.permutation(len(people))[: conditions.talkers]]
    turns = np.zeros((len(chosen), frames), bool)
    now = talker = 0
    while now < frames:
        length = int(random.integers(50, 150))
        turns[talker, now : now + length] = True
        gaps = (-50, -20) if random.random() < conditions.overlap_share else (-3, 12)
        now += length + int(random.integers(*gaps))
        talker = int(talker + random.integers(1, len(chosen))) % len(chosen)
    voices, lips = zip(
        *(_talker(*each, conditions, random) for each in zip(chosen, turns, strict=True)),
        strict=True,
    )
    sources = np.array(voices).T * 10 ** (random.uniform(-3, 3, len(chosen)) / 20)
    mixture = sources.sum(axis=1, keepdims=True)
    if conditions.response:
        taps = read_sound(conditions.response)[0][:, :1]
        mixture = fftconvolve(mixture, taps[np.abs(taps).argmax() :])[: len(mixture)]
    mixture += random.normal(0, mixture.std() * 10 ** (-conditions.snr_db / 20), mixture.shape)
    seen = lips[: len(lips) - conditions.unseen_talkers]
    return Conversation(mixture.astype(np.float32), sources, MODEL_RATE, seen)


def _talker(
    person: Utterance, turns: np.ndarray, conditions: Conditions, random: np.random.Generator
) -> tuple[np.ndarray, Lips]:
    """The clip, over and over, with its sound off and its movement reduced between the turns."""
    frames = np.arange(len(turns)) % (len(person.sound) // LIP_FRAME_SAMPLES)
    samples = frames[:, None] * LIP_FRAME_SAMPLES + np.arange(LIP_FRAME_SAMPLES)
    shown = person.lips.frame_at((frames + 0.5) / LIP_FRAMES_PER_S)
    sizes = np.repeat(random.choice(conditions.listening, len(turns) // 40 + 1), 40)[: len(turns)]
    sizes[turns] = 1

    def reduced(values: np.ndarray) -> np.ndarray:
        rest = np.nanmean(values, axis=0)
        return (rest + ((values[shown] - rest).T * sizes).T).astype(values.dtype)

    lips = person.lips
    return (person.sound[samples] * turns[:, None]).ravel(), Lips(
        np.arange(len(turns)) / LIP_FRAMES_PER_S,
        lips.boxes[shown],
        lips.confidence[shown],
        lips.cuts[shown] | (frames == 0) | (np.diff(sizes, prepend=1) != 0),
        *(reduced(values[:]) for values in (lips.crops, lips.dct, lips.features)),
    )
