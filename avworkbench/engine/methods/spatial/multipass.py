"""Separating one segment of sound, which fits in memory, pass by pass."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from avworkbench.engine.methods.spatial.band import Band
from avworkbench.engine.methods.spatial.gaussian import TINY, WhitenedSpectra, adjoint, unit_trace
from avworkbench.engine.methods.spatial.learning import GaussianModel, Learner, Priors, local_mean
from avworkbench.engine.methods.spatial.lip_prior import LipPrior
from avworkbench.engine.methods.spatial.noise import leave_rumble_to_talkers, noise_model
from avworkbench.engine.methods.spatial.panning import find_pans, follow_pans
from avworkbench.engine.methods.spatial.schedule import TOGETHER_HZ, Initialisation, Pass, passes_at
from avworkbench.engine.methods.spatial.tdoa import find_directions
from avworkbench.progress import Progress

DIFFUSE_TO_DIRECT = 1.5
"""A direction is only a hint, so most of a pattern starts out with no direction."""
CROSSTALK = 0.005
"""Each talker starts a pass with this share of the others' power, to win back what they lost."""
SETTLING_STEPS = 2
"""At the start of a pass, the half of the model that is not known catches up with the other."""
BLIND_SHARE = 0.4
"""Of the first pass. The lips are left out until the talkers can be matched with faces."""

ANCHORED_SHARE = 0.4
"""Of a pass's iterations, for a block that starts from learned patterns. The rest gain 0.2 dB."""

FaceOrder = Callable[[np.ndarray], np.ndarray]
"""For each talker, their column of `(samples, voices)`."""


@dataclass(eq=False)
class SpatialParameters:
    """What one segment of a recording passes on to the others."""

    contradicted: np.ndarray
    """`(talkers,)` bool: the sound contradicts these talkers' lips, so they are left out."""
    pans: np.ndarray | None
    """`(microphones, talkers)`, where plain gains are all there is to the mixing."""
    patterns: dict[Pass, np.ndarray] = field(default_factory=dict)
    """`(talkers, bins, microphones, microphones)` spatial covariances, in no particular scale."""
    log_likelihood: list[float] = field(default_factory=list)
    """Before each iteration of the first pass."""


def separate_segment(
    mixture: np.ndarray,
    rate: int,
    lip_prior: LipPrior,
    face_order: FaceOrder,
    known: SpatialParameters | None,
    progress: Progress,
) -> tuple[np.ndarray, SpatialParameters]:
    """The `(samples, talkers)` sources, and what was learned on the way."""
    peak = np.abs(mixture).max().astype(np.float32) + np.finfo(np.float32).tiny
    multipass = _Multipass(mixture / peak, rate, lip_prior, face_order, known)
    passes = passes_at(rate, panned=multipass.learned.pans is not None)
    work = np.cumsum(
        [0] + [(this_pass.top_hz - this_pass.low_hz) * this_pass.iterations for this_pass in passes]
    )
    for at, this_pass in enumerate(passes):
        feeds_beamformers = (
            at + 1 < len(passes) and passes[at + 1].start is Initialisation.BEAMFORMERS
        )
        multipass.run(this_pass, feeds_beamformers, progress.part(*work[at : at + 2] / work[-1]))
    return multipass.estimates * peak, multipass.learned


class _Multipass:
    def __init__(
        self,
        mixture: np.ndarray,
        rate: int,
        lip_prior: LipPrior,
        face_order: FaceOrder,
        known: SpatialParameters | None,
    ) -> None:
        self._mixture, self._rate, self._lip_prior = mixture, rate, lip_prior
        self._length, self._talkers = len(mixture), len(lip_prior.seen)
        self._face_order = None if known else face_order
        if known:
            pans = None if known.pans is None else follow_pans(known.pans, mixture, rate)
        else:
            pans = find_pans(mixture, rate, self._talkers)
        self._anchors = known.patterns if known else {}
        self._directions = (
            None if known or pans is not None else find_directions(mixture, rate, lip_prior)
        )
        self._beamformed = mixture
        self._shares = np.zeros(1), np.full((self._talkers, 1), 1 / self._talkers)
        """Times, and each talker's share of the power then, in the last band that was opened."""
        self.estimates = np.zeros((self._length, self._talkers), np.float32)
        # No lips are believed until the talkers have been matched with faces.
        self.learned = SpatialParameters(
            known.contradicted if known else np.ones(self._talkers, bool), pans
        )

    def run(self, this_pass: Pass, feeds_beamformers: bool, progress: Progress) -> None:
        band, is_new_band = this_pass.band(self._rate), this_pass.start is Initialisation.DIRECTIONS
        if this_pass.start is Initialisation.BEAMFORMERS:
            observations = WhitenedSpectra(
                band.analyse(self._beamformed), np.ones(self._talkers + 1)
            )
        else:
            microphone_1 = np.eye(self._mixture.shape[1])[0]
            observations = WhitenedSpectra(band.analyse(self._mixture), microphone_1)
        before = band.analyse(self.estimates) if self.learned.patterns else 0
        model = noise_model(observations, self._talkers)
        if self.learned.pans is not None and not this_pass.low_hz:
            leave_rumble_to_talkers(model, observations, band.frequencies_hz)
        anchor = self._anchors.get(this_pass)
        if anchor is not None:
            anchor = observations.whitened_patterns(anchor)
        if is_new_band:
            self._initialise_band(band, observations, model, anchor)
        else:
            _resume(np.abs(before) ** 2, observations, model, anchor)

        self._learn(this_pass, observations, model, anchor, progress)

        after = observations.means(model.variances, model.covariances)[:-1]
        self.estimates += band.synthesise(after - before, self._length)
        if this_pass.start is not Initialisation.BEAMFORMERS:
            self.learned.patterns[this_pass] = observations.coloured(model.covariances[:-1])
        if is_new_band:
            power = model.variances[:, observations.bins // 2 :].sum(axis=1)
            self._shares = band.times_s(self._length), power[:-1] / power.sum(axis=0) + 0.02
        if feeds_beamformers:
            model.variances[:] = model.variances.mean(axis=2, keepdims=True)
            beamformed = observations.means(model.variances, model.covariances)
            self._beamformed = band.synthesise(beamformed, self._length)

    def _learn(
        self,
        this_pass: Pass,
        observations: WhitenedSpectra,
        model: GaussianModel,
        anchor: np.ndarray | None,
        progress: Progress,
    ) -> None:
        band, is_new_band = this_pass.band(self._rate), this_pass.start is Initialisation.DIRECTIONS
        first = not self.learned.patterns

        def new_learner() -> Learner:
            lip_prior = self._lip_prior.without(self.learned.contradicted)
            lips = (
                lip_prior.presence(band.times_s(self._length), this_pass.window_s)
                ** this_pass.lip_strength
            )
            coupled_bins = int(TOGETHER_HZ / band.bin_hz) | 1
            priors = Priors(lips, this_pass.coupling, coupled_bins, this_pass.damping, anchor)
            return Learner(observations, model, priors)

        learner = new_learner()
        for _ in range(SETTLING_STEPS):
            learner.step(variances=is_new_band, patterns=not is_new_band)
        iterations = (
            this_pass.iterations if anchor is None else round(ANCHORED_SHARE * this_pass.iterations)
        )
        for step in range(iterations):
            progress(step / iterations)
            if first and step == round(BLIND_SHARE * this_pass.iterations) and self._face_order:
                self._match_faces(band, observations, model, self._face_order)
                learner = new_learner()
            posterior = learner.step(patterns=self.learned.pans is None)
            if first:
                self.learned.log_likelihood.append(observations.log_likelihood(posterior))

    def _initialise_band(
        self,
        band: Band,
        observations: WhitenedSpectra,
        model: GaussianModel,
        anchor: np.ndarray | None,
    ) -> None:
        """Starts the talkers in a band that has not been separated yet."""
        if (pans := self.learned.pans) is not None:
            patterns = np.einsum("ik,jk->kij", pans, pans)[:, None]
            model.covariances[:-1] = observations.whitened_patterns(patterns)
        elif self._directions is None:
            model.covariances[:-1] = anchor
        else:
            usual = np.linalg.norm(observations.colouring, axis=2, keepdims=True)
            vectors = observations.whitening @ (
                usual * self._directions.vectors(band.frequencies_hz)
            )
            columns = vectors.transpose(2, 0, 1)[..., None]
            model.covariances[:-1] = unit_trace(columns @ adjoint(columns), DIFFUSE_TO_DIRECT)
        noise = model.variances[-1]
        speech = np.maximum(local_mean(observations.power[None])[0] - noise, 0.1 * noise)
        times_s, shares = self._shares
        for variances, share in zip(model.variances[:-1], shares, strict=True):
            variances[:] = speech * np.interp(band.times_s(self._length), times_s, share)

    def _match_faces(
        self, band: Band, observations: WhitenedSpectra, model: GaussianModel, face_order: FaceOrder
    ) -> None:
        """Puts the talkers in the order of the faces."""
        spectra = observations.means(model.variances, model.covariances)[:-1]
        order = face_order(band.synthesise(spectra, self._length))
        model.variances[:-1] = model.variances[order]
        model.covariances[:-1] = model.covariances[order]
        if self._directions is not None:
            self._directions = self._directions[order]
        if self.learned.pans is not None:
            self.learned.pans = self.learned.pans[:, order]
        self.learned.contradicted = self._lip_prior.contradicted(
            np.abs(spectra[order]) ** 2, band, self._length
        )


def _resume(
    power: np.ndarray,
    observations: WhitenedSpectra,
    model: GaussianModel,
    anchor: np.ndarray | None,
) -> None:
    """Starts the talkers from the `(talkers, bins, frames)` power of their estimates."""
    power = local_mean(power)
    speech, noise = power.sum(axis=0), model.variances[-1]
    noise_unit = observations.reference_power(model.covariances[-1:])[0]
    total = speech + noise_unit * noise + TINY
    scatter = np.stack([observations.scatter((own / total) ** 2) for own in power])
    patterns = model.covariances[:-1]
    patterns[:] = unit_trace(scatter, 2e-3) if anchor is None else anchor
    # A pattern that the reference channel hardly hears must not be given an enormous variance.
    unit = observations.reference_power(patterns) + 1e-4 * noise_unit
    model.variances[:-1] = (power + CROSSTALK * speech) / (unit + TINY) + 0.01 * noise
