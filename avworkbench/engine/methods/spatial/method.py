"""The spatial method: a short recording at once, and a long one block by block."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from avworkbench.engine.av.demixing import Demixing, MultichannelInput
from avworkbench.engine.av.excerpts import choose_excerpts
from avworkbench.engine.av.permutation import face_order
from avworkbench.engine.methods.multichannel import multichannel_input, multichannel_result
from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.spatial.lip_prior import LipPrior
from avworkbench.engine.methods.spatial.multipass import SpatialParameters, separate_segment
from avworkbench.engine.vision.activity import TICKS_PER_S
from avworkbench.progress import Progress

EXCERPT_S = 3
EXCERPTS = 8
SAMPLE_S = EXCERPT_S * EXCERPTS
"""The spatial covariances of a longer recording are first learned on excerpts."""
BLOCK_S = 20
"""At most. Blocks meet on whole seconds, where samples and ticks agree at any rate."""
MARGIN_S = 1
"""Each block is separated with this much on either side, and fades into the next over as long."""


def run_spatial(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    demixing = demix_spatial(multichannel_input(inputs), progress=progress)
    return multichannel_result("spatial", inputs, demixing)


def demix_spatial(inputs: MultichannelInput, *, progress: Progress) -> Demixing:
    """Separates the talkers in a room, from any number of microphones.

    `mixing` and `log_likelihood` are those of the first pass, which covers 0 to 4 kHz.
    """
    duration_s = max(-(-len(inputs.mixture) // inputs.rate), 1)
    if duration_s <= SAMPLE_S:
        whole, learned = _separate(inputs, [(0, duration_s)], None, progress)
        sources = inputs.keep([whole])
    else:
        starts_s = choose_excerpts(inputs, EXCERPTS, EXCERPT_S)
        excerpts_s = [(start_s, start_s + EXCERPT_S) for start_s in starts_s]
        share = SAMPLE_S / (SAMPLE_S + duration_s)
        _, learned = _separate(inputs, excerpts_s, None, progress.part(0, share))
        sources = inputs.keep(_blocks(inputs, duration_s, learned, progress.part(share, 1)))
    progress(1.0)
    # What each microphone hears of a talker, as predicted from what the first one hears.
    first, patterns = next(iter(learned.patterns.items()))
    transfer = patterns[..., 0].transpose(1, 2, 0)
    return Demixing(
        sources=sources,
        mixing=transfer / transfer[:, :1],
        frequencies_hz=first.band(inputs.rate).frequencies_hz,
        log_likelihood=np.array(learned.log_likelihood),
    )


def _separate(
    inputs: MultichannelInput,
    spans_s: list[tuple[int, int]],
    known: SpatialParameters | None,
    progress: Progress,
) -> tuple[np.ndarray, SpatialParameters]:
    """Spans of whole seconds, end to end."""
    rate = inputs.rate
    spans = [(start * rate, stop * rate) for start, stop in spans_s]
    mixture = np.concatenate([inputs.mixture[start:stop] for start, stop in spans])
    ticks = [(start * TICKS_PER_S, stop * TICKS_PER_S) for start, stop in spans_s]
    lip_prior = LipPrior.read(inputs.activities, ticks)
    return separate_segment(
        mixture, rate, lip_prior, partial(face_order, inputs, spans), known, progress
    )


def _blocks(
    inputs: MultichannelInput, duration_s: int, known: SpatialParameters, progress: Progress
) -> Iterator[np.ndarray]:
    """Every block starts from the same patterns, so an error in one cannot pass to the next."""
    count = -(-duration_s // BLOCK_S)
    edges_s = np.linspace(0, duration_s, count + 1).round().astype(int).tolist()
    shared = 2 * MARGIN_S * inputs.rate
    fade_in = np.clip(np.linspace(-0.5, 1.5, shared, dtype=np.float32), 0, 1)[:, None]
    done = 0

    def separate(block_s: tuple[int, int]) -> np.ndarray:
        span_s = max(block_s[0] - MARGIN_S, 0), min(block_s[1] + MARGIN_S, duration_s)
        # Blocks run side by side, so each reports the count of finished ones.
        return _separate(inputs, [span_s], known, Progress(lambda *_: progress(done / count)))[0]

    tail = None
    for sources in inputs.map_blocks(separate, pairwise(edges_s)):
        done += 1
        if tail is not None:
            sources[:shared] = tail + fade_in * (sources[:shared] - tail)
        if done < count:
            sources, tail = sources[:-shared], sources[-shared:]
        yield sources
