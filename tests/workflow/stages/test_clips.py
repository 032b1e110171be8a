from dataclasses import replace
from pathlib import Path

import numpy as np

from avworkbench.resources import resource
from avworkbench.workflow.stages.clips import warn_of_absence
from avworkbench.workflow.storage.speaker import SpeakerModel


def test_brief_losses_of_a_face_are_neither_named_nor_counted(caplog):
    lips = SpeakerModel.load(resource("demo/speaker1.avspeaker")).utterances()[0].lips
    lips = replace(lips, times_s=np.arange(200) / 25, confidence=np.ones(200))
    lips.confidence[:1] = lips.confidence[150:160] = 0
    warn_of_absence(Path("a.mp4"), "Ann", lips)
    lips.confidence[50:100] = 0
    warn_of_absence(Path("a.mp4"), "Ann", lips)
    assert caplog.messages == ["a.mp4: Ann cannot be seen from 2.0 to 4.0 s"]
