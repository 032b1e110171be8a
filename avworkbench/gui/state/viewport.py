"""Which part of the recording the lanes show, and how."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from avworkbench.workflow.display.monitor import Signal as Kind
from avworkbench.workflow.display.spectrogram import FrequencyAxis

SHORTEST_SPAN_S = 0.05
NORMAL_SPAN_S = 12.0


@dataclass(frozen=True)
class Display:
    scale: FrequencyAxis = FrequencyAxis()
    range_db: float = 70.0
    waveforms: bool = True
    spectrograms: bool = True
    signals: frozenset[Kind] = frozenset({Kind.MIXTURE, Kind.ESTIMATE, Kind.TRUTH, Kind.REST})


class Viewport(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.display = Display()
        self.start_s, self.span_s, self.duration_s = 0.0, 1.0, 0.0
        self.width_px = 800
        """Of the lanes' plotting area."""

    @property
    def stop_s(self) -> float:
        return self.start_s + self.span_s

    def x_of(self, time_s: float) -> float:
        return (time_s - self.start_s) / self.span_s * self.width_px

    def time_at(self, x: float) -> float:
        return self.start_s + x / self.width_px * self.span_s

    def set_duration(self, duration_s: float) -> None:
        if duration_s != self.duration_s:
            showed_all = self.span_s >= self.duration_s
            self.duration_s = duration_s
            self.show(self.start_s, duration_s if showed_all else self.span_s)

    def set_display(self, **changes: Any) -> None:
        self.display = replace(self.display, **changes)
        self.changed.emit()

    def set_scale(self, **changes: Any) -> None:
        self.set_display(scale=replace(self.display.scale, **changes))

    def show(self, start_s: float, span_s: float | None = None) -> None:
        self.span_s = self._allowed(self.span_s if span_s is None else span_s)
        self.start_s = max(min(start_s, self.duration_s - self.span_s), 0.0)
        self.changed.emit()

    def zoom(self, factor: float, around_s: float) -> None:
        """Above 1 is closer. `around_s` stays put if on show, or else comes to the middle."""
        share = (around_s - self.start_s) / self.span_s
        span_s = self._allowed(self.span_s / factor)
        self.show(around_s - span_s * (share if 0 <= share <= 1 else 0.5), span_s)

    def reveal(self, time_s: float) -> None:
        if not self.start_s <= time_s <= self.stop_s:
            self.show(time_s - 0.05 * self.span_s)

    def _allowed(self, span_s: float) -> float:
        return max(min(span_s, self.duration_s), SHORTEST_SPAN_S)
