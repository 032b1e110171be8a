"""One video's picture, with its talkers' mouth boxes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGraphicsRectItem

from avworkbench.engine.av.sync.alignment import Alignment
from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.lips import DOUBTFUL_BELOW
from avworkbench.gui.state.jobs import Job
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import plot_pen
from avworkbench.gui.views.video.mouth_box import LEAST_PIXELS, MouthBox
from avworkbench.gui.views.widgets.controls import brief
from avworkbench.media.video import Frame, FrameReader, PictureInfo, open_picture
from avworkbench.workflow.project.document import Talker
from avworkbench.workflow.project.edits import SAME_FRAME_S, add_talker, set_keyframe

BACKGROUND = "#0d0e10"
CLOSEST_PIXELS = 32


class _Canvas(pg.ViewBox):
    """Drags pan the picture, unless a box is being drawn."""

    def __init__(self, on_drawn: Callable[[Box], None]) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.drawing = False
        self._on_drawn = on_drawn
        self._band = QGraphicsRectItem()
        self._band.setPen(plot_pen("w", width=2, style=Qt.PenStyle.DashLine))
        self._band.setZValue(20)
        self._band.hide()
        self.addItem(self._band, ignoreBounds=True)
        self.setLimits(minXRange=CLOSEST_PIXELS, minYRange=CLOSEST_PIXELS)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not self.drawing or event.button() != Qt.MouseButton.LeftButton:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        rect = QRectF(
            self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
        ).normalized()
        self._band.setRect(rect)
        self._band.setVisible(not event.isFinish())
        if event.isFinish() and min(rect.width(), rect.height()) >= LEAST_PIXELS:
            self._on_drawn(Box(rect.x(), rect.y(), rect.width(), rect.height()))


class PictureView(pg.GraphicsView):
    def __init__(self, session: Session, index: int, path: Path) -> None:
        super().__init__(background=BACKGROUND)
        self.index, self.path = index, path
        self.info: PictureInfo | None = None
        self.frame: Frame | None = None
        self.boxes: dict[int, MouthBox] = {}
        self.canvas = _Canvas(self.add_talker)
        self._session = session
        self._reader: FrameReader | None = None
        self._job = Job(session, preempts=False)
        self._asked: tuple[float, int] | None = None
        self._fitted = True
        self._image = pg.ImageItem(axisOrder="row-major")
        self.canvas.addItem(self._image)
        self.setCentralItem(self.canvas)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(120, 90)
        self.setAccessibleName(f"Picture of {path.name}")
        self.canvas.sigRangeChangedManually.connect(self._leave_fit)
        self.canvas.sigTransformChanged.connect(self._fit_boxes)
        self.canvas.sigResized.connect(self._keep_fit)
        session.transport.moved.connect(self._ask_for_frame)
        session.changed.connect(self.follow_project)

    @property
    def alignment(self) -> Alignment:
        videos = self._session.project.videos
        return videos[self.index].alignment if self.index < len(videos) else Alignment()

    @property
    def is_current(self) -> bool:
        return self.frame is not None and not self._job.busy

    def release(self) -> None:
        self._session.transport.moved.disconnect(self._ask_for_frame)
        self._session.changed.disconnect(self.follow_project)
        self._job.close()
        self._job.deleteLater()
        if self._reader:
            self._reader.close()

    def fit(self) -> None:
        self._fitted = True
        self._keep_fit()

    def zoom(self, factor: float, around: Box | None) -> None:
        centre = around and (around.x + around.width / 2, around.y + around.height / 2)
        self.canvas.scaleBy((1 / factor, 1 / factor), centre)
        self._leave_fit()

    def step(self, frames: int) -> None:
        """Move the playhead by whole frames of this video."""
        transport, alignment = self._session.transport, self.alignment
        transport.pause()
        time_s = alignment.to_own(transport.position_s)
        # Presses that come faster than decoding still count, as long as the rate is steady.
        if self._job.busy and self.info:
            transport.seek(transport.position_s + frames * self.info.frame_s)
            return
        self._job.submit(
            lambda _: self._opened().neighbour_time(time_s, frames),
            lambda found_s: transport.seek(alignment.to_recording(found_s)),
        )

    def add_talker(self, box: Box) -> None:
        if self.frame:
            keyframe = Keyframe(self.frame.time_s, self._on_picture(box))
            project = add_talker(self._session.project, self.index, keyframe=keyframe)
            self._session.set_drawing(False)
            self._session.document.edit("Add a talker", project)
            self._session.choose_talker(project.talkers[-1].key)

    def set_box(self, talker: Talker, box: Box | None) -> None:
        """A keyframe at the frame on show."""
        if self.frame:
            text = "Move a mouth box" if box else "Mark a face absent"
            keyframe = Keyframe(self.frame.time_s, box and self._on_picture(box))
            self._session.document.edit(text, set_keyframe(self._session.project, talker, keyframe))
            self._place_boxes()

    def sighting(self, talker: Talker) -> tuple[Box | None, float]:
        """The box in the frame on show, and the tracker's confidence. 0 means absent."""
        analysis, time_s = self._session.analysis, self.frame.time_s if self.frame else 0.0
        given = [key for key in talker.keyframes if key.time_s <= time_s + SAME_FRAME_S]
        lips = analysis.lips_of(talker.key)
        # The user's word stands until tracking has caught up with it.
        if given and given[-1].box and not analysis.lips.ready:
            return given[-1].box, 1.0
        if lips is None or not talker.appearance.sightings():
            return None, 0.0
        frame = lips.frame_at(self.alignment.to_recording(time_s))
        is_absent = given and given[-1].box is None
        return Box(*lips.boxes[frame].tolist()), 0.0 if is_absent else float(lips.confidence[frame])

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self.fit()

    def _on_picture(self, box: Box) -> Box:
        """With its middle inside the picture, as nothing can be tracked beyond it."""
        assert self.info
        x = min(max(box.x, -box.width / 2), self.info.width - box.width / 2)
        y = min(max(box.y, -box.height / 2), self.info.height - box.height / 2)
        return Box(x, y, box.width, box.height)

    def _opened(self) -> FrameReader:
        if self._reader is None:
            self.info = open_picture(self.path)
            self._reader = FrameReader(self.path)
        return self._reader

    def _fit_boxes(self) -> None:
        for item in self.boxes.values():
            item.fit_view()

    def _leave_fit(self) -> None:
        self._fitted = False
        self._ask_for_frame()

    def _keep_fit(self) -> None:
        if self._fitted and self.info:
            self.canvas.setRange(QRectF(0, 0, self.info.width, self.info.height))
        self._ask_for_frame()

    def _ask_for_frame(self) -> None:
        magnified = (
            self.info.width / self.canvas.viewRect().width() if self.frame and self.info else 1
        )
        width = round(self.width() * self.devicePixelRatioF() * magnified)
        asked = self.alignment.to_own(self._session.transport.position_s), width
        if asked != self._asked:
            self._asked = asked
            self._job.submit(lambda _: self._opened().frame_at(*asked), self._show_frame)

    def _show_frame(self, frame: Frame) -> None:
        previous, self.frame = self.frame, frame
        if previous and (previous.time_s, previous.rgb.shape) == (frame.time_s, frame.rgb.shape):
            return
        assert self.info
        self._image.setImage(frame.rgb, autoLevels=False, levels=None)
        self._image.setRect(QRectF(0, 0, self.info.width, self.info.height))
        if previous is None:
            self._keep_fit()
        self._place_boxes()

    def follow_project(self) -> None:
        self.canvas.drawing = self._session.drawing
        cursor = Qt.CursorShape.CrossCursor if self._session.drawing else Qt.CursorShape.ArrowCursor
        self.canvas.setCursor(cursor)
        self._ask_for_frame()
        self._place_boxes()

    def _place_boxes(self) -> None:
        talkers = {t.key: t for t in self._session.project.talkers if t.video == self.index}
        for key in self.boxes.keys() - talkers.keys():
            gone = self.boxes.pop(key)
            self.canvas.removeItem(gone.label)
            self.canvas.removeItem(gone)
        for key, talker in talkers.items():
            item = self.boxes.get(key) or self._new_box(key)
            box, confidence = self.sighting(talker)
            is_current = talker is self._session.talker
            # An absent face's box stays faintly for the current talker, to be dragged back.
            item.place(box if self.frame and (confidence or is_current) else None)
            item.setOpacity(1.0 if confidence else 0.4)
            name = brief(talker.name) + " (absent)" * (not confidence)
            item.dress(name, talker.colour, is_current, 0 < confidence < DOUBTFUL_BELOW)

    def _new_box(self, key: int) -> MouthBox:
        item = self.boxes[key] = MouthBox()
        self.canvas.addItem(item, ignoreBounds=True)
        self.canvas.addItem(item.label, ignoreBounds=True)
        item.sigClicked.connect(lambda *_: self._session.choose_talker(key))
        item.sigRegionChangeStarted.connect(partial(self._hold, key))
        item.sigRegionChangeFinished.connect(partial(self._drop, key))
        return item

    def _hold(self, key: int, item: MouthBox) -> None:
        item.held = True
        self._session.transport.pause()
        self._session.choose_talker(key)

    def _drop(self, key: int, item: MouthBox) -> None:
        project, was_held, item.held = self._session.project, item.held, False
        if was_held and (index := project.index_of(key)) is not None:
            self.set_box(project.talkers[index], item.box)
