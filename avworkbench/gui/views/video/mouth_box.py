"""A talker's box on the picture, which can be dragged and resized."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from avworkbench.engine.vision.boxes import Box
from avworkbench.gui.views.theme import plot_pen, text_colour_on

LEAST_PIXELS = 8
ROOMY_PX = 36
LABEL_PX, LABEL_GAP_PX = 24, 5


class MouthBox(pg.ROI):
    def __init__(self) -> None:
        super().__init__((0, 0), (LEAST_PIXELS, LEAST_PIXELS), rotatable=False)
        self.held = False
        self.setAcceptedMouseButtons(Qt.MouseButton.LeftButton)
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self.handleSize = 4
        for x, y in ((0, 0), (0, 1), (1, 0), (1, 1)):
            self.addScaleHandle((x, y), (1 - x, 1 - y))
        self.label = pg.TextItem(anchor=(0, 0))
        self._look: tuple[str, str, bool, bool] | None = None

    @property
    def box(self) -> Box:
        width, height = (max(side, LEAST_PIXELS) for side in self.size())
        return Box(float(self.pos().x()), float(self.pos().y()), float(width), float(height))

    def place(self, box: Box | None) -> None:
        self.setVisible(box is not None)
        self.label.setVisible(box is not None)
        # Placing it again would repaint the whole picture.
        if box and not self.held and box != self.box:
            self.blockSignals(True)
            self.setPos(box.x, box.y, update=False)
            self.setSize((box.width, box.height))
            self.blockSignals(False)
            self.fit_view()

    def fit_view(self) -> None:
        """Four handles would hide a box that is small on the screen. The label stays in sight."""
        if (canvas := self.getViewBox()) is None:
            return
        box, pixel = self.box, canvas.viewPixelSize()[0]
        for handle in self.getHandles()[:-1]:
            handle.setVisible(box.width > ROOMY_PX * pixel)
        below = box.y + box.height + LABEL_GAP_PX * pixel
        lowest = max(canvas.viewRect().bottom() - LABEL_PX * pixel, box.y + box.height * 0.7)
        self.label.setPos(box.x, min(below, lowest))

    def dress(self, name: str, colour: str, current: bool, doubtful: bool) -> None:
        if (look := (name, colour, current, doubtful)) == self._look:
            return
        self._look = look
        style = Qt.PenStyle.DashLine if doubtful else Qt.PenStyle.SolidLine
        self.setPen(plot_pen(colour, width=2.5 if current else 1.5, style=style))
        self.hoverPen = plot_pen(colour, width=3.5)
        for handle in self.getHandles():
            handle.pen = handle.currentPen = plot_pen(colour, width=1.5)
        self.label.fill = pg.mkBrush(colour)
        self.label.setText(name + " ?" * doubtful, text_colour_on(colour))
