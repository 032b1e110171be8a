"""Saving a plot as PNG or SVG."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QRect, QSize
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from avworkbench.gui.views.theme import theme
from avworkbench.media.atomic import replacing
from avworkbench.progress import Progress

PNG_SCALE = 2


@dataclass(frozen=True)
class Drawing:
    size: QSize
    paint: Callable[[QPainter], None]


def drawing_of(plot: pg.PlotWidget) -> Drawing:
    size = plot.viewport().size()

    def paint(painter: QPainter) -> None:
        area = QRect(0, 0, size.width(), size.height())
        painter.fillRect(area, QColor(theme().base))
        plot.render(painter, area, area)

    return Drawing(size, paint)


def export_plot(drawing: Drawing, path: Path) -> Callable[[Progress], None]:
    """Paints now, on the window's thread, and gives the work of writing the file."""
    buffer, image = QBuffer(), QImage()
    device: QSvgGenerator | QImage
    if path.suffix.lower() == ".svg":
        device = QSvgGenerator()
        device.setOutputDevice(buffer)
        device.setSize(drawing.size)
        device.setViewBox(QRect(0, 0, drawing.size.width(), drawing.size.height()))
        device.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiX())
    else:
        device = image = QImage(drawing.size * PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PNG_SCALE)
    with QPainter(device) as painter:
        drawing.paint(painter)
    svg = bytes(buffer.data().data())

    def write(_: Progress) -> None:
        with replacing([path]) as (draft,):
            if image.isNull():
                draft.write_bytes(svg)
            elif not image.save(str(draft)):
                raise OSError("the picture could not be saved")

    return write
