"""A window, and a user who works it with the mouse and the keys."""

import gc
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

from avworkbench.gui.state import recovery
from avworkbench.gui.views.theme import Style, apply_theme
from avworkbench.gui.window import MainWindow
from avworkbench.playback.output import SilentOutput
from avworkbench.playback.player import Player

PATIENCE_MS = 60_000
LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture(scope="session", autouse=True)
def looks(qapp):
    qapp.setOrganizationName("avworkbench-tests")
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    qapp.setStyle(Style())


@pytest.fixture(autouse=True)
def fresh_home(tmp_path, monkeypatch):
    """No test sees the user's preferences or unsaved work, or another test's."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "home"))
    monkeypatch.setattr(recovery, "_folder", lambda: tmp_path / "home" / "recovery")
    apply_theme("dark")
    # As in the application, Qt's objects must not be collected on a worker's thread.
    gc.disable()
    yield
    gc.collect()
    gc.enable()


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        self.failures, self.unanswered = [], []
        self.session.failed.disconnect()
        self.session.failed.connect(self.failures.append)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Until all background work is done and drawn."""
        self.wait(lambda: self.session.foremost_job is None)
        if self.session.analysis.recording:
            self.wait(lambda: self.window.timeline.lanes.renderer.is_current)
            self.wait(lambda: all(picture.is_current for picture in self.window.pictures.pictures))

    def press(self, *sequences):
        for sequence in sequences:
            self.window.activateWindow()
            self.wait(self.window.isActiveWindow)
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(sequence))

    def click(self, widget, at=None):
        QTest.mouseClick(widget, LEFT, NO_KEYS, at or widget.rect().center())

    def drag(self, widget, start, stop, button=LEFT):
        QTest.mouseMove(widget, start + QPoint(1, 0))
        QTest.qWait(30)
        QTest.mouseMove(widget, start)
        QTest.mousePress(widget, button, NO_KEYS, start)
        for step in range(1, 5):
            # pyqtgraph drops moves that come faster than 100 a second.
            QTest.qWait(15)
            QTest.mouseMove(widget, start + (stop - start) * step / 4)
        QTest.mouseRelease(widget, button, NO_KEYS, stop)

    def wheel(self, widget, at, notches, keys=NO_KEYS):
        place, none = QPointF(at), Qt.MouseButton.NoButton
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            place, widget.mapToGlobal(place), QPoint(), turn, none, keys, phase, False
        )
        QApplication.sendEvent(widget, event)

    def type_into(self, box, text):
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)

    def choose(self, name):
        """Pick a command from its menu."""
        action = self.window.commands.by_name[name]
        assert action.isEnabled(), action.toolTip()
        action.trigger()

    def will_answer(self, *answers):
        """Answer the next dialogs: a path is typed, a string is a button, a function is called."""
        waiting, timer, answered = list(answers), QTimer(self.window), []
        self.unanswered.append(waiting)

        def answer():
            dialog = QApplication.activeModalWidget()
            if dialog is None or not dialog.isVisible() or dialog in answered:
                return
            answered.append(dialog)
            reply = waiting.pop(0)
            if not waiting:
                timer.stop()
            if isinstance(reply, Path):
                name = dialog.findChild(QLineEdit, "fileNameEdit") or dialog.findChild(QLineEdit)
                name.setText(str(reply))
                QTest.keyClick(name, Qt.Key.Key_Return)
            elif isinstance(reply, str):
                buttons = dialog.findChildren(QAbstractButton)
                self.click(next(b for b in buttons if b.text().replace("&", "") == reply))
            else:
                reply(dialog)

        timer.timeout.connect(answer)
        timer.start(20)

    def open(self, path):
        self.will_answer(path)
        self.press("Ctrl+O")
        self.settle()


@pytest.fixture
def new_user(qtbot):
    users = []

    def start(silent=True):
        window = MainWindow()
        if silent:
            window.session.transport.player = Player(lambda device, rate: SilentOutput(rate))
        window.resize(1366, 740)
        window.show()
        qtbot.waitExposed(window)
        users.append(User(qtbot, window))
        return users[-1]

    yield start
    for window in (user.window for user in users):
        if window.isVisible():
            window.session.document.history.setClean()
            for job in window.session.tasks:
                job.cancel()
            window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not any(waiting for user in users for waiting in user.unanswered)


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def demo_user(user, demo_pipeline):
    """A user with the demo open and separated by `wiener`, which needs no second process."""
    user.session.analysis.pipeline = demo_pipeline
    user.click(user.window.welcome.demo)
    user.session.document.amend(lambda project: project.with_choice(method="wiener"))
    user.settle()
    return user
