import multiprocessing
import os
import weakref

import numpy as np
import pytest

from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.stages.enrolment import train_and_save
from avworkbench.workflow.stages.proxies import Callback, spill_in_parent
from avworkbench.workflow.stages.worker_process import run_in_worker
from avworkbench.workflow.storage.spill import spill
from tests.workflow.stages import worker_tasks


def test_long_arrays_stay_here_and_everything_else_arrives(caplog):
    values = np.arange(20_000, dtype=np.float32).reshape(-1, 2)
    source, early, alive, reports = spill([values]), [], [], []

    def on_early(array):
        early.append(weakref.ref(array))
        alive.append([each() is not None for each in early])

    pid, returned, doubled = run_in_worker(
        worker_tasks.double,
        (source, spill_in_parent, Callback(on_early)),
        Progress(lambda *report: reports.append(report)),
    )
    assert pid != os.getpid() and returned is source and early[1]() is doubled
    np.testing.assert_array_equal(doubled[:], 2 * values)
    assert alive == [[True], [False, True]], "an early result that is dropped must be freed"
    assert reports[-1] == (1, "Doubled") and caplog.messages == ["100% in the worker"]


def test_cancelled_work_clears_up_and_ends(tmp_path):
    def cancel_once_started(fraction, label):
        if fraction:
            raise Cancelled

    others = set(multiprocessing.active_children())
    with pytest.raises(Cancelled):
        run_in_worker(worker_tasks.run_for_ever, (tmp_path / "x",), Progress(cancel_once_started))
    assert (tmp_path / "x").exists() and set(multiprocessing.active_children()) <= others


def test_an_error_arrives_as_itself(tmp_path):
    with pytest.raises(WorkbenchError, match="absent: no such file or folder"):
        run_in_worker(train_and_save, ([tmp_path / "absent"], tmp_path / "a.avspeaker"), SILENT)


def test_a_callbacks_error_comes_back_as_one_line():
    def refuse():
        raise WorkbenchError("the disk is full")

    with pytest.raises(WorkbenchError, match=r"\Athe disk is full\Z"):
        run_in_worker(worker_tasks.call, (Callback(refuse),), SILENT)


def test_a_crash_is_reported():
    with pytest.raises(WorkbenchError, match="the background process stopped"):
        run_in_worker(worker_tasks.crash, (), SILENT)
