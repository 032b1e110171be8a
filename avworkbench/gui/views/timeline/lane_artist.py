"""Keeps the lanes' images up with the view, the result and the curves."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from avworkbench.gui.state.jobs import Job
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import theme
from avworkbench.gui.views.timeline.lane_images import Drawn, LaneOrder, Order, draw
from avworkbench.gui.views.timeline.lane_layout import Lane
from avworkbench.workflow.display.spectrogram import Columns, Scale, Sheet

MARGIN_SHARE = 0.125
"""This much is drawn beyond each side, so that a pan has something to show at once."""


class LaneArtist(QObject):
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.drawn: Drawn | None = None
        self._session = session
        self._job = Job(self, preempts=False)
        self._order: Order | None = None
        self._sheet_key: object = None
        session.document.opened.connect(self._forget)

    @property
    def scale(self) -> Scale:
        """The user's, up to the highest frequency that the recording has."""
        scale, recording = self._session.viewport.display.scale, self._session.analysis.recording
        return replace(scale, top_hz=min(scale.top_hz, recording.rate / 2)) if recording else scale

    @property
    def is_current(self) -> bool:
        return self.drawn is not None and self.drawn.order is self._order

    def want(self, lanes: Sequence[Lane], pixel_ratio: float) -> None:
        session = self._session
        if (sheet := self._sheet(pixel_ratio)) is None:
            return
        order = Order(
            sheet,
            tuple(self._lane_order(lane, pixel_ratio) for lane in lanes),
            session.project.curves,
            session.viewport.display.range_db,
            session.project.index_of(session.talker_key) or 0,
        )
        if order != self._order:
            self._order = order
            self._job.submit(lambda _: draw(order), self._show)

    def _forget(self) -> None:
        self._job.cancel()
        self.drawn = self._order = self._sheet_key = None

    def _show(self, drawn: Drawn) -> None:
        self.drawn = drawn
        self.finished.emit()

    def _sheet(self, pixel_ratio: float) -> Sheet | None:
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
        parts = (
            recording,
            sound.peaks,
            separation,
            Columns(first, last - first + 1, step),
            self.scale,
        )
        # While the sound is being decoded, the same view has more to show each time.
        key = parts, len(recording.mixture)
        if self._order and key == self._sheet_key:
            return self._order.sheet
        self._sheet_key = key
        return Sheet(*parts)

    def _lane_order(self, lane: Lane, pixel_ratio: float) -> LaneOrder:
        analysis, key = self._session.analysis, lane.id.talker_key
        order = LaneOrder(
            lane.id,
            self._session.project.index_of(key) or 0,
            lane.talker.colour if lane.talker else theme().faint_text,
            round(lane.waveform.height() * pixel_ratio),
            round(lane.strip.height() * pixel_ratio),
            not lane.spectrogram.isEmpty(),
        )
        if key is None:
            return order
        return replace(
            order,
            truth=analysis.truths[order.talker],
            activity=(analysis.activities.value or {}).get(key),
            lips=(analysis.lips.value or {}).get(key),
            solo=tuple((analysis.solo.value or {}).get(key, ())),
        )
