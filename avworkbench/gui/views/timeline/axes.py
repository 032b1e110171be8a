"""Where ticks go, and how times and frequencies are written."""

import math

GUTTER_PX = 56
"""The lanes' left margin, which holds the frequency axis."""
COLOUR_BAR_PX = 62
_CLOCK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def round_step(least: float) -> float:
    """The smallest 1, 2 or 5 times a power of ten that is at least this."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)


def time_step_s(least_s: float) -> float:
    if least_s <= 1:
        return round_step(least_s)
    return next((step for step in _CLOCK_STEPS_S if step >= least_s), _CLOCK_STEPS_S[-1])


def ticks(start: float, stop: float, step: float) -> list[float]:
    return [n * step for n in range(math.ceil(start / step), math.floor(stop / step) + 1)]


def clock(time_s: float, places: int = 3) -> str:
    """Such as 0:04.240 or 1:02:03.000."""
    minutes, seconds = divmod(round(time_s, places), 60)
    hours, minutes = divmod(int(minutes), 60)
    lead = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{lead}:{seconds:0{places + 2 + bool(places)}.{places}f}"


def tick_time(time_s: float, step_s: float, longest_s: float) -> str:
    places = max(-math.floor(math.log10(step_s) + 1e-9), 0)
    return f"{time_s:.{places}f} s" if longest_s < 60 else clock(time_s, places)


def hertz(hz: float) -> str:
    return f"{hz / 1000:g} kHz" if hz >= 1000 else f"{hz:g} Hz"
