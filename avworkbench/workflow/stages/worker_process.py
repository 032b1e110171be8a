"""Running long work in another process, where it cannot hold up the window or the sound."""

import logging
import multiprocessing
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.progress import Progress
from avworkbench.workflow.stages.proxies import Callback, Packed, pack, unpack

log = logging.getLogger(__name__)

T = TypeVar("T")

POLL_S = 0.05
# Time for cancelled work to clear away its draft files.
GRACE_S = 1.0
NICENESS = 10


def run_in_worker(function: Callable[..., T], arguments: tuple[Any, ...], progress: Progress) -> T:
    """`function(*arguments, progress)`, with its warnings and errors as if it had run here.

    The function and its arguments are pickled, except that any `SpilledArray` or `Callback` among
    them stays here and is used from the worker. Callbacks run on the calling thread. Work that
    makes long arrays should be given `spill_in_parent` to keep them with.
    """
    ours, theirs = socket.socketpair()
    process = multiprocessing.get_context("spawn").Process(
        target=_work, args=(theirs,), daemon=True
    )
    with theirs:
        process.start()
    result: Future[T] = Future()
    latest: list[Any] = [0.0, None]

    def note(*report: Any) -> None:
        latest[:] = report

    callbacks = [Callback(note), Callback(log.warning)]
    callbacks += [Callback(result.set_result), Callback(result.set_exception)]
    try:
        with _connection(ours, pack((function, arguments, *callbacks))) as connection:
            while not result.done():
                progress.relay(*latest)
                connection.serve(POLL_S)
    except EOFError:
        raise WorkbenchError("the background process stopped; is there enough memory?") from None
    finally:
        process.join(GRACE_S)
        process.kill()
        process.join()
    return result.result()


@contextmanager
def _connection(end: socket.socket, task: Packed | None = None) -> Iterator[Any]:
    import rpyc

    class Service(rpyc.Service):
        exposed_task = task

    channel = rpyc.Channel(rpyc.SocketStream(end), compress=False)
    config = {"instantiate_custom_exceptions": True, "sync_request_timeout": None}
    connection = rpyc.connect_channel(channel, Service, config)
    try:
        yield connection
    finally:
        # The channel goes first, or closing would wait for a busy worker to agree.
        channel.close()
        connection.close()


def _work(end: socket.socket) -> None:
    """The other end closing, by a cancel or a crash, stops the work at its next report."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    with suppress(Cancelled, EOFError), _connection(end) as connection:
        function, arguments, report, warn, succeed, fail = unpack(connection.root.task)

        class Forward(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                warn("%s", record.getMessage())

        logging.getLogger("avworkbench").addHandler(Forward(logging.WARNING))
        try:
            succeed(function(*arguments, Progress(report)))
        except Cancelled:
            fail(Cancelled())
        except WorkbenchError as error:
            # Not `str(error)`, to which RPyC adds a traceback if a callback raised it.
            fail(WorkbenchError(*error.args))
        except OSError as error:
            fail(WorkbenchError(str(error)))
