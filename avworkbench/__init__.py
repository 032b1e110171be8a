"""Separate people who talk over each other by watching their lips. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from avworkbench.errors import WorkbenchError

if TYPE_CHECKING:
    from avworkbench.engine.audio.metrics import Scores
    from avworkbench.workflow.api import score, separate, train
    from avworkbench.workflow.export.result import Result
    from avworkbench.workflow.storage.speaker import SpeakerModel

__all__ = ["Result", "Scores", "SpeakerModel", "WorkbenchError", "score", "separate", "train"]

# Imported on first use, so that `avworkbench --help` loads no numerical library.
_HOMES = {
    "Result": "workflow.export.result",
    "Scores": "engine.audio.metrics",
    "SpeakerModel": "workflow.storage.speaker",
    "score": "workflow.api",
    "separate": "workflow.api",
    "train": "workflow.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'avworkbench' has no attribute {name!r}")
    return getattr(import_module(f"avworkbench.{_HOMES[name]}"), name)
