"""How well solo stretches are found, on assembled conversations and on the corpus's scenes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import soxr
from scipy.ndimage import binary_closing, gaussian_filter1d
from scipy.signal import butter, oaconvolve, sosfilt

from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.engine.av.active_speaker.finding import find_solo
from avworkbench.engine.av.active_speaker.gate import lip_gate, protect_solo
from avworkbench.engine.av.active_speaker.segments import Segment, Solo, covered
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.sliced import keep_in_memory
from avworkbench.engine.vision.activity import Activity, Thresholds, lip_activity
from avworkbench.engine.vision.dct import zigzag_dct
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lips import CROP_PIXELS, PAPER_DCT_TERMS, Lips
from avworkbench.lab.grid import clips, read_utterances
from avworkbench.media.sound import read_sound
from avworkbench.progress import SILENT
from avworkbench.workflow.stages.tracking import find_mouths

RATE = 16_000
FPS = 25
FRAME = RATE // FPS
SPEECH_RANGE_DB = 25.0
RUMBLE_HZ = 200.0
REST_FRAMES = 5
SEEDS = range(1000, 1004)
SCENE_CLIP_S = 3


@dataclass(frozen=True)
class Conditions:
    restless: bool = True
    """Heads nod, boxes jitter, and listeners smile and mouth words."""
    snr_db: float = 30.0
    level_step_db: float = 3.0
    reverberation_s: float = 0.0
    unseen_talkers: int = 0
    overlap_share: float = 0.4
    """Of the changes of turn."""
    longest_overlap_s: float = 3.2
    duration_s: float = 90.0


@dataclass(frozen=True, eq=False)
class Conversation:
    mixture: np.ndarray
    sources: np.ndarray
    rate: int
    lips: Sequence[Lips]

    @property
    def activities(self) -> list[Activity]:
        duration_s = len(self.mixture) / self.rate
        return [lip_activity(lips, duration_s, Thresholds()) for lips in self.lips]


def run(corpus: Path) -> str:
    s1, s4, others = (
        read_utterances(clips(corpus / "grid" / folder)[first::every])
        for folder, first, every in (("s1/train", 5, 10), ("s4/train", 0, 1), ("others", 0, 1))
    )
    cases = {
        "calm listeners": ([s1, s4], Conditions(restless=False)),
        "restless listeners": ([s1, s4], Conditions()),
        "the same voice twice": ([s1[::2], s1[1::2]], Conditions()),
        "8 dB SNR, levels 8 dB apart": ([s1, s4], Conditions(snr_db=8, level_step_db=8)),
        "RT60 0.5 s": ([s1, s4], Conditions(reverberation_s=0.5, snr_db=20)),
        "one of two never seen": ([s1, s4], Conditions(unseen_talkers=1)),
        "six talkers": ([s1, s4, *([utterance] for utterance in others)], Conditions()),
        "20 s long": ([s1, s4], Conditions(duration_s=20)),
        "20 s, mostly overlap": (
            [s1, s4],
            Conditions(duration_s=20, overlap_share=1, longest_overlap_s=8),
        ),
    }
    lines = [
        "| recording | solo speech | found | precision | recall | wrong talker | × real time |",
        "|---|---|---|---|---|---|---|",
        *(_row(name, [assemble(*case, seed) for seed in SEEDS]) for name, case in cases.items()),
    ]
    scenes = {name: read_scene(corpus, name) for name in ("conversation", "duet", "twins")}
    lines += [_row(f"`{name}.mp4`", [scene]) for name, scene in scenes.items()]
    overlaps_s = np.loadtxt(corpus / "scenes" / "conversation.overlaps.txt", usecols=(0, 1))
    overlaps = [Segment(*span_s) for span_s in overlaps_s]
    return "\n".join([*lines, "", *_harm_table(scenes["conversation"], overlaps)])


def read_scene(corpus: Path, name: str) -> Conversation:
    video = corpus / "scenes" / f"{name}.mp4"
    sound, rate = read_sound(video)
    sources = np.hstack([read_sound(video.with_suffix(f".speaker{n}.flac"))[0] for n in (1, 2)])
    length = min(len(sound), len(sources))
    mixture = sound[:length].mean(axis=1, keepdims=True)
    return Conversation(mixture, sources[:length], rate, find_mouths(video))


def tally_s(talk: Conversation, solo: Solo) -> np.ndarray:
    """Seconds of speech: truly solo, found, rightly found, and given to a talker who is silent."""
    speaks = speaking(talk.sources, talk.rate)
    voices, speaks = speaks.sum(axis=1), speaks.T[: len(solo)]
    times_s = (np.arange(len(voices)) + 0.5) / FPS
    found = np.array([covered(own, times_s) for own in solo]) & (voices > 0)
    alone = speaks & (voices == 1)
    return np.sum([alone, found, found & alone, found & ~speaks], axis=(1, 2)) / FPS


def _row(name: str, talks: Sequence[Conversation]) -> str:
    tallies, spent_s = [], 0.0
    for talk in talks:
        activities, began = talk.activities, time.process_time()
        solo = find_solo(talk.mixture, talk.rate, talk.lips, activities, SILENT)
        spent_s += time.process_time() - began
        tallies.append(tally_s(talk, solo))
    true_s, found_s, right_s, wrong_s = np.sum(tallies, axis=0)
    precision = f"{right_s / found_s:.1%}" if found_s else "–"
    speed = sum(len(talk.mixture) / talk.rate for talk in talks) / spent_s
    return (
        f"| {name} | {true_s:.1f} s | {found_s:.1f} s | {precision} | {right_s / true_s:.0%} "
        f"| {wrong_s:.1f} s | {speed:.0f} |"
    )


def _harm_table(talk: Conversation, overlaps: Sequence[Segment]) -> list[str]:
    """Scores over the scene's turns, pauses included."""
    mixture, rate, activities = talk.mixture, talk.rate, talk.activities
    solo = find_solo(mixture, rate, talk.lips, activities, SILENT)
    unseparated = np.tile(mixture, 2)
    results = {
        "the mixture on both tracks": unseparated,
        "the same after `protect_solo`": protect_solo(
            mixture, unseparated, rate, solo, keep_in_memory
        ),
        "`lip_gate`": lip_gate(mixture, rate, talk.lips, activities, solo, keep_in_memory, SILENT),
    }
    size = SCENE_CLIP_S * rate
    every = np.arange(len(mixture) // size * size).reshape(-1, size)
    shared = covered(overlaps, every[:, 0] / rate)
    turns, together = every[~shared], every[shared].ravel()
    who = talk.sources[turns].std(axis=1).argmax(axis=1)[:, None]
    lines = [
        "| all turns (worst turn), dB | solo SI-SDR | silent talker down | overlap SI-SDR |",
        "|---|---|---|---|",
    ]
    for name, rows in results.items():
        tracks = rows[:]
        heard, true = tracks[turns, who], talk.sources[turns, who]
        whole, left = (
            np.square(x).sum(axis=1) for x in (mixture[turns, 0], tracks[turns, 1 - who])
        )
        overlap_db = np.mean(list(map(si_sdr_db, tracks[together].T, talk.sources[together].T)))
        lines.append(
            f"| {name} | {si_sdr_db(heard.ravel(), true.ravel()):.1f} "
            f"({min(map(si_sdr_db, heard, true)):.1f}) "
            f"| {10 * np.log10(whole.sum() / left.sum()):.1f} "
            f"({10 * np.log10(1 / (left / whole).max()):.1f}) | {overlap_db:.1f} |"
        )
    return lines


def speaking(sources: np.ndarray, rate: int) -> np.ndarray:
    """`(frames, talkers)` at `FPS`: near the talker's loud level, or in a gap of under 0.25 s."""
    size = rate // FPS
    sources = sosfilt(butter(4, RUMBLE_HZ, "highpass", fs=rate, output="sos"), sources, axis=0)
    frames = sources[: len(sources) // size * size].reshape(-1, size, sources.shape[1])
    power = np.square(frames).mean(axis=1)
    loud = (power**2).sum(axis=0) / (power.sum(axis=0) + 1e-30)
    return binary_closing(power > loud * 10 ** (-SPEECH_RANGE_DB / 10), np.ones((7, 1), bool))


def assemble(
    talkers: Sequence[Sequence[Utterance]], conditions: Conditions, seed: int
) -> Conversation:
    """Turns of one to three sentences, from each talker's clips at 25 frames a second."""
    random = np.random.default_rng(seed)
    frames = round(conditions.duration_s * FPS)
    sources = np.zeros(((frames + 20 * FPS) * FRAME, len(talkers)), np.float32)
    faces = [_listening(own, frames + 20 * FPS, conditions.restless, random) for own in talkers]
    queues = [cycle(random.permutation(len(own))) for own in talkers]
    free = np.zeros(len(talkers), int)
    now = talker = 0
    while now < frames:
        for _ in range(random.integers(1, 4)):
            sound, crops = _sentence(talkers[talker][next(queues[talker])], random)
            now = max(now, free[talker])
            gain = 10 ** ((random.normal() - talker % 2 * conditions.level_step_db) / 20)
            sources[now * FRAME :][: len(sound), talker] = gain * sound
            _show(faces[talker], now, crops)
            now = free[talker] = now + len(crops)
        talker = int(talker + random.integers(1, max(len(talkers), 2))) % len(talkers)
        overlaps = random.random() < conditions.overlap_share
        gaps = (-round(conditions.longest_overlap_s * FPS), -20) if overlaps else (-6, 12)
        now = max(now + int(random.integers(*gaps)), 0)
    sources = sources[: frames * FRAME]
    noise = random.standard_normal((len(sources), 1), np.float32)
    heard = _reverberant(sources, conditions.reverberation_s, random)
    mixture = heard.sum(axis=1, keepdims=True) + noise * 0.05 * 10 ** (-conditions.snr_db / 20)
    seen = faces[: len(faces) - conditions.unseen_talkers]
    lips = [_filmed(c[:frames], cuts[:frames], conditions.restless, random) for c, cuts in seen]
    return Conversation(mixture, sources, RATE, lips)


def _reverberant(sources: np.ndarray, rt60_s: float, random: np.random.Generator) -> np.ndarray:
    """With echoes that decay evenly and are 3 dB below the direct sound."""
    taps = round(rt60_s * RATE) + 1
    echoes = random.normal(size=(taps, sources.shape[1])) * np.logspace(0, -3, taps)[:, None]
    echoes *= np.sqrt(0.5) / np.linalg.norm(echoes, axis=0)
    echoes[0] = 1
    return oaconvolve(sources, echoes, axes=0)[: len(sources)].astype(np.float32)


def _sentence(utterance: Utterance, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A clip's sound and crops, with a short pause left on either side."""
    sound = soxr.resample(utterance.sound, utterance.rate, RATE)
    spoken = np.flatnonzero(speaking(sound[:, None], RATE))
    first = max(spoken[0] - random.integers(2, 7), 0)
    stop = min(spoken[-1] + random.integers(2, 7), len(sound) // FRAME, len(utterance.lips.times_s))
    sound = sound[first * FRAME : stop * FRAME]
    return sound * (0.05 / sound.std()), utterance.lips.crops[first:stop]


def _show(face: tuple[np.ndarray, np.ndarray], start: int, crops: np.ndarray) -> None:
    pictures, cuts = face
    pictures[start:][: len(crops)] = crops[: len(pictures) - start]
    cuts[start:][: len(crops)] = False
    cuts[start :: len(crops)][:2] = True


def _listening(
    utterances: Sequence[Utterance], frames: int, restless: bool, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Crops and cuts. A restless listener mouths words a fifth of the time, and smiles as much."""
    face = np.zeros((frames, CROP_PIXELS, CROP_PIXELS), np.uint8), np.zeros(frames, bool)
    y, x = np.mgrid[:CROP_PIXELS, :CROP_PIXELS].astype(np.float32)
    across, down = (x / CROP_PIXELS - 0.5) * 4, (y / CROP_PIXELS - 0.5) * 4
    corners = across * np.exp(-(across**2 + down**2) / 2)
    start = 0
    while start < frames:
        utterance, chance = (
            utterances[int(random.integers(len(utterances)))],
            random.random() if restless else 1,
        )
        count = random.integers(FPS, 3 * FPS)
        back_and_forth = np.abs(np.arange(count) % (2 * REST_FRAMES - 2) - REST_FRAMES + 1)
        crops = utterance.lips.crops[-REST_FRAMES:][back_and_forth]
        if chance < 0.2:
            crops = _sentence(utterance, random)[1]
        elif chance < 0.4:
            for at, size in enumerate(8 * np.minimum(2 * np.hanning(count), 1).astype(np.float32)):
                sampled = x - size * corners, y + size * corners * across
                crops[at] = cv2.remap(
                    crops[at], *sampled, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
                )
        _show(face, start, crops)
        start += len(crops)
    return face


def _filmed(
    crops: np.ndarray, cuts: np.ndarray, restless: bool, random: np.random.Generator
) -> Lips:
    frames = len(crops)
    times_s = np.arange(frames) / FPS
    if restless:
        sway = gaussian_filter1d(random.normal(size=(frames, 5)), 6, axis=0) * 4.6
        shifts = sway[:, :2] + random.normal(0, 0.4, (frames, 2))
        shifts[:, 1] += 2.5 * np.sin(2 * np.pi * 2.3 * times_s) * np.clip(sway[:, 4] - 0.3, 0, 1)
        centre = (CROP_PIXELS / 2, CROP_PIXELS / 2)
        for at in range(frames):
            move = cv2.getRotationMatrix2D(centre, 3 * sway[at, 2], 1.05 + 0.03 * sway[at, 3])
            move[:, 2] += shifts[at]
            crops[at] = cv2.warpAffine(
                crops[at], move, crops.shape[1:], borderMode=cv2.BORDER_REFLECT
            )
        noise = 2 * random.standard_normal(crops.shape, np.float32)
        crops = np.clip(crops + noise, 0, 255).astype(np.uint8)
    boxes, confidence = np.ones((frames, 4), np.float32), np.ones(frames, np.float32)
    return Lips(
        times_s,
        boxes,
        confidence,
        cuts,
        crops,
        zigzag_dct(crops, PAPER_DCT_TERMS),
        np.zeros((frames, FEATURES), np.float32),
    )
