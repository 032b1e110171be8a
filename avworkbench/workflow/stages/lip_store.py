"""Joining segments of mouth crops into whole `Lips`, without holding the crops in memory."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.cropping import LipRun
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lips import CROP_PIXELS, PAPER_DCT_TERMS, Lips
from avworkbench.workflow.storage.spill import SpilledArray

SURER_BY = 0.2
"""Where two tracks of one talker overlap, a margin keeps the box from flitting between them."""
_BLANK = -1

Owner = TypeVar("Owner", bound=Hashable)


class _Piece(NamedTuple):
    first: int
    row: int
    boxes: np.ndarray
    confidence: np.ndarray
    cuts: np.ndarray


class SegmentStore(Generic[Owner]):
    """Crops in the order in which they were made, until it is known whose they are.

    Any thread may put one.
    """

    def __init__(self) -> None:
        self._crops = SpilledArray((CROP_PIXELS, CROP_PIXELS), np.uint8)
        self._dct = SpilledArray((PAPER_DCT_TERMS,), np.float32)
        self._features = SpilledArray((FEATURES,), np.float32)
        self._pieces: dict[Owner, list[_Piece]] = defaultdict(list)
        self._lock = Lock()

    def put(self, owner: Owner, segment: LipRun) -> None:
        first, lips = segment
        with self._lock:
            self._pieces[owner].append(
                _Piece(first, len(self._crops), lips.boxes, lips.confidence, lips.cuts)
            )
            self._crops.append(lips.crops[:])
            self._dct.append(lips.dct[:])
            self._features.append(lips.features[:])

    def lips(self, owners: Mapping[Owner, int], times_s: np.ndarray) -> Lips:
        """One talker's lips, each frame from its surest owner.

        `owners` gives the place in `times_s` from which each one's frames are numbered.
        """
        count = len(times_s)
        boxes, confidence = np.zeros((count, 4), np.float32), np.zeros(count, np.float32)
        cuts, rows, sources = np.zeros(count, bool), np.full(count, _BLANK), np.full(count, -1)
        for source, (owner, origin) in enumerate(owners.items()):
            for piece in self._pieces[owner]:
                start = origin + piece.first
                held = confidence[start:][: len(piece.cuts)]
                surer = np.flatnonzero(piece.confidence > np.where(held > 0, held + SURER_BY, 0))
                at = start + surer
                boxes[at], confidence[at] = piece.boxes[surer], piece.confidence[surer]
                cuts[at], rows[at], sources[at] = piece.cuts[surer], piece.row + surer, source
        seen = confidence > 0
        boxes = boxes[np.maximum.accumulate(np.where(seen, np.arange(count), seen.argmax()))]
        cuts[1:] |= np.diff(sources) != 0
        cuts[0] = False
        crops, dct = _Taken(self._crops, rows, 0), _Taken(self._dct, rows, 0)
        features = _Taken(self._features, rows, np.nan)
        return Lips(times_s, boxes, confidence, cuts, crops, dct, features)


class _Taken:
    """The numbered rows of a store, with `fill` for `_BLANK`: absence takes no space."""

    def __init__(self, store: SlicedArray, rows: np.ndarray, fill: float) -> None:
        self._store, self._rows, self._fill = store, rows, fill
        self._dtype = store[0:0].dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self._rows), *self._store.shape[1:])

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, span: slice) -> np.ndarray:
        rows = self._rows[span]
        block = np.full((len(rows), *self.shape[1:]), self._fill, self._dtype)
        filled = np.flatnonzero(rows != _BLANK)
        for run in np.split(filled, np.flatnonzero(np.diff(rows[filled]) != 1) + 1):
            if len(run):
                block[run] = self._store[rows[run[0]] : rows[run[-1]] + 1]
        return block
