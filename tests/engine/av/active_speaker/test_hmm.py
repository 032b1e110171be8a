from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.active_speaker import hmm


@given(st.integers(0, 1000))
def test_probabilities_match_a_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    evidence, frames = random.normal(0, 3, (5, 3)), np.cumsum(random.integers(1, 30, 5))
    prior = random.dirichlet(np.ones(3))
    stays = (1 - hmm.CHANGE_IN_SPEECH) * (1 - hmm.CHANGE_IN_PAUSE) ** (np.diff(frames) - 1)
    total = np.zeros((5, 3))
    for path in map(np.array, product(range(3), repeat=5)):
        moves = stays * (np.diff(path) == 0) + (1 - stays) * prior[path[1:]]
        chance = prior[path[0]] * moves.prod()
        total[range(5), path] += chance * np.exp(evidence[range(5), path].sum())
    found = hmm.state_probabilities(evidence, frames, prior)
    np.testing.assert_allclose(found, total / total[0].sum())
