"""Editing the current talker's mouth box without a mouse, and finding where it needs it."""

from functools import partial

import numpy as np

from avworkbench.engine.core.intervals import runs
from avworkbench.engine.vision.boxes import Box
from avworkbench.engine.vision.lips import DOUBTFUL_BELOW
from avworkbench.gui.commands.command import Command, Menu
from avworkbench.gui.commands.talkers import talker_command
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.video.mouth_box import LEAST_PIXELS
from avworkbench.gui.views.video.pictures import Pictures
from avworkbench.workflow.project.document import Talker
from avworkbench.workflow.project.edits import SAME_FRAME_S, keyframes_without

NUDGE_SHARE = 0.04
PLACED_SHARE = 0.15
"""Of the picture's height: the size of a box that is placed with the keyboard."""


class Boxes:
    def __init__(self, session: Session, pictures: Pictures) -> None:
        self._session, self._pictures = session, pictures

    def menu(self) -> Menu:
        command = partial(talker_command, self._session)
        nudges = (
            ("Left", "Alt+Left", -1, 0, 0),
            ("Right", "Alt+Right", 1, 0, 0),
            ("Up", "Alt+Up", 0, -1, 0),
            ("Down", "Alt+Down", 0, 1, 0),
            ("Larger", "Alt+PgUp", 0, 0, 1),
            ("Smaller", "Alt+PgDown", 0, 0, -1),
        )

        def is_drawing() -> str | None:
            return None if self._session.drawing else "Choose Add a talker first"

        return Menu(
            "&Box",
            (
                command("next_doubt", "Next frame in &doubt", partial(self._to_doubt, 1), "D"),
                command(
                    "previous_doubt",
                    "Previous frame in doubt",
                    partial(self._to_doubt, -1),
                    "Shift+D",
                ),
                command("next_keyframe", "Next &keyframe", partial(self._to_keyframe, 1), "Alt+."),
                command(
                    "previous_keyframe",
                    "Previous keyframe",
                    partial(self._to_keyframe, -1),
                    "Alt+,",
                ),
                None,
                command("set_keyframe", "&Set a keyframe here", partial(self._nudge, 0, 0, 0), "B"),
                command(
                    "mark_absent",
                    "Face is &absent from here",
                    lambda t: self._pictures.of(t).set_box(t, None),
                    "Shift+B",
                ),
                command("remove_keyframe", "&Remove this keyframe", self._remove_keyframe, "Del"),
                Menu(
                    "&Nudge",
                    tuple(
                        command(
                            f"nudge_{text.lower()}",
                            f"Nudge {text.lower()}",
                            partial(self._nudge, x, y, size),
                            key,
                        )
                        for text, key, x, y, size in nudges
                    ),
                ),
                None,
                Command(
                    "place_box",
                    "&Place the new box in the middle",
                    self._place,
                    ("Return", "Enter"),
                    why_not=is_drawing,
                ),
                Command(
                    "stop_drawing",
                    "Stop drawing",
                    lambda: self._session.set_drawing(False),
                    ("Esc",),
                    why_not=is_drawing,
                ),
            ),
        )

    def _place(self) -> None:
        with_talkers = {talker.video for talker in self._session.project.talkers}
        pictures = self._pictures.pictures
        picture = next(
            (p for p in pictures if p.index not in with_talkers),
            self._pictures.of(self._session.talker),
        )
        if picture.info:
            side, middle = PLACED_SHARE * picture.info.height, picture.canvas.viewRect().center()
            picture.add_talker(Box(middle.x() - side / 2, middle.y() - side / 2, side, side))

    def _nudge(self, across: int, down: int, larger: int, talker: Talker) -> None:
        picture = self._pictures.of(talker)
        if box := picture.sighting(talker)[0]:
            step = max(NUDGE_SHARE * box.width, 1)
            grown = (
                step * larger
                if min(box.width, box.height) + 2 * step * larger >= LEAST_PIXELS
                else 0
            )
            x, y = box.x + across * step - grown, box.y + down * step - grown
            picture.set_box(talker, Box(x, y, box.width + 2 * grown, box.height + 2 * grown))

    def _remove_keyframe(self, talker: Talker) -> None:
        frame = self._pictures.of(talker).frame
        keyframes = keyframes_without(talker, frame.time_s) if frame else talker.keyframes
        if keyframes == talker.keyframes:
            self._session.said.emit(f"{talker.name} has no keyframe in this frame")
        self._session.edit_talker("Remove a keyframe", talker.key, keyframes=keyframes)

    def _to_keyframe(self, direction: int, talker: Talker) -> None:
        offset_s = self._pictures.of(talker).offset_s
        self._go(
            [(key.time_s + offset_s, talker.key) for key in talker.keyframes], direction, "keyframe"
        )

    def _to_doubt(self, direction: int, _talker: Talker) -> None:
        """Any talker's: where the tracker grows unsure of a face, or loses it."""
        places = [
            (time_s, key)
            for key, lips in (self._session.analysis.lips.value or {}).items()
            for time_s in lips.times_s[runs(lips.confidence < DOUBTFUL_BELOW)[:, 0]].tolist()
        ]
        self._go(places, direction, "frame in doubt")

    def _go(self, places: list[tuple[float, int]], direction: int, what: str) -> None:
        now_s = self._session.transport.position_s
        ahead = [place for place in places if direction * (place[0] - now_s) > SAME_FRAME_S]
        if not ahead:
            self._session.said.emit(f"There is no {'later' if direction > 0 else 'earlier'} {what}")
            return
        time_s, key = min(ahead, key=lambda place: np.abs(place[0] - now_s))
        self._session.choose_talker(key)
        self._session.transport.seek(time_s)
