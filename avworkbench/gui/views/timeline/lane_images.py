"""Turning a sheet's arrays into the lanes' images. It runs off the window's thread."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QColor, QImage

from avworkbench.engine.av.active_speaker.segments import Segment, covered
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity
from avworkbench.engine.vision.lips import DOUBTFUL_BELOW, Lips
from avworkbench.gui.views.theme import DOUBT, SURE, colour_table, translucent
from avworkbench.workflow.display.monitor import Signal
from avworkbench.workflow.display.spectrogram import EXACT_WAVEFORM_SAMPLES, SILENT, Spectrogram

if TYPE_CHECKING:
    from avworkbench.engine.av.confidence import Confidence

LEVEL_MAP, GAIN_MAP = "inferno", "viridis"
# Speech's strongest harmonics lie about this far under its peak sample.
TOP_BELOW_PEAK_DB = 10
SOLO_BAND_SHARE = 0.22
QUALITY_TOP_DB = 20
THRESHOLD_HEIGHT = 0.25
"""Lip motion is scaled so that its threshold lies this far up the strip."""


@dataclass(frozen=True)
class LaneId:
    signal: Signal
    talker_key: int | None = None


@dataclass(frozen=True)
class LaneRequest:
    """Heights are in device pixels; 0 leaves that part out."""

    lane: LaneId
    talker: int
    colour: str
    waveform_px: int
    strip_px: int
    spectrogram: bool
    truth: SlicedArray | None = None
    activity: Activity | None = None
    lips: Lips | None = None
    solo: tuple[Segment, ...] = ()
    confidence: "Confidence | None" = None


@dataclass(frozen=True)
class RenderRequest:
    spectra: Spectrogram
    lanes: tuple[LaneRequest, ...]
    curves: tuple[GainCurve, ...]
    range_db: float
    histogram_talker: int


@dataclass(eq=False)
class LaneImages:
    values: np.ndarray | None = None
    """`(columns, rows)` in dB, or gains."""
    spectrogram: QImage | None = None
    waveform: QImage | None = None
    strip: QImage | None = None
    quality: QImage | None = None


@dataclass(eq=False)
class Drawn:
    request: RenderRequest
    span_s: tuple[float, float]
    top_db: float
    histogram: np.ndarray | None
    lanes: dict[LaneId, LaneImages] = field(default_factory=dict)


def to_image(words: np.ndarray) -> QImage:
    """From `(rows, columns)` premultiplied ARGB words."""
    words = np.ascontiguousarray(words, np.uint32)
    height, width = words.shape
    form = QImage.Format.Format_ARGB32_Premultiplied
    return QImage(words.data, width, height, 4 * width, form).copy()


def _word(colour: QColor) -> np.uint32:
    parts = (colour.red(), colour.green(), colour.blue())
    red, green, blue = (part * colour.alpha() // 255 for part in parts)
    return np.uint32(colour.alpha() << 24 | red << 16 | green << 8 | blue)


def draw(request: RenderRequest, last: Drawn | None = None) -> Drawn:
    """What the curves do not affect is taken from `last`, if only they have changed."""
    spectra = request.spectra
    if last and replace(last.request, curves=request.curves) == request:
        drawn = replace(last, request=request, lanes=dict(last.lanes))
        for lane in request.lanes:
            if lane.lane.signal not in (Signal.MIXTURE, Signal.TRUTH):
                drawn.lanes[lane.lane] = _with_sound(last.lanes[lane.lane], lane, drawn)
        return drawn
    top_db = float(np.round(20 * np.log10(_peak(spectra)) - TOP_BELOW_PEAK_DB))
    histogram = spectra.gain_histogram(request.histogram_talker)
    drawn = Drawn(request, spectra.columns.span_s(spectra.recording.rate), top_db, histogram)
    for lane in request.lanes:
        images = LaneImages()
        if lane.strip_px and lane.activity and lane.lips:
            images.strip = _strip(spectra, lane, lane.activity, lane.lips)
        if lane.strip_px and lane.confidence:
            images.quality = _quality(spectra, lane.confidence)
        drawn.lanes[lane.lane] = _with_sound(images, lane, drawn)
    return drawn


def _with_sound(others: LaneImages, lane: LaneRequest, drawn: Drawn) -> LaneImages:
    images, request, signal = replace(others), drawn.request, lane.lane.signal
    spectra = request.spectra
    magnitudes = spectra.magnitudes(signal, lane.talker, request.curves, lane.truth)
    if magnitudes is None:
        return images
    if signal is Signal.GAIN:
        images.values, images.spectrogram = magnitudes, _coloured(magnitudes, GAIN_MAP)
    elif lane.spectrogram:
        images.values = 20 * np.log10(magnitudes + SILENT)
        shares = (images.values - drawn.top_db) / request.range_db + 1
        images.spectrogram = _coloured(shares, LEVEL_MAP)
    if lane.waveform_px:
        if spectra.columns.step <= EXACT_WAVEFORM_SAMPLES:
            outline = spectra.exact_outline(signal, lane.talker, request.curves, lane.truth)
        else:
            outline = spectra.outline(magnitudes)
        images.waveform = waveform_image(outline / _peak(spectra), lane.waveform_px, lane.colour)
    return images


def _peak(spectra: Spectrogram) -> float:
    return max(spectra.peaks.highest, 1e-4)


def _coloured(shares: np.ndarray, colour_map: str) -> QImage:
    levels = np.clip(shares * 255, 0, 255).astype(np.uint8)
    return to_image(colour_table(colour_map).take(np.ascontiguousarray(levels.T[::-1])))


def waveform_image(outline: np.ndarray, height_px: int, colour: str) -> QImage:
    """From `(2, columns)` lows and highs between -1 and 1."""
    bottom, top = np.rint((1 - outline.clip(-1, 1)) / 2 * (height_px - 1)).astype(np.int16)
    # Each column reaches its neighbour, so that a steep wave stays one line.
    top[1:], bottom[1:] = np.minimum(top[1:], bottom[:-1]), np.maximum(bottom[1:], top[:-1])
    rows = np.arange(height_px, dtype=np.int16)[:, None]
    return to_image(((rows >= top) & (rows <= bottom)) * _word(QColor(colour)))


def _quality(spectra: Spectrogram, confidence: "Confidence") -> QImage:
    """The worst estimate in each column: as a bar's height, and in another colour if doubtful."""
    values_db = confidence.over_time_db
    frames = spectra.columns.edges * LIP_FRAMES_PER_S // spectra.recording.rate
    frames = frames.astype(int).clip(0, len(values_db) - 1)
    worst_db = np.fmin.reduceat(values_db[: frames[-1] + 1], frames[:-1])
    rows_db = np.linspace(QUALITY_TOP_DB, 0, 16)[:, None]
    is_doubtful = covered(confidence.doubtful, frames[:-1] / LIP_FRAMES_PER_S)
    words = (rows_db <= worst_db) * _word(QColor(SURE))
    return to_image(np.where(is_doubtful, _word(QColor(DOUBT)), words))


def _strip(spectra: Spectrogram, lane: LaneRequest, activity: Activity, lips: Lips) -> QImage:
    """Lip motion as a filled curve, with solo speech along the top and doubt along the bottom."""
    times_s = spectra.columns.edges / spectra.recording.rate
    ticks = (times_s * TICKS_PER_S).astype(int).clip(0, len(activity.motion) - 1)
    motion = np.maximum.reduceat(activity.motion[: ticks[-1] + 1], ticks[:-1])
    frames = lips.frame_at(times_s)
    doubtful = (lips.confidence > 0) & (lips.confidence < DOUBTFUL_BELOW)

    up = (np.arange(lane.strip_px, 0, -1, dtype=np.float32)[:, None] - 0.5) / lane.strip_px
    height = THRESHOLD_HEIGHT * np.sqrt(motion / max(activity.moving_share, 1e-4))
    strong, faint = _word(QColor(lane.colour)), _word(translucent(lane.colour, 0.35))
    fill = np.where(motion > activity.moving_share, _word(translucent(lane.colour, 0.75)), faint)
    words = (up < np.minimum(height, 0.95 - SOLO_BAND_SHARE)) * fill
    words[:, ~activity.seen[ticks[:-1]]] = _word(translucent("#808080", 0.35))
    words[np.ix_(up[:, 0] > 1 - SOLO_BAND_SHARE, covered(lane.solo, times_s[:-1]))] = strong
    in_doubt = np.logical_or.reduceat(doubtful[: frames[-1] + 1], frames[:-1])
    words[np.ix_(up[:, 0] < 0.12, in_doubt)] = _word(QColor(DOUBT))
    return to_image(words)
