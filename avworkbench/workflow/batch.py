"""Separating every video in a folder, and remembering which are done."""

import json
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any

from avworkbench.errors import WorkbenchError
from avworkbench.media.atomic import check_targets, write_text
from avworkbench.progress import Progress
from avworkbench.workflow import api
from avworkbench.workflow.export.result import rest_path, sound_format
from avworkbench.workflow.stages.clips import list_clips
from avworkbench.workflow.storage.archive import from_json
from avworkbench.workflow.storage.cache import digest
from avworkbench.workflow.storage.memo import stamp

LEDGER = ".avworkbench-batch.json"


class State(Enum):
    SEPARATED = "separated"
    SKIPPED = "already done"
    FAILED = "failed"


class BatchRun:
    def __init__(self, folder: Path, output: Path, options: Mapping[str, Any], format: str) -> None:
        """`options` are `separate`'s, for every video."""
        self.videos = list_clips([folder])
        self._output, self._options, self._format = output, options, format
        self._stems: dict[str, Path] = {}
        self._done: dict[str, list[str]] = {}
        """The talkers' files, under a digest of the video and the settings that they came from."""
        check_targets([output / LEDGER])
        # Without a readable ledger, nothing counts as done.
        with suppress(OSError, ValueError):
            self._done = from_json(dict[str, list[str]], json.loads((output / LEDGER).read_bytes()))

    def separate(self, video: Path, progress: Progress) -> tuple[State, tuple[str, ...]]:
        """What became of the video, and any notes or the reason for a failure."""
        if (first := self._stems.setdefault(video.stem.casefold(), video)) != video:
            return State.FAILED, (f"its outputs would replace those of {first.name}; rename it",)
        models = [stamp(Path(model)) for model in self._options.get("speakers", ())]
        key = digest(stamp(video), models, self._options, self._format)
        talkers = [self._output / name for name in self._done.get(key, ())]
        rest = rest_path(video.stem, self._output, sound_format(self._format).suffix)
        if talkers and all(path.is_file() for path in (*talkers, rest)):
            return State.SKIPPED, ()
        try:
            result = api.separate(video, **self._options, progress=progress.part(0, 0.9).relay)
            written = result.save(self._output, self._format, progress.part(0.9, 1))
        except (WorkbenchError, OSError) as error:
            return State.FAILED, (str(error),)
        except MemoryError:
            return State.FAILED, ("there is not enough memory for it",)
        names = [path.name for path in written]
        self._done = {
            old: files for old, files in self._done.items() if not set(files) & set(names)
        }
        self._done[key] = names
        write_text(self._output / LEDGER, json.dumps(self._done))
        return State.SEPARATED, result.notes
