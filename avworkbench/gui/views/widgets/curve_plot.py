"""The gain curves over a histogram of the recording's gains, with handles to drag."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from avworkbench.engine.methods.curves import PAPER_KINDS, CurveKind, GainCurve
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import plot_pen, theme, translucent
from avworkbench.gui.views.widgets.plot import Plot
from avworkbench.workflow.display.spectrogram import HISTOGRAM_BINS

GAINS = np.linspace(0, 1, 201)
AXIS_DB = (-8, 0, 8)
# Told apart by dashes as well as by colour.
LOOKS: dict[CurveKind, tuple[str, Qt.PenStyle]] = {
    "h1": ("#8d95a3", Qt.PenStyle.SolidLine),
    "h2": ("#3d9be0", Qt.PenStyle.DashLine),
    "h3": ("#009e73", Qt.PenStyle.DotLine),
    "h4": ("#e08a00", Qt.PenStyle.DashDotLine),
    "free": ("#cc79a7", Qt.PenStyle.SolidLine),
}
THRESHOLDS: dict[str, tuple[str, CurveKind]] = {
    "alpha": ("α", "h2"),
    "beta1": ("β1", "h4"),
    "beta2": ("β2", "h4"),
}


def with_parameter(curve: GainCurve, name: str, value: float) -> GainCurve:
    """A threshold brings in the curve that uses it, and one beta pushes the other along."""
    changes: dict[str, Any] = {name: round(min(max(value, 0.0), 1.0), 3)}
    if name in THRESHOLDS:
        changes["kind"] = THRESHOLDS[name][1]
    if name == "beta1":
        changes["beta2"] = max(curve.beta2, changes[name])
    if name == "beta2":
        changes["beta1"] = min(curve.beta1, changes[name])
    return replace(curve, **changes)


class _Handle(pg.TargetItem):
    """It reports drags and never moves itself: the project's curve places it."""

    def __init__(self, session: Session, colour: str, on_drag: Any, on_remove: Any = None) -> None:
        super().__init__(size=11, symbol="o", pen=plot_pen(colour, width=2), hoverBrush=colour)
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self._document, self._on_drag, self._on_remove = session.document, on_drag, on_remove

    def mouseDragEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        event.accept()
        if event.isStart():
            self._document.begin_gesture()
        point = self.getViewBox().mapSceneToView(event.scenePos())
        self._on_drag(point.x(), point.y())
        if event.isFinish():
            self._document.end_gesture()

    def mouseClickEvent(self, event: Any) -> None:
        if self._on_remove and (event.double() or event.button() == Qt.MouseButton.RightButton):
            event.accept()
            self._on_remove()


class CurvePlot(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__("Wiener gain", "Applied gain")
        self._session = session
        self._shown: GainCurve | None = None
        self._counts: np.ndarray | None = None
        self.setAccessibleName("Gain curve")
        self.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)
        self.showAxis("top")
        self.getAxis("top").setTicks(
            [[(1 / (1 + 10 ** (-db / 10)), f"{db} dB".replace("-", "−")) for db in AXIS_DB]]
        )
        for side in ("left", "bottom"):
            self.getAxis(side).setTicks([[(n / 5, f"{n / 5:g}") for n in range(6)]])
        self._histogram = pg.PlotCurveItem(pen=None, fillLevel=0)
        self.addItem(self._histogram)
        self._legend = self.addLegend(offset=(4, 2), verSpacing=-8, colCount=1)
        self._legend.mouseDragEvent = lambda event: None
        self._curves = {kind: pg.PlotCurveItem(antialias=True) for kind in LOOKS}
        for kind, item in self._curves.items():
            self.addItem(item)
            if kind in PAPER_KINDS:
                self._legend.addItem(item, kind.upper())
        self.handles: dict[str, _Handle] = {}
        for name, (symbol, kind) in THRESHOLDS.items():
            handle = _Handle(session, LOOKS[kind][0], partial(self._drag_threshold, name))
            handle.setLabel(symbol, {"color": LOOKS[kind][0], "offset": (6, 0)})
            self.handles[name] = handle
            self.addItem(handle)
        self.points: list[_Handle] = []
        self.scene().sigMouseClicked.connect(self._add_point)
        self.restyled.connect(self._restyle_items)
        session.changed.connect(self._follow_project)
        self._restyle_items()
        self._follow_project()

    def show_histogram(self, counts: np.ndarray | None) -> None:
        self._histogram.setVisible(counts is not None)
        if counts is not None and counts is not self._counts:
            self._counts = counts
            heights = 0.9 * np.sqrt(counts / max(counts.max(), 1))
            self._histogram.setData(
                np.linspace(0, 1, HISTOGRAM_BINS + 1), heights, stepMode="center"
            )

    def _restyle_items(self) -> None:
        self._histogram.setBrush(translucent(theme().faint_text, 0.22))
        for _, label in self._legend.items:
            label.setText(label.text, color=theme().text, size="8pt")

    def _follow_project(self) -> None:
        if (curve := self._session.curve) == self._shown:
            return
        self._shown = curve
        for kind, item in self._curves.items():
            colour, style = LOOKS[kind]
            chosen = kind == curve.kind
            pen = plot_pen(
                colour, width=3 if chosen else 1, style=Qt.PenStyle.SolidLine if chosen else style
            )
            item.setData(GAINS, replace(curve, kind=kind)(GAINS), pen=pen)
            item.setZValue(1 if chosen else 0)
        self._curves["free"].setVisible(curve.kind == "free")
        for name, handle in self.handles.items():
            value = getattr(curve, name)
            handle.setPos(value, value if name == "alpha" else value**2)
            handle.setVisible(curve.kind != "free")
        self._place_points(curve.points if curve.kind == "free" else ())

    def _place_points(self, points: tuple[tuple[float, float], ...]) -> None:
        for index in range(len(self.points), len(points)):
            drag, remove = partial(self._drag_point, index), partial(self._remove_point, index)
            self.points.append(_Handle(self._session, LOOKS["free"][0], drag, remove))
            self.addItem(self.points[-1])
        for index, handle in enumerate(self.points):
            handle.setVisible(index < len(points))
            if index < len(points):
                handle.setPos(*points[index])

    def _drag_threshold(self, name: str, x: float, _y: float) -> None:
        self._session.edit_curve(with_parameter(self._session.curve, name, x))

    def _set_points(self, points: list[tuple[float, float]]) -> None:
        rounded = (tuple(np.clip(point, 0, 1).round(3).tolist()) for point in points)
        self._session.edit_curve(
            replace(self._session.curve, points=tuple(sorted(rounded, key=lambda p: p[0])))
        )

    def _drag_point(self, index: int, x: float, y: float) -> None:
        points = list(self._session.curve.points)
        inputs = [0.0, *(point[0] for point in points), 1.0]
        points[index] = min(max(x, inputs[index]), inputs[index + 2]), y
        self._set_points(points)

    def _remove_point(self, index: int) -> None:
        points = self._session.curve.points
        if len(points) > 2:
            self._set_points([*points[:index], *points[index + 1 :]])

    def _add_point(self, event: Any) -> None:
        if self._session.curve.kind == "free" and event.double() and not event.isAccepted():
            point = self.getViewBox().mapSceneToView(event.scenePos())
            self._set_points([*self._session.curve.points, (point.x(), point.y())])
