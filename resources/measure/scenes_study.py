"""The corpus's scenes, with boxes found automatically, as `separate` and `score` give them."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import soxr

import avworkbench
from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.engine.core.sliced import read_padded
from avworkbench.lab.tables import markdown_table
from avworkbench.media.sound import read_sound
from avworkbench.workflow.export.result import Result
from avworkbench.workflow.project.edits import swap_faces
from avworkbench.workflow.stages.pipeline import Pipeline
from resources.measure.material import model, repeated


def truths(corpus: Path, scene: str) -> list[Path]:
    return sorted((corpus / "scenes").glob(f"{scene}.speaker*.flac"))


def scores(result: Result, references: list[Path]) -> np.ndarray:
    """`(talkers, 5)`: SDR, SIR, SAR, SI-SDR and STOI."""
    return np.array(
        [astuple(each) for each in avworkbench.score(result.sources, references, result.rate)]
    )


def both(values: np.ndarray, places: int = 1) -> str:
    return " / ".join(f"{value:.{places}f}" for value in values)


def wiener(corpus: Path) -> str:
    man, woman = model(corpus, "s1"), model(corpus, "s4")
    duet = corpus / "scenes/duet.mp4"
    results = {
        f"`duet.mp4`, {gain.upper()}": (
            avworkbench.separate(duet, speakers=[man, woman], method="wiener", gain=gain),
            truths(corpus, "duet"),
        )
        for gain in ("h1", "h3")
    }
    twins = avworkbench.separate(corpus / "scenes/twins.mp4", speakers=[man, man], method="wiener")
    project = swap_faces(twins.project, *twins.project.talkers)
    swapped = Result(project, twins.recording, Pipeline().separate(project))
    results["`twins.mp4`, H1"] = twins, truths(corpus, "twins")
    results["Its lips swapped"] = swapped, truths(corpus, "twins")
    results["Its lips and references swapped"] = swapped, truths(corpus, "twins")[::-1]
    rows = []
    for name, pair in results.items():
        _, sir, _, si_sdr, stoi = scores(*pair).T
        rows.append([name, both(sir), both(si_sdr), both(stoi, 2)])
    return markdown_table(["Scene (left / right)", "SIR", "SI-SDR", "STOI"], rows)


def awkward(corpus: Path) -> str:
    speakers, references = [model(corpus, "s1"), model(corpus, "s4")], truths(corpus, "duet")
    clean, rate = (
        sum(read_sound(path)[0][:, 0] for path in references),
        read_sound(references[0])[1],
    )
    rows = []
    for video in [corpus / "scenes/duet.mp4", *sorted((corpus / "awkward/duet").iterdir())]:
        sound, its_rate = read_sound(video)
        sound = read_padded(soxr.resample(sound[:, 0], its_rate, rate), 0, len(clean))
        results = (
            avworkbench.separate(video, speakers=speakers, method=name)
            for name in ("wiener", "auto")
        )
        sdrs = [f"{scores(result, references)[:, 0].mean():.1f}" for result in results]
        rows.append([f"`{video.name}`", *sdrs, f"{si_sdr_db(sound, clean):.0f}"])
    return markdown_table(["File", "SDR, `wiener`", "SDR, `auto`", "SNR of its own sound"], rows)


def hour(corpus: Path) -> str:
    """The conversation's first and last minute of its first and last time round."""
    speakers = [model(corpus, "s1"), model(corpus, "s4")]
    truth = np.hstack([read_sound(path)[0] for path in truths(corpus, "conversation")])
    video, rows = repeated(corpus / "scenes/conversation.mp4", 60), []
    for method, steps in (("wiener", None), ("neural", 0)):
        result = avworkbench.separate(video, speakers=speakers, method=method, steps=steps)
        period_s = len(truth) / result.rate
        last_s = (round(result.recording.duration_s / period_s) - 1) * period_s
        parts = (
            result.between(at_s + period_s - 60, at_s + period_s).sources for at_s in (0, last_s)
        )
        wanted = truth[-60 * result.rate :]
        sdrs = (
            np.mean([each.sdr_db for each in avworkbench.score(part, wanted, result.rate)])
            for part in parts
        )
        rows.append([f"`{method}`", *(f"{sdr:.1f}" for sdr in sdrs)])
    return markdown_table(
        ["Method", "SDR, an early minute", "SDR, the same speech as the last minute"], rows
    )


def run(corpus: Path, *parts: str) -> str:
    studies = {study.__name__: study for study in (wiener, awkward, hour)}
    return "\n\n".join(studies[name](corpus) for name in parts or studies)
