"""Which output is whose, as a stream goes on: `engine.av.permutation` on its last few seconds."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from avworkbench.engine.av.permutation import best_order, pair_log_odds
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S, lip_frame_times_s
from avworkbench.engine.vision.lip_motion import lip_motion
from avworkbench.engine.vision.lips import Lips

MEMORY_S = 8.0
WARM_UP_S = 2.0
"""For this long the order is judged at every hop. Later it is judged at least this often."""

# Log odds for each output. In the warm-up, faint evidence is wrong more often than right. At its
# end a slight gain moves an output, until the order has a clear lead, and so has settled. From then
# on only an overwhelming one does.
EARLY = 0.7
SLIGHT = 0.1
CLEAR = 2.0
OVERWHELMING = 4.0


class OnlinePermutation:
    """It reads no lips and no sound later than the newest output."""

    def __init__(self, rate: int, lips: Sequence[Lips] = ()) -> None:
        self._rate, self._lips = rate, lips
        self._hops: deque[tuple[np.ndarray, np.ndarray]] = deque()
        self._age_s = self._judged_s = 0.0
        self._settled = False

    def order(self, outputs: np.ndarray, cues: np.ndarray, stop: int) -> np.ndarray:
        """For each talker, their column of `outputs`, in which order the next ones must come.

        `outputs` and `Cues.loudness` are one hop's, which ends at sample `stop` of the stream.
        """
        hop_s = len(outputs) / self._rate
        self._age_s += hop_s
        self._hops.append((outputs.astype(np.float32), cues[len(cues) // 2].copy()))
        if len(self._hops) * hop_s > MEMORY_S:
            self._hops.popleft()
        order = np.arange(outputs.shape[1])
        wait_s = WARM_UP_S if self._settled else min(self._age_s - WARM_UP_S, WARM_UP_S) / 4
        if self._age_s - self._judged_s < wait_s:
            return order
        self._judged_s = self._age_s
        log_odds = self._log_odds(stop)
        unsettled = EARLY if self._age_s + 2 * hop_s < WARM_UP_S else SLIGHT
        order = best_order(log_odds, OVERWHELMING if self._settled else unsettled)
        self._settled |= bool(np.all(best_order(log_odds[:, order], -CLEAR) == np.sort(order)))
        self._hops = deque((voices[:, order], cue) for voices, cue in self._hops)
        return order

    def _log_odds(self, stop: int) -> np.ndarray:
        hops, cues = map(np.array, zip(*self._hops, strict=True))
        voices, rate = np.concatenate(hops), self._rate
        start = stop - len(voices)
        first, last = -(-start * LIP_FRAMES_PER_S // rate), stop * LIP_FRAMES_PER_S // rate
        in_hop = (lip_frame_times_s(first, last) * rate - start).astype(int) // hops.shape[1]
        so_far = [
            replace(lips, confidence=lips.confidence * (lips.times_s < stop / rate))
            for lips in self._lips
        ]
        motions = [lip_motion(lips, first, last) for lips in so_far]
        skipped = first * rate // LIP_FRAMES_PER_S - start
        return pair_log_odds(voices[skipped:], rate, motions, cues[in_hop].T)
