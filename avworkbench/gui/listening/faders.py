"""MUSHRA's continuous quality scale, and a fader on it."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QWidget

from avworkbench.gui.views.theme import theme, translucent
from avworkbench.lab.listening.plan import TOP_RATING

GRADES = ("Bad", "Poor", "Fair", "Good", "Excellent")
MARKS = range(0, TOP_RATING + 1, TOP_RATING // len(GRADES))
MARGIN_PX = 14


def _y_px(widget: QWidget, rating: float) -> float:
    return MARGIN_PX + (1 - rating / TOP_RATING) * (widget.height() - 2 * MARGIN_PX)


class RatingScale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Excellent  100  "))

    def paintEvent(self, event: QPaintEvent) -> None:
        def write(rating: float, text: str, side: Qt.AlignmentFlag) -> None:
            area = QRectF(0, _y_px(self, rating) - 12, self.width() - 8, 24)
            painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, text)

        with QPainter(self) as painter:
            for grade, marks in zip(GRADES, pairwise(MARKS), strict=True):
                write(sum(marks) / 2, grade, Qt.AlignmentFlag.AlignLeft)
            painter.setPen(QColor(theme().faint_text))
            for mark in MARKS:
                write(mark, str(mark), Qt.AlignmentFlag.AlignRight)


class Fader(QAbstractSlider):
    """It starts with no rating, and moves only while its own sound is the one chosen."""

    wanted = Signal()
    rated = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(maximum=TOP_RATING, value=TOP_RATING // 2)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(52, 170)
        self.rating: int | None = None
        self.is_live = False
        self.valueChanged.connect(self.rate)

    def rate(self, rating: int) -> None:
        if self.is_live:
            self.setValue(rating)
            self.rating = self.value()
            self.rated.emit()
        elif self.rating is not None:
            self.setValue(self.rating)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(self.is_live)
        if self.is_live:
            self.mouseMoveEvent(event)
        else:
            self.wanted.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            bottom, top = _y_px(self, 0), _y_px(self, TOP_RATING)
            self.rate(round(TOP_RATING * (bottom - event.position().y()) / (bottom - top)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, middle = theme(), self.width() / 2
        ink = QColor(colours.accent if self.is_live else colours.faint_text)

        def draw_groove(rating: int, colour: QColor) -> None:
            painter.setPen(QPen(colour, 6, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QPointF(middle, _y_px(self, 0)), QPointF(middle, _y_px(self, rating)))

        with QPainter(self) as painter:
            painter.fillRect(self.rect(), translucent(colours.accent, 0.1 * self.is_live))
            for mark in MARKS:
                line = QRectF(0, round(_y_px(self, mark)), self.width(), 1)
                painter.fillRect(line, translucent(colours.line, 0.6))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_groove(TOP_RATING, QColor(colours.line))
            if self.rating is None:
                return
            draw_groove(self.rating, ink)
            handle = QRectF(middle - 20, _y_px(self, self.rating) - 11, 40, 22)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            painter.drawRoundedRect(handle, 5, 5)
            painter.setPen(QColor(colours.on_accent))
            painter.drawText(handle, Qt.AlignmentFlag.AlignCenter, str(self.rating))
