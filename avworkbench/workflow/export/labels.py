"""When each talker's lips are active, as Audacity labels and as a Praat TextGrid."""

from collections.abc import Sequence
from itertools import pairwise

from avworkbench.engine.core.intervals import tidy_runs
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity

SHORTEST_PAUSE_S = 0.2
SHORTEST_TURN_S = 0.1

Tier = tuple[str, Sequence[tuple[float, float]]]
"""A talker's name, and their turns' starts and ends in seconds."""


def active_spans(activity: Activity, start_s: float, stop_s: float) -> list[tuple[float, float]]:
    """Timed from `start_s`, so that they line up with the same selection exported as sound."""
    limits = (round(seconds * TICKS_PER_S) for seconds in (SHORTEST_PAUSE_S, SHORTEST_TURN_S))
    spans_s = (tidy_runs(activity.active, *limits) / TICKS_PER_S).clip(start_s, stop_s) - start_s
    return [(first, last) for first, last in spans_s.tolist() if last - first > 1e-6]


def audacity_labels(tiers: Sequence[Tier]) -> str:
    """Tabs and line breaks end a label's text, so they become spaces."""
    labels = sorted((*span, " ".join(name.split())) for name, spans in tiers for span in spans)
    return "".join(f"{start:.6f}\t{stop:.6f}\t{name}\n" for start, stop, name in labels)


def praat_textgrid(tiers: Sequence[Tier], duration_s: float) -> str:
    """The long text form. Praat wants each tier's intervals to cover all the time."""
    end = round(duration_s, 6)
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0"]
    lines += [f"xmax = {end:.6f}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, spans) in enumerate(tiers, 1):
        edges = [0.0, *(round(edge, 6) for span in spans for edge in span), end]
        intervals = [
            (start, stop, "speech" if index % 2 else "")
            for index, (start, stop) in enumerate(pairwise(edges))
            if stop > start
        ]
        quoted = " ".join(name.split()).replace('"', '""')
        tier = ['class = "IntervalTier"', f'name = "{quoted}"', "xmin = 0", f"xmax = {end:.6f}"]
        tier.append(f"intervals: size = {len(intervals)}")
        for index, (start, stop, text) in enumerate(intervals, 1):
            tier += [f"intervals [{index}]:", f"    xmin = {start:.6f}", f"    xmax = {stop:.6f}"]
            tier.append(f'    text = "{text}"')
        lines += [f"    item [{number}]:", *(f"        {line}" for line in tier)]
    return "\n".join(lines) + "\n"
