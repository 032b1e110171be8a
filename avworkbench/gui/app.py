"""Starting the application."""

import os
import signal
import sys
import traceback
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from types import TracebackType
from typing import TYPE_CHECKING

from avworkbench.errors import WorkbenchError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication, QWidget

# How long the window and the audio callback may wait for a worker to give up the interpreter.
SWITCH_INTERVAL_S = 0.0005
WINDOWS = {
    "workbench": "window:workbench",
    "demo": "window:demo",
    "listen": "listening.window:listening_window",
}


def application() -> "QApplication":
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise WorkbenchError("there is no display for the window; see avworkbench --help")
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise WorkbenchError(f"Qt lacks a system library ({error}); see the README") from None
    from PySide6.QtCore import QSettings
    from threadpoolctl import threadpool_limits

    from avworkbench.gui.state.collector import Collector
    from avworkbench.gui.views.theme import Style, apply_theme

    app = QApplication(["avworkbench"])
    app.setOrganizationName("avworkbench")
    app.setStyle(Style())
    apply_theme(str(QSettings().value("theme", "dark")))
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    # After each small product, BLAS's threads would spin on the cores that drawing needs.
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Collector(app)
    return app


def open_window(name: str, files: list[Path]) -> int:
    app = application()
    window = resolve_name(f"avworkbench.gui.{WINDOWS[name]}")(files)
    sys.excepthook = partial(_report, window)
    window.show()
    return app.exec()


def _report(
    window: "QWidget", kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    from PySide6.QtWidgets import QMessageBox

    from avworkbench.gui.views.widgets.prompts import show_failure

    if not isinstance(error, WorkbenchError):
        traceback.print_exception(kind, error, trace)
    if window.isVisible() and not window.findChildren(QMessageBox):
        show_failure(
            window,
            str(error) if isinstance(error, WorkbenchError) else f"Something went wrong: {error!r}",
        )
