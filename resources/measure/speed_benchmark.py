"""Whole commands, from start to finish, with an empty cache. For Linux."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import av

from avworkbench.lab.tables import markdown_table
from resources.measure.material import model, repeated, training_clips

# A process inherits its parent's peak memory, so a small one stands between.
LAUNCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for _ in container.decode(video=0):
        pass
"""
TRACK = """
import pathlib, sys
from avworkbench.workflow.stages.tracking import find_mouths
find_mouths(pathlib.Path(sys.argv[1]))
"""


def timed(*words: object, cache: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = [sys.executable, "-c", LAUNCH, sys.executable, *map(str, words)]
    output = subprocess.check_output(command, env=os.environ | {"AVWORKBENCH_CACHE": cache})
    seconds, kilobytes = map(float, output.split())
    return seconds, kilobytes / 1024


def length_s(video: Path) -> float:
    with av.open(str(video)) as container:
        return (container.duration or 0) / av.time_base


def run(corpus: Path, *parts: str) -> str:
    """Parts: short, long, hd."""
    speakers = [word for talker in ("s1", "s4") for word in ("--speaker", model(corpus, talker))]
    options = {
        "wiener": [*speakers, "--method", "wiener"],
        "neural": [],
        "avbss": ["--method", "avbss"],
        "spatial": ["--method", "spatial"],
    }
    conversation, room = corpus / "scenes/conversation.mp4", corpus / "scenes/room.mkv"
    rows: list[list[str]] = []

    def measure(name: str, *words: object, video: Path | None = None) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            output = [] if "--help" in words or "-c" in words else ["-o", Path(scratch) / "out"]
            seconds, megabytes = timed(*words, *output, cache=scratch)
        speed = f"{length_s(video) / seconds:.0f}×" if video else ""
        rows.append(
            [
                name,
                f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.1f} s",
                speed,
                f"{megabytes:.0f} MB",
            ]
        )

        print(*rows[-1], file=sys.stderr)

    def separate(name: str, video: Path, method: str) -> None:
        measure(
            f"{name}, `{method}`",
            "-m",
            "avworkbench",
            "separate",
            video,
            *options[method],
            video=video,
        )

    if "short" in parts or not parts:
        measure("`--help`", "-m", "avworkbench", "--help")
        measure("`train`, 200 clips", "-m", "avworkbench", "train", *training_clips(corpus, "s1"))
    if "long" in parts or not parts:
        for method in options:
            for minutes in (2, 20):
                video = repeated(room if method in ("avbss", "spatial") else conversation, minutes)
                separate(f"{length_s(video) / 60:.1f} min", video, method)
    if "hd" in parts or not parts:
        video = repeated(corpus / "awkward/duet/1080p-60fps.mp4", 3.2)
        measure("3.2 min, 1920×768 at 60 fps, decoding alone", "-c", DECODE, video, video=video)
        measure("The same, finding and tracking faces", "-c", TRACK, video, video=video)
        separate("The same", video, "wiener")
    return markdown_table(["Command", "Time", "Real time", "Peak memory"], rows)
