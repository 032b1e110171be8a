"""Work for the tests to run in another process, which has to be able to import it."""

import gc
import itertools
import logging
import os
from concurrent.futures import ThreadPoolExecutor

from avworkbench.engine.core.sliced import spans


def double(source, keep, on_early, progress):
    logging.getLogger("avworkbench.test").warning("100% in the worker")
    on_early(keep([source[:10] * 0]))
    gc.collect()
    with ThreadPoolExecutor(4) as pool:
        blocks = pool.map(lambda span: 2 * source[slice(*span)], spans(len(source), 100))
        doubled = keep(blocks)
    progress.part(0, 1, "Doubled")(1)
    on_early(doubled)
    return os.getpid(), source, doubled


def run_for_ever(marker, progress):
    try:
        for _ in itertools.count():
            progress(0.5)
    finally:
        marker.touch()


def call(function, progress):
    function()


def crash(progress):
    os._exit(1)
