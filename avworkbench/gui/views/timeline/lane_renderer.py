"""Keeps the lanes' images up with the view, the result and the curves."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from avworkbench.gui.state.jobs import Job
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import theme
from avworkbench.gui.views.timeline.lane_images import Drawn, LaneRequest, RenderRequest, draw
from avworkbench.gui.views.timeline.lane_layout import Lane
from avworkbench.workflow.display.spectrogram import FrequencyAxis, Spectrogram, TimeAxis

MARGIN_SHARE = 0.125
"""This much is drawn beyond each side, so that a pan has something to show at once."""


class LaneRenderer(QObject):
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.drawn: Drawn | None = None
        self._session = session
        self._job = Job(self, preempts=False)
        self._request: RenderRequest | None = None
        self._spectra_key: object = None
        session.document.opened.connect(self._forget)

    @property
    def scale(self) -> FrequencyAxis:
        """The user's, up to the highest frequency that the recording has."""
        scale, recording = self._session.viewport.display.scale, self._session.analysis.recording
        return replace(scale, top_hz=min(scale.top_hz, recording.rate / 2)) if recording else scale

    @property
    def is_current(self) -> bool:
        return self.drawn is not None and self.drawn.request is self._request

    @property
    def is_drawing(self) -> bool:
        return self._job.busy

    def want(self, lanes: Sequence[Lane], pixel_ratio: float) -> None:
        session = self._session
        if (spectra := self._spectra(pixel_ratio)) is None:
            return
        request = RenderRequest(
            spectra,
            tuple(self._lane_order(lane, pixel_ratio) for lane in lanes),
            session.project.curves,
            session.viewport.display.range_db,
            session.project.index_of(session.talker_key) or 0,
        )
        if request != self._request:
            self._request = request
            self._job.submit(lambda _: draw(request, self.drawn), self._show)

    def _forget(self) -> None:
        self._job.cancel()
        self.drawn = self._request = self._spectra_key = None

    def _show(self, drawn: Drawn) -> None:
        self.drawn = drawn
        self.finished.emit()

    def _spectra(self, pixel_ratio: float) -> Spectrogram | None:
        analysis, viewport = self._session.analysis, self._session.viewport
        if (sound := analysis.sound.value) is None:
            return None
        recording, result = sound.recording, analysis.result
        step = max(round(viewport.span_s * recording.rate / (viewport.width_px * pixel_ratio)), 1)
        margin_s = MARGIN_SHARE * viewport.span_s
        first, last = (
            int(min(max(time_s, 0), viewport.duration_s) * recording.rate) // step
            for time_s in (viewport.start_s - margin_s, viewport.stop_s + margin_s)
        )
        separation = result.method_result.separation if result else None
        columns = TimeAxis(first, last - first + 1, step)
        parts = recording, sound.peaks, separation, columns, self.scale
        # While the sound is being decoded, the same view has more to show each time.
        key = parts, len(recording.mixture)
        if self._request and key == self._spectra_key:
            return self._request.spectra
        self._spectra_key = key
        return Spectrogram(*parts)

    def _lane_order(self, lane: Lane, pixel_ratio: float) -> LaneRequest:
        analysis, key = self._session.analysis, lane.id.talker_key
        request = LaneRequest(
            lane.id,
            self._session.project.index_of(key) or 0,
            lane.talker.colour if lane.talker else theme().faint_text,
            round(lane.waveform.height() * pixel_ratio),
            round(lane.strip.height() * pixel_ratio),
            not lane.spectrogram.isEmpty(),
        )
        if key is None:
            return request
        confidences = analysis.result.method_result.confidence if analysis.result else ()
        return replace(
            request,
            confidence=confidences[request.talker] if confidences else None,
            truth=analysis.truths[request.talker],
            activity=(analysis.activities.value or {}).get(key),
            lips=(analysis.lips.value or {}).get(key),
            solo=tuple((analysis.solo.value or {}).get(key, ())),
        )
