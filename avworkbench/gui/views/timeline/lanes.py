"""The stack of waveform and spectrogram lanes, and the gestures on it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent

from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import is_theme_change, theme
from avworkbench.gui.views.timeline.axes import COLOUR_BAR_PX, GUTTER_PX, clock
from avworkbench.gui.views.timeline.lane_layout import Lane, lay_out, least_height_px
from avworkbench.gui.views.timeline.lane_painter import LanePainter, title_rect
from avworkbench.gui.views.timeline.lane_renderer import LaneRenderer
from avworkbench.gui.views.timeline.time_widget import TimeWidget
from avworkbench.workflow.display.monitor import Signal as Kind

GRAB_PX = 4
DECODING_REDRAW_MS = 400


class Lanes(TimeWidget):
    pointed = Signal(str)
    """A description of what is under the pointer."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.renderer = LaneRenderer(session)
        self.lanes: list[Lane] = []
        # All but the playhead and the selection, so that playback only copies pixels.
        self._backdrop: QPixmap | None = None
        self._drag: Callable[[float], None] | None = None
        self._release: Callable[[], None] | None = None
        self._decoding = QTimer(self, interval=DECODING_REDRAW_MS, singleShot=True)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Waveforms and spectrograms")
        for signal in (session.changed, session.viewport.changed, self._decoding.timeout):
            signal.connect(self._refresh)
        self.renderer.finished.connect(self._repaint_all)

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
            self.paint_marks(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.session.viewport.width_px = max(self.width() - GUTTER_PX - COLOUR_BAR_PX, 1)
        self.session.viewport.changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        if is_theme_change(event):
            self._refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        transport, viewport = self.session.transport, self.session.viewport
        point, lane = event.position(), self._lane_at(event.position().toPoint())
        if lane and lane.talker:
            self.session.choose_talker(lane.talker.key)
        if event.button() == Qt.MouseButton.MiddleButton:
            held_s = self.time_at(point.x())
            self._drag = lambda x: viewport.show(viewport.start_s + held_s - self.time_at(x))
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif lane and self._on_title(lane, point):
            transport.set_monitor(lane.monitor)
        else:
            self._start_selecting(
                point.x(), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, lane = event.position(), self._lane_at(event.position().toPoint())
        self.pointed.emit(self._describe(lane, point) if lane else "")
        if self._drag:
            self._drag(point.x())
        elif lane and self._on_title(lane, point):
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

    def _start_selecting(self, pressed_x: float, extending: bool) -> None:
        transport = self.session.transport
        anchor_s = self._far_edge_s(pressed_x)
        if anchor_s is None and extending:
            anchor_s = transport.selection_s[0] if transport.selection_s else transport.position_s
        elif anchor_s is None:
            anchor_s = self.time_at(pressed_x)
            transport.select(None)
            transport.seek(anchor_s)

        def drag(x: float) -> None:
            if abs(x - self.x_of(anchor_s)) > GRAB_PX:
                transport.select((anchor_s, self.time_at(x)))

        def release() -> None:
            if transport.selection_s:
                transport.seek(transport.selection_s[0])

        self._drag, self._release = drag, release
        drag(pressed_x)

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
        time_s, drawn = self.time_at(point.x()), self.renderer.drawn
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
        self._repaint_all()

    def _repaint_all(self) -> None:
        self._backdrop = None
        self.update()
