"""A method's result as it is remembered: before the mends, and with no talker's name in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from avworkbench.engine.av.active_speaker.segments import Segment, covered, merged
from avworkbench.engine.core.sliced import Columns
from avworkbench.engine.methods.mends.area import Area
from avworkbench.engine.methods.mends.mend import REST_KEY, Mend
from avworkbench.engine.methods.mends.mended import Mended
from avworkbench.engine.methods.protocol import MethodResult, SeparationInput
from avworkbench.engine.methods.separation import Rendered, Waveforms
from avworkbench.progress import Progress
from avworkbench.workflow.project.document import Project
from avworkbench.workflow.stages.recording import Recording

# Unicode's isolates, which do not show, keep a file's name from passing for one.
STAND_IN = "\u2068talker {}\u2069"
DISOWNED = (
    "{}: the lips do not match the voice, as under a voice-over, so the voice is in the rest. If "
    "it is theirs, correct the offset, give a speaker model, or mark where they speak alone."
)
DISOWNED_IN_PART = (
    "{}: another voice speaks over the lips at {}, and is in the rest. If it is theirs, give it "
    "back with a mend."
)
MOST_NAMED = 6


def stand_in_names(count: int) -> tuple[str, ...]:
    """What methods call the talkers, so that a rename needs no new separation."""
    return tuple(map(STAND_IN.format, range(1, count + 1)))


@dataclass(frozen=True, eq=False)
class Unmended:
    result: MethodResult
    recording: Recording
    speech_in_rest: Sequence[Segment] = ()
    disowned: tuple[tuple[int, Segment], ...] = ()
    """The index of each talker whose lips move under someone else's voice, and when they do."""

    def notes(self, project: Project) -> tuple[str, ...]:
        """The method's own, with the talkers' present names."""
        pattern, talkers = re.compile(STAND_IN.format(r"(\d+)")), project.talkers
        return tuple(
            pattern.sub(lambda found: talkers[int(found[1]) - 1].name, note)
            for note in self.result.notes
        )

    def mended(self, project: Project) -> MethodResult:
        separation, recording = self.result.separation, self.recording
        to_rest = [
            Mend("give", Area(span.start_s, span.stop_s), project.keys[at])
            for at, span in self.disowned
        ]
        if mends := (*to_rest, *project.usable_mends):
            separation = Mended(separation, recording.mixture, recording.rate, project.keys, mends)
        unclaimed = self._unclaimed_speech(project)
        notes = self.notes(project) + _speech_notes(unclaimed)
        return replace(self.result, separation=separation, notes=notes, speech_in_rest=unclaimed)

    def _unclaimed_speech(self, project: Project) -> tuple[Segment, ...]:
        """Speech that the user has mostly given to a talker is no longer worth a note."""
        if not self.speech_in_rest:
            return ()
        given = [
            Segment(mend.area.start_s, mend.area.stop_s)
            for mend in project.usable_mends
            if mend.action == "give" and mend.source in (None, REST_KEY) and mend.target != REST_KEY
        ]
        times_s = np.array([np.linspace(each.start_s, each.stop_s) for each in self.speech_in_rest])
        left = covered(given, times_s).mean(axis=1) < 0.5
        return tuple(compress(self.speech_in_rest, left))


def assessed(
    result: MethodResult, recording: Recording, inputs: SeparationInput, progress: Progress
) -> Unmended:
    """With each talker's confidence, and with what belongs to no talker."""
    from avworkbench.engine.av.confidence import estimate_confidence
    from avworkbench.engine.av.unassigned_speech import unassigned_speech
    from avworkbench.engine.av.voice_overs import voice_overs

    separation, mixture, rate = result.separation, inputs.mixture, inputs.rate
    sources = Rendered(separation, (len(mixture), len(inputs.lips)))
    confidence = estimate_confidence(
        mixture, sources, rate, inputs.lips, inputs.map_blocks, progress.part(0, 0.6)
    )
    result = replace(result, confidence=confidence)
    # Wiener gains add up to one, so only finished sources can leave speech out.
    if not isinstance(separation, Waveforms):
        return Unmended(result, recording)
    disowned, notes = list[tuple[int, Segment]](), result.notes
    for at, own in enumerate(confidence):
        # Where the user has said what a talker sounds like, the voice decides and not the lips.
        if inputs.speakers[at] or inputs.marked[at]:
            continue
        if own.is_other_voice:
            disowned.append((at, Segment(0, max(recording.duration_s, 1))))
            notes += (DISOWNED.format(inputs.names[at]),)
            continue
        track, step = Columns(sources, (at,)), progress.part(0.6, 0.8).step(at, len(confidence))
        if spans := merged(voice_overs(track, rate, own.solo_log_odds, step)):
            disowned += [(at, span) for span in spans]
            notes += (DISOWNED_IN_PART.format(inputs.names[at], _named(spans)),)
    in_rest = unassigned_speech(separation.rest, mixture, rate, progress.part(0.8, 1))
    return Unmended(replace(result, notes=notes), recording, in_rest, tuple(disowned))


def _speech_notes(segments: Sequence[Segment]) -> tuple[str, ...]:
    """One line that names the segments, or none."""
    line = f"speech that was given to no talker is in the rest, at {_named(segments)}"
    return (line,) * bool(segments)


def _named(segments: Sequence[Segment]) -> str:
    def clock(time_s: float) -> str:
        return "{}:{:02}".format(*divmod(round(time_s), 60))

    named = ", ".join(f"{clock(s.start_s)}–{clock(s.stop_s)}" for s in segments[:MOST_NAMED])
    if len(segments) > MOST_NAMED:
        named += f" and {len(segments) - MOST_NAMED} more, up to {clock(segments[-1].stop_s)}"
    return named
