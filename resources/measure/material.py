"""Speaker models and long recordings for measurements, made once in the temporary folder."""

import itertools
import tempfile
from pathlib import Path

import av

import avworkbench
from avworkbench.workflow.stages.clips import list_clips

FOLDER = Path(tempfile.gettempdir()) / "avworkbench-measure"
TRAINING_CLIPS = 200


def training_clips(corpus: Path, talker: str) -> list[Path]:
    """Spread evenly over the folder, whose names sort by sentence."""
    clips = list_clips([corpus / "grid" / talker / "train"])
    count = min(TRAINING_CLIPS, len(clips))
    return [clips[index * len(clips) // count] for index in range(count)]


def model(corpus: Path, talker: str) -> Path:
    path = FOLDER / f"{talker}.avspeaker"
    if not path.exists():
        avworkbench.train(training_clips(corpus, talker)).save(path)
    return path


def repeated(video: Path, minutes: float) -> Path:
    """The video over and over, its packets copied."""
    path = FOLDER / f"{video.stem}-{minutes:g}-min.mkv"
    if path.exists():
        return path
    FOLDER.mkdir(exist_ok=True)
    with av.open(str(video)) as source, av.open(str(path), "w") as output:
        copies = {
            stream.index: output.add_stream_from_template(stream) for stream in source.streams
        }
        period_s = source.duration / av.time_base
        for turn in range(round(60 * minutes / period_s)):
            early = itertools.count(-2)
            with av.open(str(video)) as again:
                for packet in again.demux():
                    # Priming lies before zero, and would shift the sound.
                    if packet.size and packet.pts >= 0:
                        shift = round(turn * period_s / packet.time_base)
                        packet.pts += shift
                        # Matroska gives no decoding time for the two frames that B-frames delay.
                        packet.dts = shift + (
                            next(early) * packet.duration if packet.dts is None else packet.dts
                        )
                        packet.stream = copies[packet.stream.index]
                        output.mux(packet)
    return path
