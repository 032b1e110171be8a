"""The time axis. Dragging along it scrubs."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import theme
from avworkbench.gui.views.timeline.axes import tick_time, ticks, time_step_s
from avworkbench.gui.views.timeline.time_widget import TimeWidget

TICK_SPACING_PX = 80


class Ruler(TimeWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setFixedHeight(self.fontMetrics().height() + 7)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setToolTip("Drag to scrub")
        self.setAccessibleName("Time axis")

    def paint_axis(self, painter: QPainter) -> None:
        viewport = self.session.viewport
        painter.setFont(self.font())
        painter.fillRect(self.rect(), QColor(theme().window))
        painter.setPen(QColor(theme().faint_text))
        step_s = time_step_s(viewport.span_s * TICK_SPACING_PX / viewport.width_px)
        for time_s in ticks(viewport.start_s, viewport.stop_s, step_s):
            x = round(self.x_of(time_s))
            painter.drawLine(x, self.height() - 5, x, self.height())
            label = tick_time(time_s, step_s, viewport.stop_s)
            painter.drawText(x - 50, 0, 100, self.height() - 5, Qt.AlignmentFlag.AlignCenter, label)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_axis(painter)
            self.paint_marks(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.session.transport.seek(self.time_at(event.position().x()))
