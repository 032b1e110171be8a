"""How well offsets are found, on assembled mixtures and on the corpus's recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import butter, oaconvolve, sosfilt

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.av.sync.mouths import movements
from avworkbench.engine.av.sync.offsets import offset_by_lips, offset_by_sound
from avworkbench.engine.av.sync.onset_envelope import sound_rhythm
from avworkbench.engine.av.utterance import Utterance
from avworkbench.lab.grid import clips, join_utterances, read_utterances
from avworkbench.media.sound import read_sound
from avworkbench.progress import SILENT
from avworkbench.workflow.stages.tracking import find_mouths

RATE = 16_000
CLIP_S = 3
TRIALS = 20
SHIFTS_S = (0.2, -0.5, 4.3)
RIGHT_WITHIN_S = 0.05
RIVAL_DELAYS_S = (0.0, 6.2, 12.7, 21.0)
LIP_RIDGE, SOUND_RIDGE = 0.3, 0.05

Line = Sequence[object]


def run(corpus: Path) -> str:
    man, woman = (
        [
            replace(
                utterance, sound=soxr.resample(utterance.sound, utterance.rate, RATE), rate=RATE
            )
            for utterance in read_utterances(clips(corpus / "grid" / talker / "test")[:40])
        ]
        for talker in ("s1", "s4")
    )
    videos = [*clips(corpus / "scenes"), *clips(corpus / "wild")]
    return "\n\n".join(
        _table(lines)
        for lines in (lip_trials(man, woman), _recordings(videos), sound_trials(man, woman))
    )


def lip_trials(man: Sequence[Utterance], woman: Sequence[Utterance]) -> Iterator[Line]:
    """Two talkers at once and equally loud, with the sound moved by each of `SHIFTS_S`."""
    yield "faces", "length", "found", "wrong", "worst error", "false alarms in step"
    random = np.random.default_rng(0)
    for name, rivals, faces in (
        ("man and woman", woman, 2),
        ("man twice", man, 2),
        ("man; woman unseen", woman, 1),
    ):
        for count in (1, 2, 4, 9):
            errors_s, alarms = [], []
            for _ in range(TRIALS):
                order = random.permutation(len(man))
                # From the other end, so that the man never speaks one clip twice.
                other = order[::-1] if rivals is man else random.permutation(len(rivals))
                utterances = [
                    join_utterances([pool[index] for index in chosen[:count]])
                    for pool, chosen in ((man, order), (rivals, other))
                ]
                sound, lips = (
                    _mix(utterances)[:, None],
                    [utterance.lips for utterance in utterances[:faces]],
                )
                for shift_s in SHIFTS_S:
                    reach_s = _reach_s(shift_s)
                    found_s = offset_by_lips(_delayed(sound, shift_s), RATE, lips, reach_s, SILENT)
                    errors_s.append(np.nan if found_s is None else abs(found_s - shift_s))
                alarms += [bool(offset_by_lips(sound, RATE, lips, s, SILENT)) for s in (1, 8)]
            yield name, f"{count * CLIP_S} s", *_tally(errors_s), f"{sum(alarms)}/{len(alarms)}"


def sound_trials(man: Sequence[Utterance], woman: Sequence[Utterance]) -> Iterator[Line]:
    """Two devices, each in its own echo and noise, that share only half of what they record."""
    yield "RT60, SNR", "shared", "found", "wrong", "worst error", "false alarms if unrelated"
    random = np.random.default_rng(0)
    for rt60_s, snr_db in ((0.3, 20), (0.6, 5), (1.0, 0)):
        for count in (1, 4):
            errors_s, alarms = [], []
            for _ in range(TRIALS):
                pool = [*man, *woman]
                said = [pool[index].sound for index in random.permutation(len(pool))]
                before, shared, after, other = (
                    np.concatenate(said[part * count :][:count]) for part in range(4)
                )
                cut = int(random.integers(RATE))
                recording, own, unrelated = (
                    _device(np.concatenate(parts), rt60_s, snr_db, random)
                    for parts in ((before[cut:], shared), (shared, after), (other, after))
                )
                found_s = offset_by_sound(recording, RATE, own, RATE, SILENT)
                shift_s = (len(before) - cut) / RATE
                errors_s.append(np.nan if found_s is None else abs(found_s - shift_s))
                alarms.append(offset_by_sound(recording, RATE, unrelated, RATE, SILENT) is not None)
            name = f"{rt60_s:g} s, {snr_db} dB"
            yield name, f"{count * CLIP_S} s", *_tally(errors_s), f"{sum(alarms)}/{len(alarms)}"


def _recordings(videos: Sequence[Path]) -> Iterator[Line]:
    yield "recording", "as it is", *(f"moved by {shift_s:g} s" for shift_s in SHIFTS_S)
    for video in videos:
        (samples, rate), lips = read_sound(video), find_mouths(video)
        sound = samples.mean(axis=1, keepdims=True)
        found = [
            offset_by_lips(sound, rate, [each.delayed(-s) for each in lips], _reach_s(s), SILENT)
            for s in (0, *SHIFTS_S)
        ]
        yield video.name, *("unclear" if s is None else f"{s:.2f}" for s in found)


def _reach_s(shift_s: float) -> float:
    return 1 if abs(shift_s) < 1 else abs(shift_s) + 3


def _mix(utterances: Sequence[Utterance]) -> np.ndarray:
    length = min(len(utterance.sound) for utterance in utterances)
    return np.sum(
        [utterance.sound[:length] / utterance.sound.std() for utterance in utterances], axis=0
    )


def _delayed(sound: np.ndarray, shift_s: float) -> np.ndarray:
    samples = round(shift_s * RATE)
    return np.pad(sound[max(-samples, 0) :], ((max(samples, 0), 0), (0, 0)))


def _device(
    sound: np.ndarray, rt60_s: float, snr_db: float, random: np.random.Generator
) -> np.ndarray:
    """A small microphone that hears as much echo as direct sound."""
    decay = np.logspace(0, -3, int(rt60_s * RATE))
    response = decay * random.normal(size=len(decay))
    response[0] = np.linalg.norm(response)
    low_cut = butter(2, random.uniform(80, 400), "high", fs=RATE, output="sos")
    heard = sosfilt(low_cut, oaconvolve(sound, response)[: len(sound)])
    noisy = heard / heard.std() + random.normal(0, 10 ** (-snr_db / 20), len(heard))
    return (noisy * 10 ** random.uniform(-3, -1)).astype(np.float32)[:, None]


def _tally(errors_s: Sequence[float]) -> Line:
    errors = np.array(errors_s)
    right = errors[errors <= RIGHT_WITHIN_S]
    worst = f"{1000 * right.max():.0f} ms" if len(right) else "–"
    return f"{len(right)}/{len(errors)}", np.sum(errors > RIGHT_WITHIN_S), worst


def _table(lines: Iterator[Line]) -> str:
    header, *body = lines
    return "\n".join(
        f"| {' | '.join(map(str, line))} |" for line in (header, ["---"] * len(header), *body)
    )


def fit_weights(talkers: Sequence[Utterance]) -> np.ndarray:
    """`engine.sync.mouths.WEIGHTS`, from each talker's joined train clips under the next one's."""
    moments = []
    for talker, rival in zip(talkers, [*talkers[1:], talkers[0]], strict=True):
        steps = int(talker.duration_s * STEPS_PER_S)
        seen = movements(talker.lips, 0, steps)
        for delay_s in RIVAL_DELAYS_S:
            over = np.roll(np.resize(rival.sound, len(talker.sound)), int(delay_s * talker.rate))
            mixture = talker.sound / talker.sound.std() + over / over.std()
            heard = sound_rhythm(mixture[:, None], talker.rate, 0, steps, SILENT)
            moments.append(np.cov(np.hstack([seen / seen.std(), heard / heard.std()]).T))
    moment, split = np.mean(moments, axis=0), seen.shape[1]
    lips, sound = (
        np.linalg.inv(block + ridge * np.eye(len(block)))
        for block, ridge in (
            (moment[:split, :split], LIP_RIDGE),
            (moment[split:, split:], SOUND_RIDGE),
        )
    )
    return np.round(1000 * lips @ moment[:split, split:] @ sound).astype(int)
