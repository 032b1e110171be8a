import jax
import numpy as np

from avworkbench.engine.methods.neural.network import Separator
from avworkbench.engine.methods.neural.weights import weights_of
from resources.make_weights.separator import grown


def test_training_can_start_from_weights_that_lack_some_blocks(tmp_path):
    older = {k: x for k, x in weights_of(Separator(seed=1)).items() if "voiced_blocks" not in k}
    np.savez(tmp_path / "older.npz", **older)
    network = grown(tmp_path / "older.npz")
    weights = weights_of(network)
    assert all(np.array_equal(weights[name], x) for name, x in older.items())
    bands = np.random.default_rng(0).standard_normal((1, 6, 12, 64), np.float32)
    for block in jax.tree.map(lambda x: x[0], network.stages[1].layers).voiced_blocks:
        np.testing.assert_array_equal(block(bands), bands)
