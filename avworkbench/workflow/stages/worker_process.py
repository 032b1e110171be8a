"""Running long work in another process, where it cannot hold up the window or the sound."""

import logging
import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.progress import Progress
from avworkbench.workflow.stages.proxies import Line

log = logging.getLogger(__name__)

T = TypeVar("T")

POLL_S = 0.05
# Time for cancelled work to clear away its draft files.
GRACE_S = 1.0
NICENESS = 10


def run_in_worker(function: Callable[..., T], arguments: tuple[Any, ...], progress: Progress) -> T:
    """`function(*arguments, progress)`, with its warnings and errors as if it had run here."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    line, fraction, label = Line(ours, lends=True), 0.0, None
    try:
        line.send(function, arguments)
        while True:
            progress.relay(fraction, label)
            match line.receive() if ours.poll(POLL_S) else None:
                case ("request", *request):
                    line.answer(*request)
                case ("progress", new_fraction, new_label):
                    fraction, label = new_fraction, new_label
                case ("warning", message):
                    log.warning("%s", message)
                case ("failed", message):
                    raise WorkbenchError(message)
                case ("done", value):
                    return value
    except (EOFError, ConnectionError):
        raise WorkbenchError("the background process stopped; is there enough memory?") from None
    finally:
        ours.close()
        process.join(GRACE_S)
        process.kill()
        process.join()


def _serve(pipe: Connection) -> None:
    """The other end closing, by a cancel or a crash, stops the work at its next report."""
    line = Line(pipe, lends=False)

    def send(*message: object) -> None:
        try:
            line.send(*message)
        except OSError:
            raise Cancelled from None

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send("warning", record.getMessage())

    logging.getLogger("avworkbench").addHandler(Forward(logging.WARNING))
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    with suppress(Cancelled, EOFError):
        function, arguments = line.receive()
        try:
            send("done", function(*arguments, Progress(partial(send, "progress"))))
        except (WorkbenchError, OSError) as error:
            send("failed", str(error))
