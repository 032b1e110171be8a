"""Keeps a preview up with the playhead, until a long video's first full result is there."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from avworkbench.engine.vision.boxes import Keyframe
from avworkbench.gui.state.document import Document
from avworkbench.gui.state.jobs import BackgroundStage
from avworkbench.progress import Progress
from avworkbench.workflow.stages.network import NetworkStage
from avworkbench.workflow.stages.pipeline import sound_key
from avworkbench.workflow.stages.preview import Preview, Previewer, can_preview, window_at
from avworkbench.workflow.stages.recording import POLL_S, Recording
from avworkbench.workflow.stages.talkers import add_previewed_faces
from avworkbench.workflow.storage.memo import Memo


class Previewing:
    def __init__(
        self,
        parent: QObject,
        document: Document,
        network: NetworkStage,
        changed: Callable[[], None],
    ) -> None:
        self.stage = BackgroundStage[Preview](parent, changed)
        self.offered: tuple[Keyframe, ...] = ()
        """The faces that it has made talkers of. The user may have removed some since."""
        self._document, self._network = document, network
        self._previewers: Memo[Previewer] = Memo(1)

    def forget(self) -> None:
        self.stage.clear()
        self.offered = ()

    def add_newcomers(self) -> bool:
        """Whether the project was amended."""
        found = self.stage.value.newcomers if self.stage.value else ()
        if newcomers := [face for face in found if face not in self.offered]:
            self.offered += tuple(newcomers)
            self._document.amend(partial(add_previewed_faces, sightings=newcomers))
        return bool(newcomers)

    def want(self, recording: Recording | None) -> None:
        """None means that no preview is needed."""
        project = self._document.project
        if not (recording and can_preview(project, recording)):
            self.stage.clear()
            return
        video = project.videos[0]
        previewer = self._previewers.get(
            sound_key(project), partial(Previewer, video.path, self._network)
        )
        window, show_early = window_at(self._network.windows.playhead_s), self.stage.show_early
        faces = tuple((talker.key, talker.face) for talker in project.talkers)
        self.stage.want(
            (recording, faces, video.offset_s, window, self.offered),
            partial(previewer.around, project, recording, window, self.offered, show_early),
        )

    def giving_way(self, progress: Progress) -> Progress:
        """Holds other work at its reports while a preview is made, for which the user waits."""

        def report(fraction: float, label: str) -> None:
            progress.relay(fraction, label)
            while self.stage.job.busy:
                time.sleep(POLL_S)
                progress.relay(fraction, label)

        return Progress(report)
