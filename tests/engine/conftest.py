import pytest
import soxr

from avworkbench.engine.av.utterance import Utterance
from avworkbench.media.sound import read_sound
from avworkbench.resources import resource
from avworkbench.workflow.demo import DEMO_VIDEO


@pytest.fixture(scope="session")
def demo_talkers(demo_pipeline):
    """Each one's tracked lips and clean voice at 16 kHz. No weights have met either."""
    talkers = []
    for number, lips in enumerate(demo_pipeline.faces(DEMO_VIDEO), 1):
        sound, rate = read_sound(resource(f"demo/demo.speaker{number}.flac"))
        talkers.append(Utterance(soxr.resample(sound[:, 0], rate, 16_000), 16_000, lips.excerpt()))
    return talkers
