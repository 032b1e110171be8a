"""Work off the window's thread, where the newest request wins."""

import logging
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.progress import Progress

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(eq=False)
class _Request:
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    failed: Callable[[str], None]
    dropped: bool = False


class Job(QObject):
    """One request runs and one waits. Callbacks come on the window's thread."""

    _posted = Signal(object)

    def __init__(self, parent: QObject, preempts: bool = True) -> None:
        """Unless it `preempts`, a running request finishes: a drag then shows its steps."""
        super().__init__(parent)
        self.fraction, self.label = 0.0, ""
        self._preempts = preempts
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        self._closed = False
        self._thread = ThreadPoolExecutor(1)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._waiting or (self._running and not self._running.dropped))

    def submit(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        failed: Callable[[str], None] = log.warning,
    ) -> None:
        if self._closed:
            return
        if self._preempts:
            self.cancel()
        self._waiting = _Request(work, done, failed)
        self._start_next()

    def cancel(self) -> None:
        self._waiting = None
        if self._running:
            self._running.dropped = True

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._thread.shutdown()

    def relay(self, callback: Callable[[T], None], value: T) -> None:
        """Called by running work, to hand the window an early result."""
        request = self._running
        self._posted.emit(lambda: callback(value) if request and not request.dropped else None)

    def _call(self, callback: Callable[[], None]) -> None:
        callback()

    def _start_next(self) -> None:
        if self._waiting and not self._running:
            self._running, self._waiting = self._waiting, None
            self.fraction, self.label = 0.0, ""
            self._thread.submit(self._work, self._running)

    def _work(self, request: _Request) -> None:
        def report(fraction: float, label: str) -> None:
            if request.dropped:
                raise Cancelled
            self.fraction, self.label = fraction, label

        ending: Callable[[], None] | None
        try:
            ending = partial(request.done, request.work(Progress(report)))
        except Cancelled:
            ending = None
        except (WorkbenchError, OSError) as error:
            ending = partial(request.failed, str(error))
        except Exception as error:
            log.exception("Background work failed")
            ending = partial(request.failed, f"Something went wrong: {error!r}")
        self._posted.emit(partial(self._finish, request, ending))

    def _finish(self, request: _Request, ending: Callable[[], None] | None) -> None:
        self._running = None
        self._start_next()
        if ending and not request.dropped:
            ending()


class BackgroundStage(Generic[T]):
    """A value that a job keeps up with a key. The old value stays until the new one is there."""

    def __init__(self, parent: QObject, on_change: Callable[[], None]) -> None:
        self.job = Job(parent)
        self.value: T | None = None
        self.error: str | None = None
        self.ready = False
        self.is_early = False
        """The value belongs to the current key, but a better one is on its way."""
        self._key: Hashable = None
        self._on_change = on_change

    @property
    def stopped(self) -> bool:
        """Cancelled by the user before it was done."""
        return self._key is not None and not (self.ready or self.error or self.job.busy)

    def want(self, key: Hashable, work: Callable[[Progress], T]) -> None:
        """A key of None means that the stage cannot run yet."""
        if key != self._key:
            self.forget_key()
            self._key = key
            if key is not None:
                self.job.submit(work, self._done, self._failed)

    def forget_key(self) -> None:
        self.job.cancel()
        self._key, self.error = None, None
        self.ready = self.is_early = False

    def clear(self) -> None:
        self.forget_key()
        self.value = None

    def show_early(self, value: T) -> None:
        """Called by the running work, with something to show until it is done."""
        self.job.relay(partial(self._done, ready=False), value)

    def _done(self, value: T, ready: bool = True) -> None:
        self.value, self.ready, self.is_early = value, ready, not ready
        self._on_change()

    def _failed(self, message: str) -> None:
        self.value, self.error = None, message
        self._on_change()
