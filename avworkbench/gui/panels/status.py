"""The status bar: messages, the cursor's read-out, and the progress of long work."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from avworkbench.gui.state.jobs import Job
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.widgets.controls import PlainLabel, on_click, tool_button

POLL_MS = 100
MESSAGE_MS = 10_000


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.readout, self.activity = PlainLabel(faint=True), PlainLabel()
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setMaximumSize(140, 10)
        self.cancel = tool_button("Cancel")
        on_click(self.cancel, session.cancel_work)
        for widget in (self.readout, self.activity, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        # So that the window's contents do not jump when the button appears.
        self.setMinimumHeight(self.cancel.sizeHint().height() + 6)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        session.changed.connect(self._timer.start)
        session.said.connect(lambda message: self.showMessage(message, MESSAGE_MS))
        self._poll()

    def _poll(self) -> None:
        job: Job | None = self._session.foremost_job
        for widget in (self.activity, self.bar, self.cancel):
            widget.setVisible(job is not None)
        if job:
            self.activity.setText(f"{job.label or 'Working'}…")
            self.bar.setValue(round(1000 * job.fraction))
        else:
            self._timer.stop()
