"""The window plays through PortAudio and ALSA into a file, which must hold the exported samples."""

import os
import subprocess
import sys
from ctypes.util import find_library

import numpy as np
import pytest
import soundfile

# PortAudio reads ALSA's configuration once, so this needs a process of its own.
PLAY_AND_EXPORT = """
import sys
from PySide6.QtTest import QTest
from PySide6.QtCore import Qt
from avworkbench.gui.app import application
from avworkbench.gui.window import demo

app = application()
window = demo([])
window.show()
session = window.session

def wait(condition):
    while not condition():
        QTest.qWait(10)

wait(lambda: session.analysis.separated.ready and window.isActiveWindow())
session.transport.select((2, 4))
QTest.keyClick(window, Qt.Key_3, Qt.AltModifier)
QTest.keyClick(window, Qt.Key_2)
QTest.keyClick(window, Qt.Key_Space)
wait(lambda: not session.transport.playing)
assert session.transport.player.problem is None, session.transport.player.problem
session.selected_result.save(sys.argv[1])
session.document.history.setClean()
window.close()
"""


@pytest.mark.slow
@pytest.mark.skipif(not (find_library("asound") and find_library("portaudio")), reason="needs ALSA")
def test_the_device_gets_the_exported_samples(tmp_path):
    recorded = tmp_path / "device.raw"
    (tmp_path / "asound.conf").write_text(
        f'pcm.!default {{ type file; slave.pcm {{ type null }}; file "{recorded}"; format "raw" }}'
    )
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA")}
    environment = os.environ | homes | {"ALSA_CONFIG_PATH": str(tmp_path / "asound.conf")}
    subprocess.run(
        [sys.executable, "-c", PLAY_AND_EXPORT, tmp_path], env=environment, check=True, timeout=200
    )

    exported = soundfile.read(tmp_path / "demo.speaker2.wav", dtype="float32")[0]
    played = np.fromfile(recorded, np.float32)
    # This device is never full, so it gets silence whenever it outruns the renderer.
    played, exported = (samples[np.abs(samples) > 1e-5] for samples in (played, exported))
    assert len(exported) > 30_000
    np.testing.assert_allclose(played, exported, atol=1e-6)
