"""A recogniser's phone and word accuracy, as a stand-in for intelligibility."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import soxr

from avworkbench.errors import WorkbenchError
from avworkbench.lab.experiments.sentences import GRID_SLOTS, Words, fits_grid

MODEL_RATE = 16_000
# These three were set on clean training clips.
MIRROR_GAIN = 0.3
DITHER = 0.003
PHONE_PENALTY = 0.1
PCM_RMS = 1500
GRID_LETTERS = {"a": "EY", "z": "Z EH D"}
"""The dictionary has the article, and the American name of the letter."""


@dataclass(frozen=True)
class Lexicon:
    phones: dict[str, str]
    """Each known word's phones, with spaces between."""
    has_grammar: bool

    def knows(self, words: Words) -> bool:
        return bool(words) and all(word in self.phones for word in words)


def check_recogniser() -> None:
    if not find_spec("pocketsphinx"):
        raise WorkbenchError("recognition needs pocketsphinx: run `pip install pocketsphinx`")


def make_lexicon(sentences: Iterable[Words]) -> Lexicon:
    from pocketsphinx import Decoder

    known = list(filter(None, sentences))
    is_grid = bool(known) and all(map(fits_grid, known))
    listed = [tuple(slot.values()) for slot in GRID_SLOTS] if is_grid else known
    dictionary = Decoder(lm=None, loglevel="FATAL")
    found = {word: dictionary.lookup_word(word) for words in listed for word in words}
    phones = {word: spelled for word, spelled in found.items() if spelled}
    return Lexicon(phones | (GRID_LETTERS if is_grid else {}), is_grid)


def accuracy_percent(said: Sequence[str], recognised: Sequence[str]) -> float:
    """100 less the substitutions, deletions and insertions for each 100 said. Can be negative."""
    edits = list(range(len(recognised) + 1))
    for count, wanted in enumerate(said, 1):
        before, edits = edits, [count]
        for at, given in enumerate(recognised):
            edits.append(min(edits[-1] + 1, before[at + 1] + 1, before[at] + (wanted != given)))
    return 100 * (1 - edits[-1] / len(said))


def recognise(sound: np.ndarray, rate: int, said: Words, lexicon: Lexicon) -> dict[str, float]:
    pcm = _pcm(sound, rate)
    phones = " ".join(lexicon.phones[word] for word in said).split()
    scores = {"phone_accuracy": accuracy_percent(phones, _decode(pcm, None))}
    if lexicon.has_grammar:
        scores["word_accuracy"] = accuracy_percent(said, _decode(pcm, lexicon))
    return scores


def _pcm(sound: np.ndarray, rate: int) -> bytes:
    wide = soxr.resample(sound, rate, MODEL_RATE)
    wide /= wide.std() + 1e-12
    if 2 * rate == MODEL_RATE:
        # The model expects sound up to 6.8 kHz. A mirror image fills the empty upper band.
        wide[::2] *= 1 + MIRROR_GAIN
        wide[1::2] *= 1 - MIRROR_GAIN
    # H2 and H4 leave digital silence, which no acoustic model has heard.
    wide += np.random.default_rng(0).normal(0, DITHER, len(wide))
    return np.clip(wide * PCM_RMS, -32767, 32767).astype(np.int16).tobytes()


def _decode(pcm: bytes, grammar: Lexicon | None) -> list[str]:
    """GRID's words, or else phones in any order. A fresh decoder remembers no earlier sound."""
    from pocketsphinx import Decoder

    options = {"bestpath": False} if grammar else {"pip": PHONE_PENALTY}
    decoder = Decoder(lm=None, dict=None, loglevel="FATAL", **options)
    if grammar:
        for word, phones in grammar.phones.items():
            decoder.add_word(word, phones, False)
        slots = " ".join(f"({' | '.join(slot.values())})" for slot in GRID_SLOTS)
        decoder.add_jsgf_string("search", f"#JSGF V1.0; grammar grid; public <s> = {slots};")
    else:
        decoder.add_allphone_file("search", None)
    decoder.activate_search("search")
    decoder.start_utt()
    decoder.process_raw(pcm, full_utt=True)
    decoder.end_utt()
    recognised = decoder.hyp().hypstr.split() if decoder.hyp() else []
    return [unit for unit in recognised if unit != "SIL" and not unit.startswith("+")]
