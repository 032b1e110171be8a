"""Keeping unsaved edits on disk, so that they outlive a crash or a kill."""

import uuid
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from avworkbench.gui.state.jobs import Job
from avworkbench.gui.state.session import Session
from avworkbench.workflow.project.file import PROJECT_SUFFIX, save_project

SAVE_AFTER_MS = 500


def _folder() -> Path:
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    return Path(data) / "recovery"


def _lock(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    # A lock goes stale when its process is gone, however long that takes.
    lock.setStaleLockTime(0)
    return lock


def abandoned_copies() -> list[Path]:
    """The unsaved work of windows that did not close properly, newest first."""
    copies = [path for path in _folder().glob(f"[!.]*{PROJECT_SUFFIX}") if _lock(path).tryLock(0)]
    return sorted(copies, key=lambda path: -path.stat().st_mtime)


class Recovery(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._copy = _folder() / f"{uuid.uuid4().hex}{PROJECT_SUFFIX}"
        self._lock = _lock(self._copy)
        self._job = Job(self, preempts=False)
        self._timer = QTimer(self, interval=SAVE_AFTER_MS, singleShot=True)
        self._timer.timeout.connect(self._keep)
        session.document.changed.connect(self._schedule)
        session.document.history.cleanChanged.connect(self._schedule)

    def origin_of(self, copy: Path) -> Path | None:
        """The project file that a copy's edits belong to, if they were ever saved."""
        origin = self._session.preferences.value(f"recovery/{copy.stem}")
        return Path(str(origin)) if origin else None

    def adopt(self, copy: Path) -> None:
        """Take over a recovered copy, so that there is no moment without one."""
        self._lock.tryLock(0)
        copy.replace(self._copy)
        self.discard(copy)

    def discard(self, copy: Path) -> None:
        copy.unlink(missing_ok=True)
        self._session.preferences.remove(f"recovery/{copy.stem}")

    def close(self) -> None:
        self._timer.stop()
        self._job.close()
        self.discard(self._copy)
        self._lock.unlock()

    def _schedule(self) -> None:
        # Not restarted by later edits, so that a long drag is saved as it goes.
        if not self._timer.isActive():
            self._timer.start()

    def _keep(self) -> None:
        document, preferences = self._session.document, self._session.preferences
        project, modified = document.project, document.modified
        if modified:
            preferences.setValue(f"recovery/{self._copy.stem}", str(document.path or ""))

        def keep(_: object) -> None:
            if not modified:
                self._copy.unlink(missing_ok=True)
                return
            self._copy.parent.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)
            save_project(project, self._copy)

        self._job.submit(keep, lambda _: None)
