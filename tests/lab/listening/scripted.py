"""Small tests made of tones, and listeners who answer by a rule. No person heard any of it."""

import numpy as np
import soundfile

from avworkbench.lab.listening.building import build_test
from avworkbench.lab.listening.folder import Folder
from avworkbench.lab.listening.order import schedule
from avworkbench.lab.listening.plan import Answer
from avworkbench.lab.listening.recipe import Condition, Excerpt, ListeningRecipe
from avworkbench.workflow.stages.pipeline import Pipeline

PITCHES_HZ = {"reference": 300, "mixture": 500, "ours": 700}
WORDS = "set blue at two"


def tone(path, hz, level=0.1, seconds=4.0, rate=16000, channels=1):
    times = np.arange(round(seconds * rate)) / rate
    samples = level * np.sin(2 * np.pi * (hz + times) * times)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.tile(samples[:, None], channels), rate, "FLOAT")
    return path


def tone_test(place, kind, names=tuple(PITCHES_HZ), items=2, **options):
    conditions = tuple(
        Condition(name, (tone(place / "tones" / f"{at}.wav", hz, 0.3**at),))
        for at, (name, hz) in enumerate(zip(names, PITCHES_HZ.values(), strict=False))
    )
    excerpts = tuple(Excerpt(0, n * 0.25, n * 0.25 + 1, WORDS) for n in range(items))
    return build_test(
        ListeningRecipe(kind, conditions, excerpts, **options), place / "test", Pipeline()
    )


def answer(folder, listener, rule, count=None):
    """`rule` takes the names of a trial's conditions, as they are laid out."""
    folder = Folder.open(getattr(folder, "path", folder))
    sitting = folder.sit(listener)
    for trial in schedule(folder.plan, sitting.listener)[len(sitting.answers) : count]:
        names = [folder.plan.conditions[condition] for condition in trial.order]
        sitting = folder.record(sitting, Answer(trial, 1500, rule(names)))
    return sitting


def rating(**scores):
    return lambda names: tuple(scores[name] for name in names)
