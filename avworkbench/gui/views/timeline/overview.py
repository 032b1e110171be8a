"""The whole recording in one strip, with the part on show marked. Drag it to move the view."""

from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent

from avworkbench.gui.state.jobs import Job
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import theme, translucent
from avworkbench.gui.views.timeline.axes import GUTTER_PX
from avworkbench.gui.views.timeline.lane_images import waveform_image
from avworkbench.gui.views.timeline.time_widget import TimeWidget

HEIGHT_PX = 22
COLUMNS = 2000
GREY = "#858c99"


class Overview(TimeWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._image: QImage | None = None
        self._key: Hashable = None
        self._grip_s = 0.0
        self._job = Job(session)
        self.setFixedHeight(HEIGHT_PX)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setToolTip("The whole recording. Drag to move the view")
        self.setAccessibleName("Overview")
        session.analysis.changed.connect(self._follow_sound)

    def x_of(self, time_s: float) -> float:
        viewport = self.session.viewport
        return GUTTER_PX + time_s / (viewport.duration_s or 1) * viewport.width_px

    def time_at(self, x: float) -> float:
        viewport = self.session.viewport
        return (x - GUTTER_PX) / viewport.width_px * viewport.duration_s

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport = self.session.viewport
        strip = QRect(GUTTER_PX, 0, viewport.width_px, HEIGHT_PX)
        with QPainter(self) as painter:
            painter.fillRect(strip, QColor(theme().base))
            if self._image:
                painter.drawImage(strip, self._image)
            left, right = self.x_of(viewport.start_s), self.x_of(viewport.stop_s)
            painter.setPen(QColor(theme().faint_text))
            painter.setBrush(translucent(theme().text, 0.1))
            width = max(min(right, strip.right()) - left, 3)
            painter.drawRect(QRectF(left, 0, width, HEIGHT_PX - 1))
            self.paint_marks(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        viewport = self.session.viewport
        into_s = self.time_at(event.position().x()) - viewport.start_s
        self._grip_s = into_s if 0 <= into_s <= viewport.span_s else viewport.span_s / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.session.viewport.show(self.time_at(event.position().x()) - self._grip_s)

    def _follow_sound(self) -> None:
        sound = self.session.analysis.sound.value
        if sound is self._key:
            return
        self._key = sound
        self._job.cancel()
        self._show(None)
        if sound and sound.recording.complete:

            def draw(_: object) -> QImage:
                edges = np.linspace(0, sound.recording.length, COLUMNS + 1).astype(int)
                peaks = sound.peaks.between(edges)[0] / (sound.peaks.highest or 1)
                return waveform_image(np.stack([-peaks, peaks]), 2 * HEIGHT_PX, GREY)

            self._job.submit(draw, self._show)

    def _show(self, image: QImage | None) -> None:
        self._image = image
        self.update()
