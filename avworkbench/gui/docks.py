"""The dockable panels, and where they sit at first."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from avworkbench.gui.commands.command import Actions
from avworkbench.gui.panels.gain import GainPanel
from avworkbench.gui.panels.learning import LearningPanel
from avworkbench.gui.panels.lips import LipsPanel
from avworkbench.gui.panels.method import MethodPanel
from avworkbench.gui.panels.scores import ScoresPanel
from avworkbench.gui.panels.snapshots import SnapshotsPanel
from avworkbench.gui.panels.sweep import SweepPanel
from avworkbench.gui.panels.talkers import TalkersPanel
from avworkbench.gui.state.session import Session

LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class Docks:
    def __init__(self, window: QMainWindow, session: Session, actions: Actions) -> None:
        named, menus = actions.by_name, actions.menus
        self.talkers = TalkersPanel(
            session, named["add_talker"], menus["Speaker model"], menus["This talker"]
        )
        self.method, self.lips = MethodPanel(session), LipsPanel(session)
        self.gain, self.sweep = GainPanel(session), SweepPanel(session)
        self.scores, self.learning = ScoresPanel(session), LearningPanel(session)
        self.snapshots = SnapshotsPanel(session, named["keep_snapshot"], named["compare"])
        self.by_title: dict[str, QDockWidget] = {}
        self._window = window
        window.setTabPosition(LEFT | RIGHT, QTabWidget.TabPosition.North)
        groups = [
            self._add(LEFT, {"Talkers": self.talkers}),
            self._add(LEFT, {"Method": self.method, "Lip activity": self.lips}),
            self._add(
                RIGHT, {"Gain curve": self.gain, "Sweep": self.sweep, "Learning": self.learning}
            ),
            self._add(RIGHT, {"Scores": self.scores, "Snapshots": self.snapshots}),
        ]
        window.resizeDocks(groups[::2], [260, 320], Qt.Orientation.Horizontal)
        window.resizeDocks(groups, [430, 210, 480, 160], Qt.Orientation.Vertical)
        self._first_layout = window.saveState()

    def reset(self) -> None:
        self._window.restoreState(self._first_layout)

    def show(self, title: str) -> None:
        dock = self.by_title[title]
        dock.show()
        dock.raise_()
        dock.activateWindow()
        dock.widget().setFocus()
        dock.widget().focusNextChild()

    def _add(self, area: Qt.DockWidgetArea, panels: dict[str, QWidget]) -> QDockWidget:
        """The panels as tabs of one group. Gives the first, which is on top."""
        first = None
        for title, panel in panels.items():
            dock = self.by_title[title] = QDockWidget(title, self._window)
            dock.setObjectName(title)
            dock.setWidget(panel)
            if first is None:
                self._window.addDockWidget(area, first := dock)
            else:
                self._window.tabifyDockWidget(first, dock)
        assert first
        first.raise_()
        return first
