"""Running an experiment's pieces in parallel, and keeping each so that a rerun can skip it."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from avworkbench.progress import Progress
from avworkbench.workflow.storage.cache import code_digest, digest
from avworkbench.workflow.storage.memo import stamp

Row = dict[str, Any]
Piece = Callable[[], Callable[[], list[Row]]]
"""Called in this process, where the trained models are. A worker calls what it gives."""

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "av", "opencv-python-headless")


def fingerprint(settings: object, files: Iterable[Path]) -> str:
    """Changes with the settings, the files and the code: with all that decides a row."""
    versions = [version(name) for name in ("avworkbench", *_LIBRARIES)]
    return digest(settings, list(map(stamp, files)), versions, code_digest("lab"))


class Journal:
    """One line of JSON for each finished piece. Lines of other fingerprints are passed over."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.rows: dict[str, list[Row]] = {}
        self._path, self._fingerprint = path, fingerprint
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            # A kill can leave half a line.
            with suppress(ValueError, TypeError):
                made_with, name, rows = json.loads(line)
                if made_with == fingerprint:
                    self.rows[name] = rows

    def add(self, name: str, rows: list[Row]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([self._fingerprint, name, rows]))
        self.rows[name] = rows


def run_pieces(
    pieces: Mapping[str, Piece], journal: Journal, jobs: int | None, progress: Progress
) -> list[Row]:
    """Every piece's rows, in the pieces' order."""
    waiting = [name for name in pieces if name not in journal.rows]
    progress(1 - len(waiting) / max(len(pieces), 1))
    parallel = Parallel(jobs or -1, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    tasks = (delayed(_named)(name, pieces[name]()) for name in waiting)
    with threadpool_limits(1), warnings.catch_warnings():
        # Stopping early is what Cancel asks for.
        warnings.filterwarnings("ignore", module="joblib.parallel", message=r".*tasks")
        finished = parallel(tasks)
        try:
            for done, (name, rows) in enumerate(finished, len(pieces) - len(waiting) + 1):
                journal.add(name, rows)
                progress(done / len(pieces))
        finally:
            # joblib would first prepare a further piece for every worker.
            waiting.clear()
            finished.close()
    return [row for name in pieces for row in journal.rows[name]]


def _named(name: str, work: Callable[[], list[Row]]) -> tuple[str, list[Row]]:
    return name, work()
