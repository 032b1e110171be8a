"""What training makes small."""

import jax.numpy as jnp
from jax import Array

from avworkbench.engine.methods.neural.network import Heard
from avworkbench.engine.methods.neural.scenes import Batch
from avworkbench.engine.methods.neural.spectra import analyse, power

CLEAN_ENOUGH = 10 ** (-30 / 10)
SILENT_ENOUGH = 10 ** (-42 / 10)
QUIET_PARTS_WEIGHT = 0.25
EASY_SLOT_WEIGHT = 0.4


def loss_db(heard: Heard, batch: Batch) -> Array:
    """The error against the mixture's level, which stops counting once it cannot be heard."""
    wanted, mixture = _energy(batch.wanted), _energy(batch.mixture) + 1e-3
    floor = CLEAN_ENOUGH * wanted + SILENT_ENOUGH * mixture
    waveform = jnp.log10((_energy(heard.sound - batch.wanted) + floor) / mixture)

    # Consonants hold little energy but much of the meaning, so compare compressed spectra too.
    got, true = ((power(x) + 1e-4) ** 0.2 for x in (heard.spectra, analyse(batch.wanted)))
    scale = _energy((power(analyse(batch.mixture)) + 1e-4) ** 0.2)
    compressed = jnp.log10(_energy(got - true) / scale + 3e-3)

    # Solo and silent slots gain decibels cheaply, and would crowd out the overlaps.
    easy = jnp.minimum(wanted, _energy(batch.mixture - batch.wanted)) < 1e-3 * mixture
    weights = jnp.where(easy, EASY_SLOT_WEIGHT, 1.0)
    return 10 * jnp.mean(weights * (waveform + QUIET_PARTS_WEIGHT * compressed))


def snr_db(heard: Heard, batch: Batch) -> Array:
    """`(slots,)`."""
    wanted = _energy(batch.wanted) + 1e-6
    return 10 * jnp.log10(wanted / (_energy(heard.sound - batch.wanted) + 1e-4 * wanted))


def _energy(x: Array) -> Array:
    return jnp.sum(x.reshape(len(x), -1) ** 2, axis=1)
