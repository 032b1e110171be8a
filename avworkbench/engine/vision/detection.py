"""Finding faces with MediaPipe's full-range detector (BlazeFace; Bazarevsky and others, 2019)."""

from collections.abc import Callable, Iterable, Iterator
from math import ceil

import numpy as np

from avworkbench.engine.vision.sampling import Pose, square_patch

Network = Callable[[np.ndarray], list[np.ndarray]]
"""A model's outputs for a grey uint8 square of `INPUT_PIXELS`. Any thread may call it."""

INPUT_PIXELS = 192
ANCHORS_ACROSS = 48
TILE_OVERLAP = 0.2


def detect_faces(detector: Network, grey: np.ndarray, tile_side: float) -> list[Pose]:
    """The faces that show in square tiles of this side, the surest first.

    The detector sees faces from about a fifteenth to three quarters of a tile wide.
    """
    tiles = _tiles(grey, tile_side)
    return _distinct(pair for tile in tiles for pair in _detect(detector, grey, tile))


def detect_near(detector: Network, grey: np.ndarray, place: Pose, span: float) -> list[Pose]:
    """The faces in the upright square around `place` that is `span` times as wide."""
    return _distinct(_detect(detector, grey, Pose(place.centre, complex(span * place.size))))


def _distinct(found: Iterable[tuple[float, Pose]]) -> list[Pose]:
    faces: list[Pose] = []
    for _, face in sorted(found, key=lambda pair: -pair[0]):
        if face.size > 1 and not any(map(face.overlaps, faces)):
            faces.append(face)
    return faces


def _tiles(grey: np.ndarray, side: float) -> list[Pose]:
    def centres(length: int) -> np.ndarray:
        steps = ceil((length - side) / (side * (1 - TILE_OVERLAP)))
        if steps <= 0:
            return np.array([length / 2])
        return np.linspace(side / 2, length - side / 2, steps + 1)

    rows, columns = map(centres, grey.shape)
    return [Pose(complex(x, y), complex(side)) for y in rows for x in columns]


def _detect(detector: Network, grey: np.ndarray, tile: Pose) -> Iterator[tuple[float, Pose]]:
    boxes, logits = detector(square_patch(grey, tile, 1, INPUT_PIXELS))
    for anchor in np.flatnonzero(logits > 0).tolist():
        row, column = divmod(anchor, ANCHORS_ACROSS)
        origin = complex(column + 0.5, row + 0.5) / ANCHORS_ACROSS - (0.5 + 0.5j)
        centre, size, left_eye, right_eye = boxes[0, anchor, :8].view(np.complex64) / INPUT_PIXELS
        axis = size.real * np.exp(1j * np.angle(right_eye - left_eye))
        yield logits.item(anchor), tile.place(Pose(origin + complex(centre), complex(axis)))
