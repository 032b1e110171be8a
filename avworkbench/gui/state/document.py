"""The open project, and the history of its edits."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from avworkbench.workflow.project.document import Project


class _Edit(QUndoCommand):
    def __init__(self, document: "Document", text: str, after: Project, gesture: int) -> None:
        super().__init__(text)
        self.before, self.after = document.project, after
        self._show, self._gesture = document.show, gesture

    def id(self) -> int:
        return self._gesture

    def mergeWith(self, other: QUndoCommand) -> bool:
        self.after = cast(_Edit, other).after
        return True

    def redo(self) -> None:
        self._show(self.after)

    def undo(self) -> None:
        self._show(self.before)


class Document(QObject):
    changed = Signal()
    opened = Signal()
    """Another project has taken the last one's place. `changed` follows."""

    _NO_GESTURE = -1

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.project = Project()
        self.path: Path | None = None
        self.history = QUndoStack(self)
        self._gestures = 0
        self._gesture = self._NO_GESTURE

    @property
    def modified(self) -> bool:
        return not self.history.isClean()

    @property
    def title(self) -> str:
        return self.path.stem if self.path else self.project.stem

    def open(self, project: Project, path: Path | None = None, modified: bool = False) -> None:
        self.project, self.path = project, path
        self.history.clear()
        if modified:
            self.history.resetClean()
        self.opened.emit()
        self.changed.emit()

    def edit(self, text: str, project: Project) -> None:
        if project != self.project:
            self.history.push(_Edit(self, text, project, self._gesture))

    def begin_gesture(self) -> None:
        """Edits from now to `end_gesture` are undone as one."""
        self._gestures += 1
        self._gesture = self._gestures

    def end_gesture(self) -> None:
        self._gesture = self._NO_GESTURE

    def amend(self, change: Callable[[Project], Project]) -> None:
        """Apply what analysis has found to all of history, so that undo never takes it back."""
        for index in range(self.history.count()):
            edit = cast(_Edit, self.history.command(index))
            edit.before, edit.after = change(edit.before), change(edit.after)
        self.show(change(self.project))

    def show(self, project: Project) -> None:
        self.project = project
        self.changed.emit()
