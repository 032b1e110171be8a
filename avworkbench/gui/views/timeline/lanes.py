"""The stack of waveform and spectrogram lanes, and the gestures on it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
)

from avworkbench.engine.methods.mends.mend import Mend
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import is_theme_change, theme
from avworkbench.gui.views.timeline.area_tools import LanePlane
from avworkbench.gui.views.timeline.axes import COLOUR_BAR_PX, GUTTER_PX, clock
from avworkbench.gui.views.timeline.lane_layout import Lane, lay_out, least_height_px, title_rect
from avworkbench.gui.views.timeline.lane_painter import LanePainter
from avworkbench.gui.views.timeline.lane_renderer import LaneRenderer
from avworkbench.gui.views.timeline.mend_painter import SELECTION, labels, paint_area
from avworkbench.gui.views.timeline.time_widget import TimeWidget
from avworkbench.workflow.display.captions import describe_mend
from avworkbench.workflow.display.monitor import Signal as Kind

GRAB_PX = 4
DECODING_REDRAW_MS = 400


class Lanes(TimeWidget):
    pointed = Signal(str)
    """A description of what is under the pointer."""
    menu_wanted = Signal(QPoint)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.renderer = LaneRenderer(session)
        self.lanes: list[Lane] = []
        # All but the playhead and the selection, so that playback only copies pixels.
        self._backdrop: QPixmap | None = None
        self._drag: Callable[[QPointF], None] | None = None
        self._release: Callable[[], None] | None = None
        self._decoding = QTimer(self, interval=DECODING_REDRAW_MS, singleShot=True)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Waveforms and spectrograms")
        for signal in (session.changed, session.viewport.changed, self._decoding.timeout):
            signal.connect(self._refresh)
        for signal in (session.viewport.changed, self.renderer.finished):
            signal.connect(self._repaint_all)

    def paint_lanes(self, painter: QPainter) -> None:
        painter.setFont(self.font())
        painter.fillRect(self.rect(), QColor(theme().window))
        lane_painter = LanePainter(painter, self.session, self.renderer)
        for lane in self.lanes:
            lane_painter.paint(lane)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._backdrop is None:
            self._backdrop = QPixmap(self.size() * self.devicePixelRatioF())
            self._backdrop.setDevicePixelRatio(self.devicePixelRatioF())
            with QPainter(self._backdrop) as painter:
                self.paint_lanes(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            mending, source = self.session.mending, self.session.source
            area = None if mending.selected else mending.area
            for lane in self.lanes:
                if area and lane.track == source:
                    paint_area(painter, self._plane(lane), area, SELECTION, 0.2)
            self.paint_marks(painter, 0.12)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.session.viewport.width_px = max(self.width() - GUTTER_PX - COLOUR_BAR_PX, 1)
        self.session.viewport.changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        if is_theme_change(event):
            self._refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        transport, viewport = self.session.transport, self.session.viewport
        point, lane = event.position(), self._lane_at(event.position().toPoint())
        extending = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if lane and lane.talker:
            self.session.choose_talker(lane.talker.key)
        if event.button() == Qt.MouseButton.MiddleButton:
            held_s = self.time_at(point.x())
            self._drag = lambda to: viewport.show(viewport.start_s + held_s - self.time_at(to.x()))
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif lane and self._on_title(lane, point):
            transport.set_monitor(lane.monitor)
        elif lane and (mend := self._mend_at(lane, point)):
            self.session.mending.select_mend(mend)
        elif (
            lane
            and self.session.mending.tool != "time"
            and lane.spectrogram.contains(point.toPoint())
        ):
            self._start_drawing(lane, point, extending)
        else:
            self._start_selecting(lane, point, extending)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        lane = self._lane_at(event.pos())
        if lane and (mend := self._mend_at(lane, QPointF(event.pos()))):
            self.session.mending.select_mend(mend)
        self.menu_wanted.emit(event.globalPos())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, lane = event.position(), self._lane_at(event.position().toPoint())
        self.pointed.emit(self._describe(lane, point) if lane else "")
        if self._drag:
            self._drag(point)
        elif lane and (self._on_title(lane, point) or self._mend_at(lane, point)):
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            on_edge = self._far_edge_s(point.x()) is not None
            self.setCursor(Qt.CursorShape.SizeHorCursor if on_edge else Qt.CursorShape.CrossCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._release:
            self._release()
        self._drag = self._release = None

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")

    def _start_selecting(self, lane: Lane | None, pressed: QPointF, extending: bool) -> None:
        transport = self.session.transport
        anchor_s = self._far_edge_s(pressed.x())
        if anchor_s is None and extending:
            anchor_s = transport.selection_s[0] if transport.selection_s else transport.position_s
        elif anchor_s is None:
            anchor_s = self.time_at(pressed.x())
            transport.select(None)
            transport.seek(anchor_s)

        def drag(to: QPointF) -> None:
            if abs(to.x() - self.x_of(anchor_s)) > GRAB_PX:
                transport.select((anchor_s, self.time_at(to.x())))
                if lane:
                    self.session.mending.draw_on(lane.track)

        self._drag, self._release = drag, self._seek_to_selection
        drag(pressed)

    def _start_drawing(self, lane: Lane, pressed: QPointF, extending: bool) -> None:
        """A rectangle, or a stroke of the brush, which may be added to the last."""
        mending, plane, last = self.session.mending, self._plane(lane), pressed
        dabs = list(mending.area.stroke) if extending and mending.area else []
        self.session.transport.select(None)

        def drag(to: QPointF) -> None:
            nonlocal last
            if mending.tool == "brush":
                dabs.extend(plane.dabs(QLineF(last, to), mending.brush_px / 2))
                area, last = plane.stroke(dabs), to
            else:
                area = plane.rectangle(pressed, to)
            if area:
                mending.select_area(area)
                mending.draw_on(lane.track)

        self.session.transport.seek(self.time_at(pressed.x()))
        self._drag, self._release = drag, self._seek_to_selection
        drag(pressed)

    def _seek_to_selection(self) -> None:
        if span_s := self.session.transport.selection_s:
            self.session.transport.seek(span_s[0])

    def _plane(self, lane: Lane) -> LanePlane:
        return LanePlane(lane, self.session.viewport, self.renderer.scale)

    def _mend_at(self, lane: Lane, point: QPointF) -> Mend | None:
        """The mend whose label is on top there."""
        shown = labels(self._plane(lane), self.session.project, self.fontMetrics())
        return next((mend for mend, label in reversed(list(shown)) if label.contains(point)), None)

    def _far_edge_s(self, x: float) -> float | None:
        """If `x` is on one edge of the selection, the time of the other."""
        edges_s = self.session.transport.selection_s or ()
        pairs = zip(edges_s, reversed(edges_s), strict=True)
        return next((far for near, far in pairs if abs(self.x_of(near) - x) <= GRAB_PX), None)

    def _lane_at(self, point: QPoint) -> Lane | None:
        return next((lane for lane in self.lanes if lane.rect.contains(point)), None)

    def _on_title(self, lane: Lane, point: QPointF) -> bool:
        return title_rect(lane, self.fontMetrics()).contains(point.toPoint())

    def _describe(self, lane: Lane, point: QPointF) -> str:
        if self._on_title(lane, point):
            return "Click to listen to this"
        if not self._drag and (mend := self._mend_at(lane, point)):
            return f"{describe_mend(mend, self.session.project)}   click to select, Del to remove"
        time_s, drawn = self.time_at(point.x()), self.renderer.drawn
        if lane.quality.contains(point.toPoint()):
            return f"{clock(time_s)}   estimated quality, up to 20 dB · orange: doubtful"
        if lane.strip.contains(point.toPoint()):
            return f"{clock(time_s)}   curve: lip motion · top: speaks alone · bottom: box in doubt"
        images = drawn and drawn.lanes.get(lane.id)
        if not (drawn and images) or images.values is None:
            return clock(time_s)
        height = (lane.spectrogram.bottom() + 1 - point.y()) / max(lane.spectrogram.height(), 1)
        across = (time_s - drawn.span_s[0]) / (drawn.span_s[1] - drawn.span_s[0])
        if not (0 <= height < 1 and 0 <= across < 1):
            return clock(time_s)
        columns, rows = images.values.shape
        value = images.values[int(across * columns), int(height * rows)]
        reading = f"gain {value:.2f}" if lane.id.signal is Kind.GAIN else f"{value:.0f} dB"
        return f"{clock(time_s)}   {self.renderer.scale.hz(height):.0f} Hz   {reading}"

    def _refresh(self) -> None:
        project, viewport = self.session.project, self.session.viewport
        self.setMinimumHeight(least_height_px(project, viewport.display))
        self.lanes = lay_out(project, viewport.display, viewport.width_px, self.height())
        self.renderer.want(self.lanes, self.devicePixelRatioF())
        sound = self.session.analysis.sound
        if sound.value and sound.job.busy and not self._decoding.isActive():
            self._decoding.start()
        # New images are painted as soon as they come, and painting now would only delay them.
        if not self.renderer.is_drawing:
            self._repaint_all()

    def _repaint_all(self) -> None:
        self._backdrop = None
        self.update()
