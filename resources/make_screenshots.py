"""The guide's pictures, from the demo: `python -m resources.make_screenshots`, on a display."""

import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from avworkbench.gui.app import application
from avworkbench.gui.views.theme import theme
from avworkbench.gui.window import MainWindow
from resources.measure.window_benchmark import pause, wait

IMAGES = Path(__file__).parents[1] / "docs/images"
BOTH_MOUTHS_OPEN_S = 4.24


def save(name: str, *parts: QPixmap) -> None:
    """Side by side."""
    width, height = sum(part.width() for part in parts), max(part.height() for part in parts)
    image, x = QImage(width, height, QImage.Format.Format_RGB32), 0
    image.fill(QColor(theme().window))
    with QPainter(image) as painter:
        for part in parts:
            painter.drawPixmap(x, 0, part)
            x += part.width()
    image.save(str(IMAGES / f"{name}.png"))


def shoot(window: MainWindow) -> None:
    session, docks = window.session, window.docks

    def do(*names: str) -> None:
        for name in names:
            window.commands.by_name[name].trigger()
        wait(lambda: session.foremost_job is None and docks.scores.scores)
        pause(1)

    do("demo", "lane_truth")
    session.transport.seek(BOTH_MOUTHS_OPEN_S)
    do("hear_1", "curve_h4")
    # The docs quote no figure from the demo.
    docks.by_title["Snapshots"].raise_()
    do()
    save("window", window.grab())

    curve = docks.gain.grab()
    docks.by_title["Sweep"].raise_()
    docks.sweep.run.click()
    do()
    docks.sweep.caption.clear()
    docks.sweep.plot.getAxis("left").setStyle(showValues=False)
    do()
    save("curve", curve, docks.sweep.grab())

    do("set_keyframe", "picture_in")
    picture = window.pictures.grab()
    save("boxes", docks.talkers.grab().copy(0, 0, docks.talkers.width(), picture.height()), picture)

    session.transport.select((2.5, 5.5))
    do("theme_light", "lane_gain", "lane_removed", "lane_truth", "zoom_selection", "select_none")
    lanes = window.timeline.lanes
    save("lanes", lanes.grab().copy(0, 0, lanes.width(), lanes.lanes[4].rect.bottom() + 2))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        app, window = application(), MainWindow()
        window.resize(1366, 820)
        window.show()
        IMAGES.mkdir(exist_ok=True)
        shoot(window)
        window.session.document.history.setClean()
        window.close()
