"""Tracks the real faces, fits the teacher to them, and labels the voices with predicted lips.

python -m resources.make_weights.prepare CORPUS DATA
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from tqdm import tqdm

from avworkbench.engine.core.clock import MODEL_RATE
from avworkbench.engine.methods.neural.dataset import SpeakerData, speaker_data
from avworkbench.workflow.stages.clips import list_clips, read_utterances
from resources.make_weights.corpus import read_faces
from resources.make_weights.teacher import SpeechEncoder, fit_teacher

TEACHER_FRAMES = 1500
"""The teacher takes at most this much of one person, or it would learn GRID's two talkers alone."""


def track_faces(corpus: Path, data: Path) -> None:
    """Each person's clips, end to end. People who are already in `data` are skipped."""
    (data / "faces").mkdir(parents=True, exist_ok=True)
    folders = {f"grid-{each.parent.name}": each for each in corpus.glob("grid/*/train")}
    folders |= {each.name: each for each in corpus.glob("faces/*")}
    for name, folder in tqdm(sorted(folders.items()), "Faces"):
        target = data / "faces" / f"{name}.npz"
        if not target.exists():
            person = speaker_data(read_utterances(list_clips([folder])))
            sound = person.sound.ravel() / np.abs(person.sound).max()
            opus = target.with_suffix(".opus")
            soundfile.write(opus, sound, MODEL_RATE, "OPUS", format="OGG", compression_level=0.89)
            np.savez_compressed(target, motion=person.motion.astype(np.float16), seen=person.seen)


def label_voices(corpus: Path, data: Path) -> None:
    encoder, people = SpeechEncoder(), [p[:TEACHER_FRAMES] for p in read_faces(data).values()]
    encodings = [encoder(person.sound.ravel())[person.seen] for person in people]
    motions = [_at_unit_size(person) for person in people]
    teacher, residuals = fit_teacher(encodings, motions)
    np.savez(data / "residuals.npz", *residuals)
    labels = {}
    for path in tqdm(sorted(corpus.glob("voices/*/*.opus")), "Voices"):
        predicted = encoder(soundfile.read(path, dtype="float32")[0]) @ teacher
        # Steps of 1/16 are far under the noise that training adds, and compress well.
        labels[f"{path.parent.name}/{path.stem}"] = (np.rint(16 * predicted) / 16).astype("f2")
    np.savez_compressed(data / "predicted_lips.npz", **labels)


def _at_unit_size(person: SpeakerData) -> np.ndarray:
    motion = person.motion[person.seen]
    return motion / np.sqrt(np.mean(motion**2))


if __name__ == "__main__":
    track_faces(*map(Path, sys.argv[1:]))
    label_voices(*map(Path, sys.argv[1:]))
