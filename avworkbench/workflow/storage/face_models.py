"""Running MediaPipe's face detector and face mesh with LiteRT."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

import cv2
import numpy as np

from avworkbench.engine.vision.landmarks import FaceModels
from avworkbench.errors import WorkbenchError
from avworkbench.resources import resource

_STDERR = 2
_loading = threading.Lock()


@cache
def face_models() -> FaceModels:
    return FaceModels(
        detector=_Network("face_detection_full_range_sparse.tflite", black=-1.0),
        mesh=_Network("face_landmark.tflite", black=0.0),
        crop_weights=crop_weights(),
    )


@cache
def crop_weights() -> dict[str, np.ndarray]:
    with np.load(resource("vision/crop_features.npz")) as arrays:
        return dict(arrays)


class _Network:
    """An interpreter serves one thread at a time, so each call borrows an idle one."""

    def __init__(self, name: str, black: float) -> None:
        path = resource("mediapipe") / name
        try:
            self._content = path.read_bytes()
        except OSError as error:
            raise WorkbenchError(
                f"{path}: the face model cannot be read ({error.strerror}); "
                "install avworkbench again, which fetches it"
            ) from None
        self._levels = np.linspace(black, 1, 256, dtype=np.float32)
        self._idle: SimpleQueue[tuple[Any, Any, list[int]]] = SimpleQueue()

    def __call__(self, grey: np.ndarray) -> list[np.ndarray]:
        try:
            loaded = self._idle.get_nowait()
        except Empty:
            loaded = self._load()
        interpreter, input_view, outputs = loaded
        # Grey in all three colours reads lips as well as colour does, and decodes faster.
        cv2.cvtColor(cv2.LUT(grey, self._levels), cv2.COLOR_GRAY2RGB, input_view()[0])
        interpreter.invoke()
        results = [interpreter.get_tensor(index) for index in outputs]
        self._idle.put(loaded)
        return results

    def _load(self) -> tuple[Any, Any, list[int]]:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._content, num_threads=1)
        with _loading, _without_stderr():
            interpreter.allocate_tensors()
        input_view = interpreter.tensor(interpreter.get_input_details()[0]["index"])
        return interpreter, input_view, [out["index"] for out in interpreter.get_output_details()]


@contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and has no setting to stop that."""
    with ExitStack() as stack:
        # A windowed process may have no standard error at all.
        with suppress(OSError):
            saved = os.dup(_STDERR)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, _STDERR)
            null = os.open(os.devnull, os.O_WRONLY)
            os.dup2(null, _STDERR)
            os.close(null)
        yield
