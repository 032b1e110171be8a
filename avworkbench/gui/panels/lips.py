"""The two thresholds that decide when the current talker's lips count as active."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from avworkbench.gui.state.session import Session
from avworkbench.gui.views.widgets.controls import NumberBox, PlainLabel, SliderAndBox, set_reason

# Each threshold's title, its box's limit, step, places and unit, and the box's scale.
THRESHOLDS = {
    "pixel_change": ("A pixel has changed above", (60, 1, 0, " levels"), 1),
    "moving_share": ("Lips are active above", (40, 0.1, 1, " %"), 100),
}


class LipsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._heading = PlainLabel(faint=True, shrinks=True)
        self.values: dict[str, SliderAndBox] = {}
        self.automatic: dict[str, QCheckBox] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 8, 6)
        grid.addWidget(self._heading, 0, 0, 1, 2)
        for index, (name, (title, form, _)) in enumerate(THRESHOLDS.items()):
            value = self.values[name] = SliderAndBox(NumberBox(title, 0, *form), session.document)
            automatic = self.automatic[name] = QCheckBox("Auto")
            value.edited.connect(partial(self._set, name))
            automatic.clicked.connect(partial(self._set_automatic, name))
            row = 1 + 2 * index
            grid.addWidget(PlainLabel(title), row, 0)
            grid.addWidget(automatic, row, 1)
            grid.addWidget(value.slider, row + 1, 0)
            grid.addWidget(value.box, row + 1, 1)
        grid.setRowStretch(grid.rowCount(), 1)
        session.changed.connect(self._follow_project)
        self._follow_project()

    def _set(self, name: str, shown: float | None) -> None:
        if talker := self._session.talker:
            value = None if shown is None else shown / THRESHOLDS[name][2]
            thresholds = replace(talker.thresholds, **{name: value})
            self._session.edit_talker("Change a lip threshold", talker.key, thresholds=thresholds)

    def _set_automatic(self, name: str, automatic: bool) -> None:
        self._set(name, None if automatic else self.values[name].box.value())

    def _follow_project(self) -> None:
        talker = self._session.talker
        set_reason(self, None if talker else "There are no talkers yet")
        self._heading.setText(f"For {talker.name}" if talker else "No talker yet")
        if talker is None:
            return
        activity = (self._session.analysis.activities.value or {}).get(talker.key)
        for name, (_, _, scale) in THRESHOLDS.items():
            given = getattr(talker.thresholds, name)
            self.automatic[name].setChecked(given is None)
            self.values[name].show_value(
                scale * (getattr(activity, name, 0) if given is None else given)
            )
