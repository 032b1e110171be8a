"""The voice that goes with a tracked face, from the video's own sound."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from avworkbench.engine.av.active_speaker.detection import detect_speakers
from avworkbench.engine.av.active_speaker.solo import SURE
from avworkbench.engine.av.lip_predictor import frame_power
from avworkbench.engine.av.voiceprint import voiceprint
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray, read_padded
from avworkbench.engine.vision.identities import TrackSummary, Voice
from avworkbench.engine.vision.lips import Lips
from avworkbench.errors import WorkbenchError
from avworkbench.media.sound import open_sound
from avworkbench.progress import Progress
from avworkbench.workflow.storage.spill import spill

MOST_HEARD_S = 20
LEAST_SPEECH_S = 0.6


class TrackVoices:
    """It decodes the sound only once a voice is asked for, as most videos never need one."""

    def __init__(self, video: Path, progress: Progress) -> None:
        self._video, self._progress = video, progress

    def of(self, track: TrackSummary, lips: Lips) -> Voice | None:
        """Where the face speaks alone, in the liveliest part of its track."""
        if self._sound is None:
            return None
        (sound, rate), heard_s = self._sound, min(track.seen_s, MOST_HEARD_S)
        motion = uniform_filter1d(track.motion, MOST_HEARD_S * LIP_FRAMES_PER_S, mode="constant")
        middle_s = motion.argmax() / LIP_FRAMES_PER_S
        start_s = track.first_s + min(max(middle_s - heard_s / 2, 0), track.seen_s - heard_s)
        excerpt = read_padded(sound, round(start_s * rate), round((start_s + heard_s) * rate))
        speakers = detect_speakers(excerpt, rate, [lips.delayed(-start_s)], self._progress)
        is_own = speakers.alone[:, 0] > SURE
        if (speech_s := is_own.sum() / LIP_FRAMES_PER_S) < LEAST_SPEECH_S:
            return None
        return Voice(voiceprint(frame_power(excerpt, rate, 0, len(is_own))[0, is_own]), speech_s)

    @cached_property
    def _sound(self) -> tuple[SlicedArray, int] | None:
        def speech(block: np.ndarray) -> np.ndarray:
            self._progress(0)
            return np.nan_to_num(block[:, [stream.speech_channel]], posinf=0, neginf=0)

        try:
            stream = open_sound(self._video)
            return spill(map(speech, stream.blocks(warns=False))), stream.rate
        except WorkbenchError:
            # The project's sound may come from another file.
            return None
