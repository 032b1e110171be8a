"""How well lips are matched to sound, and how well offsets are found."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.signal import butter, oaconvolve, sosfilt

from avworkbench.engine.av.sync.by_lips import offset_by_lips
from avworkbench.engine.av.sync.by_sound import offset_by_sound
from avworkbench.engine.av.synchrony import best_match, predict_lips
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S, MODEL_RATE
from avworkbench.engine.vision.lip_motion import lip_motion
from avworkbench.lab.tables import markdown_table
from avworkbench.progress import SILENT
from resources.measure.solo_study import strangers

SHIFTS_S = (-0.3, 0.5, -4.3)
RIGHT_WITHIN_S = 0.08
RIVALS = 8
TRIALS = 20

Line = Sequence[object]


def run(corpus: Path) -> str:
    people = strangers(corpus)
    tables = (list(trials(people)) for trials in (match_trials, lip_trials, sound_trials))
    return "\n\n".join(markdown_table(lines[0], lines[1:]) for lines in tables)


def match_trials(people: Sequence[Utterance]) -> Iterator[Line]:
    """Each face against its own voice and against `RIVALS` others, with the lag unknown."""
    yield "length", "people", "own voice preferred", "own above odds of 20", "others above it"
    for seconds in (1, 3, 6):
        chosen, frames = _lasting(people, seconds), seconds * LIP_FRAMES_PER_S
        voices = [predict_lips(each.sound[:, None], each.rate, 0, frames)[0] for each in chosen]
        faces = [lip_motion(each.lips, 0, frames) for each in chosen]
        log_odds = np.array(
            [
                [best_match(voices[at - back], face).log_odds for back in range(RIVALS + 1)]
                for at, face in enumerate(faces)
            ]
        )
        own, others = log_odds[:, :1], log_odds[:, 1:]
        shares = own > others, own > np.log(20), others > np.log(20)
        yield f"{seconds} s", len(chosen), *(f"{each.mean():.1%}" for each in shares)


def lip_trials(people: Sequence[Utterance]) -> Iterator[Line]:
    """The picture is moved by each of `SHIFTS_S`. A clip's own offset is taken from all of it."""
    yield "talkers", "length", "found", "wrong", "moved when in step", "moved by others' sound"
    for name, voices, faces in ("one", 1, 1), ("two at once", 2, 2), ("two, one unseen", 2, 1):
        for seconds in (3, 6, 12):
            chosen, errors_s, moved, misled = _lasting(people, seconds), [], 0, 0
            sounds = [each.sound[: seconds * MODEL_RATE, None] for each in chosen]
            aligned = [each.lips.delayed(_own_offset_s(each)) for each in chosen]
            for at in range(len(chosen)):
                sound = sum(sounds[at - back] for back in range(voices))
                lips = [aligned[at - back] for back in range(faces)]
                for shift_s in SHIFTS_S:
                    early = [each.delayed(-shift_s) for each in lips]
                    found_s = offset_by_lips(sound, MODEL_RATE, early, abs(shift_s) + 1, SILENT)
                    errors_s.append(np.nan if found_s is None else abs(found_s - shift_s))
                moved += bool(offset_by_lips(sound, MODEL_RATE, lips, 1, SILENT))
                misled += bool(offset_by_lips(sounds[at - 2], MODEL_RATE, lips, 5, SILENT))
            alarms = (f"{count}/{len(chosen)}" for count in (moved, misled))
            yield name, f"{seconds} s", *_tally(errors_s), *alarms


def sound_trials(people: Sequence[Utterance]) -> Iterator[Line]:
    """Two devices, each in its own echo and noise, that share only half of what they record."""
    yield "RT60, SNR", "shared", "found", "wrong", "worst error", "found when unrelated"
    random = np.random.default_rng(0)
    said = np.array([each.sound[: 3 * MODEL_RATE] for each in _lasting(people, 3)])
    for rt60_s, snr_db in ((0.3, 20), (1.0, 0)):
        for count in (1, 4):
            errors_s, alarms = [], 0
            for _ in range(TRIALS):
                before, shared, after, other = random.permutation(said)[: 4 * count].reshape(4, -1)
                before = before[random.integers(MODEL_RATE) :]
                recording, *owns = (
                    _device(np.concatenate(parts), rt60_s, snr_db, random)
                    for parts in ((before, shared), (shared, after), (other, after))
                )
                found_s, unrelated_s = (
                    offset_by_sound(recording, MODEL_RATE, own, MODEL_RATE, SILENT) for own in owns
                )
                shift_s = len(before) / MODEL_RATE
                errors_s.append(np.nan if found_s is None else abs(found_s - shift_s))
                alarms += unrelated_s is not None
            name, worst = f"{rt60_s:g} s, {snr_db} dB", f"{1000 * np.nanmax(errors_s):.0f} ms"
            yield name, f"{3 * count} s", *_tally(errors_s), worst, f"{alarms}/{TRIALS}"


def _lasting(people: Sequence[Utterance], seconds: int) -> list[Utterance]:
    return [each for each in people if each.duration_s >= seconds]


def _own_offset_s(person: Utterance) -> float:
    frames = int(person.duration_s * LIP_FRAMES_PER_S)
    predicted = predict_lips(person.sound[:, None], person.rate, 0, frames)[0]
    return best_match(predicted, lip_motion(person.lips, 0, frames)).lag_s


def _device(
    sound: np.ndarray, rt60_s: float, snr_db: float, random: np.random.Generator
) -> np.ndarray:
    """A small microphone that picks up as much echo as direct sound."""
    decay = np.logspace(0, -3, int(rt60_s * MODEL_RATE))
    response = decay * random.normal(size=len(decay))
    response[0] = np.linalg.norm(response)
    low_cut = butter(2, random.uniform(80, 400), "high", fs=MODEL_RATE, output="sos")
    sound = sosfilt(low_cut, oaconvolve(sound, response)[: len(sound)])
    noisy = sound / sound.std() + random.normal(0, 10 ** (-snr_db / 20), len(sound))
    return (noisy * 10 ** random.uniform(-3, -1)).astype(np.float32)[:, None]


def _tally(errors_s: Sequence[float]) -> Line:
    errors = np.array(errors_s)
    return f"{np.sum(errors <= RIGHT_WITHIN_S)}/{len(errors)}", np.sum(errors > RIGHT_WITHIN_S)
