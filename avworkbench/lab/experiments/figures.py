"""The papers' figures, drawn from our results."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity
from avworkbench.lab.experiments.conditions import CURVES, MICROPHONES, MIXTURE, ORACLE
from avworkbench.lab.experiments.results import SCORE_TITLES, Results
from avworkbench.workflow.project.document import COLOURS

WIDTH_INCHES = 9.5
NAMED_COLOURS = tuple(COLOURS[index] for index in (5, 4, 2, 3, 0, 1))
"""The palette's colours that show on white."""
MARKERS = "osD^v"
BOUNDS = {MIXTURE: ":", MICROPHONES: ":", ORACLE: "--"}
SPECTROGRAM_HOP_S = 0.008
SPECTROGRAM_RANGE_DB = 60


def _panels(
    rows: int, columns: int, inches: float, **shared: bool | str
) -> tuple[Figure, np.ndarray]:
    figure = Figure((WIDTH_INCHES, inches), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False, **shared)  # type: ignore[call-overload]
    for panel in panels.flat:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _letter(panel: Axes, index: int, title: str) -> None:
    panel.set_title(f"({chr(ord('a') + index)}) {title}", loc="left", fontsize=10)


def gain_functions() -> Figure:
    figure, panels = _panels(1, len(CURVES), 2.0, sharey=True)
    gains = np.linspace(0, 1, 1001)
    for panel, (name, curve), ink in zip(panels.flat, CURVES.items(), NAMED_COLOURS, strict=True):
        panel.plot(gains, gains, ":", color="0.6", linewidth=1)
        panel.plot(gains, curve(gains), color=ink, linewidth=2)
        panel.set_title(name, fontsize=10)
        panel.set(xlabel="Wiener gain", xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    panels[0, 0].set_ylabel("Applied gain")
    return figure


def spectrograms(sounds: Mapping[str, np.ndarray], rate: int) -> Figure:
    """All on one scale."""
    figure, panels = _panels(len(sounds), 1, 0.5 + 1.7 * len(sounds), sharex=True)
    stft, signals = Stft(round(SPECTROGRAM_HOP_S * rate)), np.stack(list(sounds.values()), axis=1)
    levels_db = 20 * np.log10(np.abs(stft.analyse(signals, 0, len(signals) // stft.hop)) + 1e-9)
    for index, (panel, title) in enumerate(zip(panels.flat, sounds, strict=True)):
        image = panel.imshow(
            levels_db[..., index].T - levels_db.max(),
            "magma",
            origin="lower",
            aspect="auto",
            extent=(0, len(signals) / rate, 0, rate / 2000),
            vmin=-SPECTROGRAM_RANGE_DB,
            vmax=0,
        )
        panel.set_ylabel("Frequency (kHz)")
        _letter(panel, index, title)
    panels[-1, 0].set_xlabel("Time (s)")
    figure.colorbar(image, ax=panels, label="Level (dB)", aspect=40, pad=0.015)
    return figure


def _curves(panel: Axes, results: Results, score: str, conditions: Sequence[str]) -> None:
    """Means with 95% intervals. The means set the scale, as few mixtures give huge intervals."""
    styles, every = zip(cycle(NAMED_COLOURS), cycle(MARKERS)), []
    for condition in conditions:
        means = results.means(score, condition)
        every += (values := [mean.value for mean in means])
        ink, marker = ("black", "") if condition in BOUNDS else next(styles)
        panel.errorbar(
            results.levels,
            values,
            [mean.reach for mean in means],
            label=condition,
            color=ink,
            marker=marker,
            linestyle=BOUNDS.get(condition, "-"),
            markersize=4,
            linewidth=1.3,
            elinewidth=0.8,
            capsize=2,
        )
    if known := [value for value in every if not np.isnan(value)]:
        margin = 0.12 * np.ptp(known) + 0.01
        panel.set_ylim(min(known) - margin, max(known) + margin)
    panel.set_xticks(results.levels)
    panel.grid(color="0.92")


def scores_by_sir(results: Results, scores: Sequence[str], conditions: Sequence[str]) -> Figure:
    figure, panels = _panels(1, len(scores), 4.4)
    for panel, score in zip(panels.flat, scores, strict=True):
        _curves(panel, results, score, conditions)
        panel.set(xlabel="Input SIR (dB)", ylabel=SCORE_TITLES[score])
    entries = panels[0, 0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    return figure


def snir_by_snr(results: Results, score: str, groups: Mapping[str, Sequence[str]]) -> Figure:
    """A panel for each group of conditions, all on one scale."""
    figure, panels = _panels(1, len(groups), 4.4)
    for index, (panel, title) in enumerate(zip(panels.flat, groups, strict=True)):
        _curves(panel, results, score, groups[title])
        panel.set(xlabel="Input SNR (dB)", ylabel="SNIR (dB)")
        panel.legend(loc="upper left", edgecolor="none", framealpha=0.9, fontsize=9)
        _letter(panel, index, title)
    limits = [panel.get_ylim() for panel in panels.flat]
    for panel in panels.flat:
        panel.set_ylim(np.min(limits), np.max(limits))
    return figure


def _waveform(panel: Axes, sound: np.ndarray, rate: int, ink: str) -> None:
    """As its envelope, which keeps the PDF small."""
    hop = rate // 400
    blocks = sound[: len(sound) // hop * hop].reshape(-1, hop)
    times_s = np.arange(len(blocks)) * hop / rate
    panel.fill_between(times_s, blocks.min(axis=1), blocks.max(axis=1), color=ink, linewidth=0.3)
    panel.set_xlim(0, len(sound) / rate)


def lip_features(sources: np.ndarray, rate: int, activities: Sequence[Activity]) -> Figure:
    figure, panels = _panels(3, 2, 5.0, sharex=True, sharey="row")
    for talker, (activity, ink) in enumerate(zip(activities, NAMED_COLOURS, strict=False)):
        sound, motion, active = panels[:, talker]
        times_s = np.arange(len(activity.motion)) / TICKS_PER_S
        _waveform(sound, sources[:, talker], rate, ink)
        motion.plot(times_s, 100 * activity.motion, color=ink, linewidth=1.2)
        motion.axhline(100 * activity.moving_share, color="black", linestyle=":", linewidth=1)
        active.fill_between(times_s, activity.motion > activity.moving_share, color=ink, step="mid")
        active.set(xlabel="Time (s)", yticks=(0, 1))
        for row, title in enumerate(("source", "changed mouth pixels (%)", "visual observation")):
            _letter(panels[row, talker], 2 * row + talker, f"Talker {talker + 1}: {title}")
    return figure


def waveforms(rows: Mapping[str, np.ndarray], rate: int) -> Figure:
    """A row of panels for each `(samples, 2)` signal. Its title has `{}` for the channel."""
    figure, panels = _panels(len(rows), 2, 0.5 + 1.5 * len(rows), sharex=True, sharey="row")
    for row, (title, signal) in enumerate(rows.items()):
        for channel, panel in enumerate(panels[row]):
            _waveform(panel, signal[:, channel], rate, NAMED_COLOURS[channel] if row else "0.35")
            _letter(panel, 2 * row + channel, title.format(channel + 1))
    for panel in panels[-1]:
        panel.set_xlabel("Time (s)")
    return figure
