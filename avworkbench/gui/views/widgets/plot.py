"""A small pyqtgraph plot that follows the theme and stays where it is put."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal

from avworkbench.gui.views.theme import is_theme_change, theme


class Plot(pg.PlotWidget):
    restyled = Signal()

    def __init__(self, bottom: str = "", left: str = "") -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(180, 130)
        self.setAntialiasing(True)
        self.name_axes(bottom, left)
        self._restyle()

    def name_axes(self, bottom: str, left: str) -> None:
        for side, label in (("bottom", bottom), ("left", left)):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setLabel(label)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if is_theme_change(event) and self.__dict__.get("plotItem"):
            self._restyle()
            self.restyled.emit()

    def _restyle(self) -> None:
        self.setBackground(theme().base)
        for side in ("bottom", "left", "top"):
            self.getAxis(side).setPen(theme().line)
            self.getAxis(side).setTextPen(theme().faint_text)
