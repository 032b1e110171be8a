"""The spatial method against pyroomacoustics' separators, on the same sound in the same run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soxr
from scipy.optimize import linear_sum_assignment

from avworkbench.engine.audio.metrics import bss_eval_db
from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.spatial.method import demix_spatial
from avworkbench.engine.vision.activity import Activity, Thresholds, lip_activity
from avworkbench.lab.grid import clips, join_utterances, read_utterances
from avworkbench.lab.peers import PEERS
from avworkbench.lab.rooms import Noise, Room, record
from avworkbench.lab.tables import markdown_table
from avworkbench.media.sound import read_sound
from avworkbench.progress import SILENT
from avworkbench.workflow.stages.tracking import find_mouths

RATE = 16_000
CLIPS_A_TALKER = 4
FIRST_SEED = 1000
"""The method's settings were chosen on `train/` clips, in rooms with seeds below 200."""
PAIRS = (("s1", "s4"), ("s4", "s1"), ("s1", "s1"), ("s4", "s4"))
TRIO = ("s1", "s4", "s1")
ROOMS = 12
COLUMNS = ("microphone 1", "best peer", "spatial", "lead", "without lips", "from the lips")


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    inputs: MultichannelInput
    images: np.ndarray


@dataclass(frozen=True)
class Result:
    name: str
    peer: str
    sdr_db: tuple[float, ...]
    """In the order of `COLUMNS`."""


def run(corpus: Path) -> str:
    utterances = read_test_utterances(corpus)
    seeds = iter(range(FIRST_SEED, FIRST_SEED + 100))

    def rooms(groups: Sequence[Sequence[str]], microphones: int) -> Iterator[Case]:
        for talker_names, seed in zip(groups, seeds, strict=False):
            room = random_room(seed, microphones, "white" if seed % 3 else "diffuse")
            yield room_case(utterances, talker_names, room)

    sections = {
        "Two talkers, two microphones": rooms(PAIRS * (ROOMS // len(PAIRS)), 2),
        "Three talkers, two microphones": rooms([TRIO] * 4, 2),
        "Four microphones": rooms([PAIRS[0], TRIO], 4),
    }
    tables = [_table("Scenes", [_measure(case) for case in _scenes(corpus)])]
    for title, cases in sections.items():
        results = [_measure(case) for case in cases]
        mean = Result("**mean**", "", tuple(np.mean([each.sdr_db for each in results], axis=0)))
        tables.append(_table(title, [*results, mean]))
    return "\n\n".join(tables) + "\n"


def read_test_utterances(corpus: Path) -> dict[str, list[Utterance]]:
    """Every fourth of the man's 79 clips, and all 9 of the woman's."""
    return {
        name: read_utterances(clips(corpus / "grid" / name / "test")[::step])
        for name, step in (("s1", 4), ("s4", 1))
    }


def random_room(seed: int, microphones: int = 2, noise: Noise = "white") -> Room:
    """RT60 from 0.15 to 0.6 s, spacing from 5 to 30 cm and SNR from 5 to 30 dB."""
    rt60_s, spacing_m, snr_db = np.random.default_rng([seed, 0]).uniform(
        (0.15, 0.05, 5.0), (0.6, 0.3, 30.0)
    )
    return Room(float(rt60_s), float(spacing_m), float(snr_db), microphones, noise, seed)


def room_case(
    utterances: dict[str, list[Utterance]], talker_names: Sequence[str], room: Room
) -> Case:
    """The talkers at equal level, all speaking at once. Two of one voice say different clips."""
    random = np.random.default_rng(room.seed)
    unsaid = {name: iter(random.permutation(len(pool))) for name, pool in utterances.items()}
    joined = [
        join_utterances([utterances[name][next(unsaid[name])] for _ in range(CLIPS_A_TALKER)])
        for name in talker_names
    ]
    sounds = [
        soxr.resample(utterance.sound / utterance.sound.std(), utterance.rate, RATE)
        for utterance in joined
    ]
    length = min(map(len, sounds))
    recording = record(room, np.stack([sound[:length] for sound in sounds], axis=1), RATE)
    activities = tuple(
        lip_activity(utterance.lips, length / RATE, Thresholds()) for utterance in joined
    )
    name = (
        f"{' + '.join(talker_names)}, {room.rt60_s:.2f} s, {100 * room.spacing_m:.0f} cm, "
        f"{room.snr_db:.0f} dB {room.noise}"
    )
    lips = tuple(utterance.lips for utterance in joined)
    return Case(
        name, MultichannelInput(recording.mixture, RATE, activities, lips=lips), recording.images
    )


def _scenes(corpus: Path) -> Iterator[Case]:
    for name in ("two-mics", "room"):
        video = corpus / "scenes" / f"{name}.mkv"
        mixture, rate = read_sound(video)
        images = np.hstack([read_sound(video.with_suffix(f".speaker{n}.flac"))[0] for n in (1, 2)])
        duration_s = len(mixture) / rate
        lips = tuple(find_mouths(video))
        faces = tuple(lip_activity(each, duration_s, Thresholds()) for each in lips)
        for new_rate in (rate, RATE):
            inputs = MultichannelInput(
                soxr.resample(mixture, rate, new_rate), new_rate, faces, lips=lips
            )
            label = f"`{video.name}`, {new_rate / 1000:g} kHz"
            yield Case(label, inputs, soxr.resample(images, rate, new_rate))


def _measure(case: Case) -> Result:
    """Only with the lips must the outputs come in the right order."""
    inputs, images = case.inputs, case.images
    microphones, talkers = inputs.mixture.shape[1], images.shape[1]
    mixture = inputs.mixture[:]
    peers = {
        str(peer): _best_order_sdr_db(peer.separate(mixture, talkers), images)
        for peer in PEERS
        if peer.handles(microphones, talkers)
    }
    best = max(peers, key=peers.__getitem__)
    spatial = _sdr_db(demix_spatial(inputs, progress=SILENT).sources[:], images)
    unseen = replace(inputs, activities=tuple(map(_unseen, inputs.activities)), lips=())
    blind = _best_order_sdr_db(demix_spatial(unseen, progress=SILENT).sources[:], images)
    untouched = _sdr_db(mixture[:, [0] * talkers], images)
    row = (untouched, peers[best], spatial, spatial - peers[best], blind, spatial - blind)
    return Result(case.name, best, row)


def _unseen(activity: Activity) -> Activity:
    return replace(activity, seen=np.zeros_like(activity.seen))


def _sdr_db(estimates: np.ndarray, images: np.ndarray) -> float:
    return float(bss_eval_db(estimates, images)[0].mean())


def _best_order_sdr_db(estimates: np.ndarray, images: np.ndarray) -> float:
    talkers = range(images.shape[1])
    scores = np.array([bss_eval_db(estimates[:, [k] * len(talkers)], images)[0] for k in talkers])
    return float(scores[linear_sum_assignment(scores, maximize=True)].mean())


def _table(title: str, results: Sequence[Result]) -> str:
    rows = [(each.name, *(f"{db:.1f}" for db in each.sdr_db), each.peer) for each in results]
    return f"### {title}\n\n{markdown_table(('SDR in dB', *COLUMNS, 'which peer'), rows)}"
