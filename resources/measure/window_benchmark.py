"""How fast the window answers. It needs a display and a real-time sound device, real or virtual."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer

from avworkbench.engine.av.active_speaker.segments import covered
from avworkbench.engine.methods.mends.area import Area
from avworkbench.engine.methods.mends.mend import Mend
from avworkbench.gui.app import application
from avworkbench.gui.window import MainWindow
from avworkbench.lab.tables import markdown_table
from avworkbench.workflow.project.document import Project, Video
from avworkbench.workflow.stages.enrolment import train_and_save
from avworkbench.workflow.stages.worker_process import run_in_worker
from resources.measure.material import model, repeated, training_clips

START_AND_QUIT = """
from avworkbench.gui.app import application
app = application()
from avworkbench.gui.window import workbench
window = workbench([])
window.show()
while not window.windowHandle().isExposed():
    app.processEvents()
app.processEvents()
print(flush=True)
window.close()
"""
FRAME_MS = 16
TRAINING_WATCH_S = 20


def p95_ms(seconds: list[float]) -> str:
    return f"{1000 * np.percentile(seconds, 95):.0f} ms"


def start_up_s() -> float:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", START_AND_QUIT], stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline()
        return time.perf_counter() - began


def wait(condition: Callable[[], object], every_ms: int = 1) -> float:
    """Runs the event loop until the condition holds, and gives the seconds that took."""
    began, loop = time.perf_counter(), QEventLoop()
    timer = QTimer(interval=every_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    return time.perf_counter() - began


def pause(seconds: float) -> None:
    until = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > until, 5)


class Bench:
    def __init__(self, corpus: Path, video: Path, scratch: Path) -> None:
        self.window = MainWindow()
        self.window.show()
        self.session, self.figures = self.window.session, dict[str, str]()
        self._corpus, self._video, self._scratch = corpus, video, scratch
        self._random = np.random.default_rng(0)

    def run(self) -> dict[str, str]:
        parts = self.opening, self.gain_edits, self.mends, self.panning, self.seeking
        for part in (self.new_video, *parts, self.long_work, self.network):
            began, known = time.perf_counter(), len(self.figures)
            part()
            new = list(self.figures.items())[known:]
            print(f"{time.perf_counter() - began:.0f} s:", *new, file=sys.stderr)
        self.session.document.history.setClean()
        self.window.close()
        return self.figures

    def new_video(self) -> None:
        """With no options, and with the network yet to be started and compiled."""
        session = self.session
        os.link(self._video, link := self._scratch / f"new{self._video.name}")
        began = time.perf_counter()
        session.document.open(Project((Video(link),)))
        wait(lambda: session.analysis.recording)
        session.transport.set_looping(True)
        session.transport.toggle()
        wait(self.is_heard, 20)
        self.figures["Opening to separated sound (10 s)"] = f"{time.perf_counter() - began:.1f} s"
        with self.watching("finding faces"):
            self.figures["Seek while faces are found, longest (3 s)"] = self.longest_seek()

    def is_heard(self) -> bool:
        adaptation, transport = self.session.analysis.adaptation, self.session.transport
        now_s = np.array([transport.position_s])
        is_done = adaptation and not covered(adaptation.unfinished, now_s)[0]
        return bool(is_done and transport.player.is_current)

    def longest_seek(self) -> str:
        times_s, transport = [], self.session.transport
        for share in (0.8, 0.3, 0.6, 0.1, 0.9):
            transport.seek(share * transport.duration_s)
            times_s.append(wait(self.is_heard, 20))
        return f"{max(times_s):.1f} s"

    def opening(self) -> None:
        session, times_s = self.session, []
        models = [model(self._corpus, talker) for talker in ("s1", "s4")]
        for turn in range(10):
            # A link of another name each time, so that nothing is remembered.
            os.link(self._video, link := self._scratch / f"{turn}{self._video.name}")
            began = time.perf_counter()
            session.document.open(Project((Video(link),)).with_choice(method="wiener"))
            wait(lambda: self.window.pictures.pictures[0].frame and session.analysis.recording)
            times_s.append(time.perf_counter() - began)
        self.figures["First frame and playable sound (1 s)"] = p95_ms(times_s)
        session.analysis.on_talkers_added = lambda project: replace(
            project,
            talkers=tuple(
                replace(t, speaker=m) for t, m in zip(project.talkers, models, strict=True)
            ),
        )
        session.transport.set_looping(True)
        session.transport.toggle()
        with self.watching("analysis"):
            wait(lambda: session.foremost_job is None, 20)
        assert session.analysis.separated.ready, session.analysis.error
        assert session.transport.player.problem is None, session.transport.player.problem

    def gain_edits(self) -> None:
        session, lanes = self.session, self.window.timeline.lanes
        self.window.commands.by_name["hear_1"].trigger()
        drawn_s, heard_s = [], []
        for step in range(100):
            began = time.perf_counter()
            self.window.docks.gain.parameters["alpha"].slider.setValue(10 + step * 37 % 80)
            wait(lambda: lanes.renderer.is_current)
            lanes.repaint()
            drawn_s.append(time.perf_counter() - began)
            wait(lambda: session.transport.player.is_current)
            heard_s.append(time.perf_counter() - began)
        self.figures["Gain edit to redrawn spectrograms (30 ms)"] = p95_ms(drawn_s)
        self.figures["Gain edit to changed sound (100 ms)"] = p95_ms(heard_s)

    def mends(self) -> None:
        """On a rectangle under the playhead, with few other mends and with many."""
        session, transport = self.session, self.session.transport
        project, duration_s = session.project, transport.duration_s
        for count in (0, 1000):
            starts_s = self._random.uniform(duration_s / 2, duration_s - 1, count).tolist()
            others = tuple(Mend("swap", Area(at, at + 0.5), *project.keys) for at in starts_s)
            session.document.edit("", replace(project, mends=others))
            session.viewport.show(0, 4)
            heard_s = []
            for _ in range(30):
                session.mending.select_area(Area(1.0, 3.0, 300.0, 3000.0))
                transport.seek(1.5)
                pause(0.2)
                began = time.perf_counter()
                session.mending.add("", Mend("give", Area(1.0, 3.0, 300.0, 3000.0), *project.keys))
                wait(lambda: transport.player.is_current)
                heard_s.append(time.perf_counter() - began)
                session.document.history.undo()
            self.figures[f"Mend to changed sound, {count} elsewhere (100 ms)"] = p95_ms(heard_s)
        session.document.edit("", project)
        transport.select(None)
        session.viewport.show(0, duration_s)

    def panning(self) -> None:
        viewport, frames_s = self.session.viewport, list[float]()

        def frame() -> bool:
            began, count = time.perf_counter(), len(frames_s)
            if count // 60 % 2:
                viewport.show(viewport.start_s + 0.01 * viewport.span_s)
            else:
                viewport.zoom(
                    1.05 if count < 180 else 1 / 1.05, viewport.start_s + viewport.span_s / 3
                )
            self.window.timeline.repaint()
            frames_s.append(time.perf_counter() - began)
            return count >= 360

        rate = 360 / wait(frame, FRAME_MS)
        self.figures["Pan and zoom (16.7 ms a frame)"] = f"{p95_ms(frames_s)}, {rate:.0f} a second"
        viewport.show(0, viewport.duration_s)

    def seeking(self) -> None:
        transport, picture, times_s = self.session.transport, self.window.pictures.pictures[0], []

        def has_arrived() -> bool:
            in_step = picture.frame and abs(picture.frame.time_s - transport.position_s) < 0.06
            return bool(in_step and transport.player.is_current)

        for time_s in self._random.uniform(0, transport.duration_s - 1, 50):
            transport.seek(time_s)
            times_s.append(wait(has_arrived))
        self.figures["Seek, picture and sound (150 ms)"] = p95_ms(times_s)

    def long_work(self) -> None:
        session = self.session
        result = session.analysis.result
        assert result
        clips = training_clips(self._corpus, "s1")[:100]
        tasks = {
            "export": partial(result.save, self._scratch, "wav16"),
            "speaker training": partial(
                run_in_worker, train_and_save, (clips, self._scratch / "s.avspeaker")
            ),
        }
        for name, work in tasks.items():
            with self.watching(name):
                session.start_task(name, work, lambda _: None)
                wait(lambda: session.foremost_job is None, 20)

    def network(self) -> None:
        session = self.session
        self.first_results()
        with self.watching("network training"):
            session.document.edit("", session.project.with_choice(steps=(500,)))
            wait(lambda: session.analysis.is_training, 20)
            pause(TRAINING_WATCH_S)

    def first_results(self) -> None:
        session = self.session
        with self.watching("separating"):
            session.document.edit("", session.project.with_choice(method="neural"))
            self.figures["Choosing `neural` to its sound (10 s)"] = (
                f"{wait(self.is_heard, 20):.1f} s"
            )
            self.figures["Seek to an unfinished part, longest (3 s)"] = self.longest_seek()

    @contextmanager
    def watching(self, name: str) -> Iterator[None]:
        ticks_s, player = [time.perf_counter()], self.session.transport.player
        timer, before = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer), player.underruns
        timer.timeout.connect(lambda: ticks_s.append(time.perf_counter()))
        timer.start()
        yield
        timer.stop()
        assert player.playing
        stall_ms = 1000 * np.diff(ticks_s).max()
        self.figures[f"Longest stall (50 ms), underruns (0): {name}"] = (
            f"{stall_ms:.0f} ms, {player.underruns - before}"
        )


def measure(corpus: Path, video: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AVWORKBENCH_CACHE"] = os.environ["XDG_DATA_HOME"] = scratch
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        visible = p95_ms([start_up_s() for _ in range(5)])
        app = application()
        figures = Bench(corpus, video, Path(scratch)).run()
        app.quit()
    return {"Window visible (1.5 s)": visible} | figures


def run(corpus: Path, *minutes: str) -> str:
    """The 12 s duet, and the conversation repeated for each number of `minutes`."""
    videos = {"12 s": repeated(corpus / "scenes/duet.mp4", 0.2)}
    for length in minutes or ["60"]:
        if float(length):
            videos[f"{length} min"] = repeated(corpus / "scenes/conversation.mp4", float(length))
    # A process each, so that the network has to start for both.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        columns = list(pool.map(partial(measure, corpus), videos.values()))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return markdown_table(["Measure (target)", *videos], rows)
