"""One talker: their name, colour, live mouth, level and model."""

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from avworkbench.engine.vision.activity import TICKS_PER_S
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.theme import theme
from avworkbench.gui.views.widgets.controls import (
    NumberBox,
    SliderAndBox,
    literal,
    named,
    on_click,
    tool_button,
)
from avworkbench.gui.views.widgets.layouts import row
from avworkbench.workflow.display.monitor import Signal
from avworkbench.workflow.project.document import MAX_LEVEL_DB, Talker

CROP_PX = 64


class LiveMouth(QWidget):
    """The crop that the methods see at the playhead, over a bar that lights while the lips move."""

    def __init__(self, session: Session, key: int) -> None:
        super().__init__()
        self.colour = "#808080"
        self._session, self._key = session, key
        self._shown: tuple[object, int, bool] | None = None
        self._image: QImage | None = None
        self.setFixedSize(CROP_PX, CROP_PX + 8)
        self.setToolTip("The mouth at the playhead. The bar lights while the lips are active")
        session.transport.moved.connect(self.follow)

    @property
    def active(self) -> bool:
        return bool(self._shown and self._shown[2])

    def follow(self) -> None:
        analysis, time_s = self._session.analysis, self._session.transport.position_s
        lips = analysis.lips_of(self._key)
        activity = (analysis.activities.value or {}).get(self._key)
        frame = int(lips.frame_at(time_s)) if lips else 0
        tick = int(time_s * TICKS_PER_S)
        is_active = bool(activity and any(activity.motion[tick : tick + 1] > activity.moving_share))
        shown = lips, frame, is_active
        if shown != self._shown:
            self._shown, self._image = shown, None
            if lips and lips.confidence[frame]:
                crop = lips.crops[frame : frame + 1][0]
                grey = QImage.Format.Format_Grayscale8
                self._image = QImage(crop.tobytes(), len(crop), len(crop), len(crop), grey).copy()
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        square = QRectF(0, 0, CROP_PX, CROP_PX)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(square, QColor(theme().base))
            if self._image:
                painter.drawImage(square, self._image)
            else:
                painter.setPen(QColor(theme().faint_text))
                painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "Not\nseen")
            lamp = QColor(self.colour if self.active else theme().line)
            painter.fillRect(0, CROP_PX + 3, CROP_PX, 5, lamp)


class TalkerCard(QFrame):
    def __init__(self, session: Session, key: int, model_menu: QMenu, more_menu: QMenu) -> None:
        super().__init__()
        self._session, self.key = session, key
        self._look: tuple[str, bool, str] | None = None
        self.mouth = LiveMouth(session, key)
        self.name = named(QLineEdit(maxLength=60), "Talker's name")
        self.name.editingFinished.connect(self._rename)
        self.name.returnPressed.connect(self.name.clearFocus)
        self.solo = tool_button("S", "Solo", checkable=True)
        self.mute = tool_button("M", "Mute", checkable=True)
        self.more = tool_button("…", "More")
        on_click(self.solo, lambda: session.transport.toggle_solo(key))
        on_click(self.mute, lambda: session.set_muted(key, self.mute.isChecked()))
        on_click(self.more, lambda: self._pop_up(more_menu, self.more))
        self.level = SliderAndBox(
            NumberBox("Level", -40, MAX_LEVEL_DB, 1, 0, " dB"), session.document
        )
        self.level.edited.connect(
            lambda db: session.edit_talker("Change a level", key, level_db=db)
        )
        self.model = QPushButton()
        self.model.setToolTip("What this talker's voice is learned from")
        self.model.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        on_click(self.model, lambda: self._pop_up(model_menu, self.model))

        grid = QGridLayout(self)
        grid.setContentsMargins(6, 6, 6, 6)
        grid.setSpacing(4)
        grid.addWidget(self.mouth, 0, 0, 3, 1)
        grid.addLayout(row(self.name, self.solo, self.mute, self.more), 0, 1)
        grid.addLayout(row(self.level.slider, self.level.box), 1, 1)
        grid.addWidget(self.model, 2, 1)

    def show_talker(self, talker: Talker) -> None:
        monitor = self._session.transport.monitor
        if not self.name.isModified() and self.name.text() != talker.name:
            with QSignalBlocker(self.name):
                self.name.setText(talker.name)
                self.name.setCursorPosition(0)
        self.solo.setChecked(monitor.signal is Signal.ESTIMATE and talker.key in monitor.solo)
        self.mute.setChecked(talker.muted)
        self.level.show_value(talker.level_db)
        self.model.setText(
            literal(f"Model: {talker.speaker.stem}" if talker.speaker else "Model: from this video")
        )
        self.mouth.colour = talker.colour
        self.mouth.follow()
        if (look := (talker.colour, talker is self._session.talker, theme().line)) != self._look:
            self._look = look
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._look:
            colour, is_current, line = self._look
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(colour if is_current else line))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
                painter.fillRect(QRectF(0, 3, 3, self.height() - 6), QColor(colour))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.choose_talker(self.key)

    def _pop_up(self, menu: QMenu, button: QWidget) -> None:
        self._session.choose_talker(self.key)
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _rename(self) -> None:
        name = self.name.text().strip()
        self.name.setModified(False)
        if name:
            self._session.edit_talker("Rename a talker", self.key, name=name)
        self._session.changed.emit()
