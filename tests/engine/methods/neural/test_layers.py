import jax
import numpy as np
import pytest
from scipy.ndimage import correlate1d
from scipy.special import expit, softmax

from avworkbench.engine.methods.neural.layers import HEAD_WIDTH, GatedConvolution, SelfAttention


def unit(x):
    return x / np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + 1e-4)


@pytest.mark.parametrize(("axis", "dilation"), [(1, 1), (1, 3), (2, 1), (2, 2)])
def test_the_gated_convolution_matches_scipy(axis, dilation):
    rng = np.random.default_rng(0)
    block, x = GatedConvolution(3, 2, rng, axis, dilation), rng.normal(size=(2, 9, 5, 3))
    kernel = np.zeros((2 * dilation + 1, 3, 4))
    kernel[::dilation] = block.widen.matrix.reshape(3, 3, 4)
    wide = [
        sum(correlate1d(unit(x)[..., i], kernel[:, i, o], axis, mode="constant") for i in range(3))
        for o in range(4)
    ]
    gate, value = np.split(np.stack(wide, axis=-1), 2, axis=-1)
    expected = x + (gate * expit(gate) * value) @ block.narrow.matrix
    x = x.astype(np.float32)
    # Under differentiation it is computed in another way.
    for got in block(x), jax.jvp(block, (x,), (x,))[0]:
        np.testing.assert_allclose(got, expected, atol=1e-4)


def test_attention_matches_its_formula():
    rng = np.random.default_rng(0)
    block, x = SelfAttention(6, 1, rng), rng.normal(size=(8, 6))
    pairs = unit(x).reshape(4, 2, 6).mean(axis=1)
    key, value = np.split(pairs @ block.key_value.matrix, 2, axis=1)
    logits = unit(unit(x) @ block.query.matrix) @ unit(key).T * 2 / HEAD_WIDTH**0.5
    expected = x + softmax(logits, axis=1) @ value @ block.output.matrix
    np.testing.assert_allclose(block(x[None].astype(np.float32))[0], expected, atol=1e-4)
