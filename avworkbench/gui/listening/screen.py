"""A trial's picture, which follows the sound."""

from pathlib import Path

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from avworkbench.gui.state.jobs import Job
from avworkbench.gui.views.video.picture import BACKGROUND
from avworkbench.media.video import Frame, FrameReader


class Screen(QWidget):
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__(minimumWidth=200, minimumHeight=150, accessibleName="The talker")
        self.frame: Frame | None = None
        self._reader: FrameReader | None = None
        self._job = Job(self, preempts=False)

    def load(self, path: Path | None) -> None:
        self.release()
        self._job = Job(self, preempts=False)
        self._reader = None if path is None else FrameReader(path)
        self.setVisible(path is not None)

    def release(self) -> None:
        self._job.close()
        self._job.deleteLater()
        if self._reader:
            self._reader.close()
        self._reader = self.frame = None

    def show_time(self, time_s: float) -> None:
        if reader := self._reader:
            self._job.submit(lambda _: reader.frame_at(time_s), self._show, self.failed.emit)

    def _show(self, frame: Frame) -> None:
        if self.frame is None or frame.time_s != self.frame.time_s:
            self.frame = frame
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(BACKGROUND))
            if self.frame is None:
                return
            height, width, _ = self.frame.rgb.shape
            image = QImage(
                self.frame.rgb.data, width, height, 3 * width, QImage.Format.Format_RGB888
            )
            area = QRect()
            area.setSize(image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            area.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(area, image)
