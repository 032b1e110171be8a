"""Separating one stretch of sound, which fits in memory, rung by rung."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from avworkbench.engine.methods.spatial.band import Band
from avworkbench.engine.methods.spatial.cues import Cues
from avworkbench.engine.methods.spatial.gaussian import TINY, Observations, adjoint, unit_trace
from avworkbench.engine.methods.spatial.learning import Learner, Model, Priors, local_mean
from avworkbench.engine.methods.spatial.noise import leave_rumble_to_talkers, noise_model
from avworkbench.engine.methods.spatial.panning import find_pans, follow_pans
from avworkbench.engine.methods.spatial.schedule import TOGETHER_HZ, Rung, Start, rungs_at
from avworkbench.engine.methods.spatial.tdoa import find_bearings
from avworkbench.progress import Progress

DIFFUSE_TO_DIRECT = 1.5
"""A bearing is only a hint, so most of a pattern starts out with no direction."""
CROSSTALK = 0.005
"""Each talker starts a rung with this share of the others' power, to win back what they lost."""
SETTLING_STEPS = 2
"""At the start of a rung, the half of the model that is not known catches up with the other."""
BLIND_SHARE = 0.4
"""Of the first rung. The lips are left out until the talkers can be matched with faces."""

ANCHORED_SHARE = 0.4
"""Of a rung's iterations, for a block that starts from learned patterns. The rest gain 0.2 dB."""

FaceOrder = Callable[[np.ndarray], np.ndarray]
"""For each talker, their column of `(samples, voices)`."""


@dataclass(eq=False)
class Learned:
    """What one stretch of a recording passes on to the others."""

    belied: np.ndarray
    """`(talkers,)` bool: the sound contradicts these talkers' lips, so they are left out."""
    pans: np.ndarray | None
    """`(microphones, talkers)`, where plain gains are all there is to the mixing."""
    patterns: dict[Rung, np.ndarray] = field(default_factory=dict)
    """`(talkers, bins, microphones, microphones)` spatial covariances, in no particular scale."""
    log_likelihood: list[float] = field(default_factory=list)
    """Before each iteration of the first rung."""


def separate_stretch(
    mixture: np.ndarray,
    rate: int,
    cues: Cues,
    face_order: FaceOrder,
    known: Learned | None,
    progress: Progress,
) -> tuple[np.ndarray, Learned]:
    """The `(samples, talkers)` sources, and what was learned on the way."""
    peak = np.abs(mixture).max().astype(np.float32) + np.finfo(np.float32).tiny
    ladder = _Ladder(mixture / peak, rate, cues, face_order, known)
    rungs = rungs_at(rate, panned=ladder.learned.pans is not None)
    work = np.cumsum([0] + [(rung.top_hz - rung.low_hz) * rung.iterations for rung in rungs])
    for at, rung in enumerate(rungs):
        leads_to_beams = at + 1 < len(rungs) and rungs[at + 1].start is Start.BEAMS
        ladder.climb(rung, leads_to_beams, progress.part(*work[at : at + 2] / work[-1]))
    return ladder.estimates * peak, ladder.learned


class _Ladder:
    def __init__(
        self,
        mixture: np.ndarray,
        rate: int,
        cues: Cues,
        face_order: FaceOrder,
        known: Learned | None,
    ) -> None:
        self._mixture, self._rate, self._cues = mixture, rate, cues
        self._length, self._talkers = len(mixture), len(cues.seen)
        self._face_order = None if known else face_order
        if known:
            pans = None if known.pans is None else follow_pans(known.pans, mixture, rate)
        else:
            pans = find_pans(mixture, rate, self._talkers)
        self._anchors = known.patterns if known else {}
        self._bearings = None if known or pans is not None else find_bearings(mixture, rate, cues)
        self._beams = mixture
        self._shares = np.zeros(1), np.full((self._talkers, 1), 1 / self._talkers)
        """Times, and each talker's share of the power then, in the last band that was opened."""
        self.estimates = np.zeros((self._length, self._talkers), np.float32)
        # No lips are believed until the talkers have been matched with faces.
        self.learned = Learned(known.belied if known else np.ones(self._talkers, bool), pans)

    def climb(self, rung: Rung, leads_to_beams: bool, progress: Progress) -> None:
        band, opening = rung.band(self._rate), rung.start is Start.BEARINGS
        if rung.start is Start.BEAMS:
            observations = Observations(band.analyse(self._beams), np.ones(self._talkers + 1))
        else:
            microphone_1 = np.eye(self._mixture.shape[1])[0]
            observations = Observations(band.analyse(self._mixture), microphone_1)
        before = band.analyse(self.estimates) if self.learned.patterns else 0
        model = noise_model(observations, self._talkers)
        if self.learned.pans is not None and not rung.low_hz:
            leave_rumble_to_talkers(model, observations, band.frequencies_hz)
        anchor = self._anchors.get(rung)
        if anchor is not None:
            anchor = observations.whitened_patterns(anchor)
        if opening:
            self._open(band, observations, model, anchor)
        else:
            _resume(np.abs(before) ** 2, observations, model, anchor)

        self._learn(rung, observations, model, anchor, progress)

        after = observations.means(model.variances, model.covariances)[:-1]
        self.estimates += band.synthesise(after - before, self._length)
        if rung.start is not Start.BEAMS:
            self.learned.patterns[rung] = observations.coloured(model.covariances[:-1])
        if opening:
            power = model.variances[:, observations.bins // 2 :].sum(axis=1)
            self._shares = band.times_s(self._length), power[:-1] / power.sum(axis=0) + 0.02
        if leads_to_beams:
            model.variances[:] = model.variances.mean(axis=2, keepdims=True)
            beams = observations.means(model.variances, model.covariances)
            self._beams = band.synthesise(beams, self._length)

    def _learn(
        self,
        rung: Rung,
        observations: Observations,
        model: Model,
        anchor: np.ndarray | None,
        progress: Progress,
    ) -> None:
        band, opening = rung.band(self._rate), rung.start is Start.BEARINGS
        first = not self.learned.patterns

        def new_learner() -> Learner:
            cues = self._cues.without(self.learned.belied)
            lips = cues.presence(band.times_s(self._length), rung.window_s) ** rung.lip_strength
            coupled_bins = int(TOGETHER_HZ / band.bin_hz) | 1
            priors = Priors(lips, rung.coupling, coupled_bins, rung.caution, anchor)
            return Learner(observations, model, priors)

        learner = new_learner()
        for _ in range(SETTLING_STEPS):
            learner.step(variances=opening, patterns=not opening)
        iterations = rung.iterations if anchor is None else round(ANCHORED_SHARE * rung.iterations)
        for step in range(iterations):
            progress(step / iterations)
            if first and step == round(BLIND_SHARE * rung.iterations) and self._face_order:
                self._match_faces(band, observations, model, self._face_order)
                learner = new_learner()
            posterior = learner.step(patterns=self.learned.pans is None)
            if first:
                self.learned.log_likelihood.append(observations.log_likelihood(posterior))

    def _open(
        self, band: Band, observations: Observations, model: Model, anchor: np.ndarray | None
    ) -> None:
        """Starts the talkers in a band that has not been separated yet."""
        if (pans := self.learned.pans) is not None:
            patterns = np.einsum("ik,jk->kij", pans, pans)[:, None]
            model.covariances[:-1] = observations.whitened_patterns(patterns)
        elif self._bearings is None:
            model.covariances[:-1] = anchor
        else:
            usual = np.linalg.norm(observations.colouring, axis=2, keepdims=True)
            vectors = observations.whitening @ (usual * self._bearings.vectors(band.frequencies_hz))
            columns = vectors.transpose(2, 0, 1)[..., None]
            model.covariances[:-1] = unit_trace(columns @ adjoint(columns), DIFFUSE_TO_DIRECT)
        noise = model.variances[-1]
        speech = np.maximum(local_mean(observations.power[None])[0] - noise, 0.1 * noise)
        times_s, shares = self._shares
        for variances, share in zip(model.variances[:-1], shares, strict=True):
            variances[:] = speech * np.interp(band.times_s(self._length), times_s, share)

    def _match_faces(
        self, band: Band, observations: Observations, model: Model, face_order: FaceOrder
    ) -> None:
        """Puts the talkers in the order of the faces."""
        spectra = observations.means(model.variances, model.covariances)[:-1]
        order = face_order(band.synthesise(spectra, self._length))
        model.variances[:-1] = model.variances[order]
        model.covariances[:-1] = model.covariances[order]
        if self._bearings is not None:
            self._bearings = self._bearings[order]
        if self.learned.pans is not None:
            self.learned.pans = self.learned.pans[:, order]
        self.learned.belied = self._cues.belied(np.abs(spectra[order]) ** 2, band, self._length)


def _resume(
    power: np.ndarray, observations: Observations, model: Model, anchor: np.ndarray | None
) -> None:
    """Starts the talkers from the `(talkers, bins, frames)` power of their estimates."""
    power = local_mean(power)
    speech, noise = power.sum(axis=0), model.variances[-1]
    noise_unit = observations.heard_power(model.covariances[-1:])[0]
    total = speech + noise_unit * noise + TINY
    scatter = np.stack([observations.scatter((own / total) ** 2) for own in power])
    patterns = model.covariances[:-1]
    patterns[:] = unit_trace(scatter, 2e-3) if anchor is None else anchor
    # A pattern that the listener hardly hears must not be given an enormous variance.
    unit = observations.heard_power(patterns) + 1e-4 * noise_unit
    model.variances[:-1] = (power + CROSSTALK * speech) / (unit + TINY) + 0.01 * noise
