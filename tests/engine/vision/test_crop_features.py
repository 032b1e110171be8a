import numpy as np
from scipy.signal import correlate

from avworkbench.engine.vision.crop_features import forward, normalised


def test_the_layers_are_strided_convolutions():
    random = np.random.default_rng(0)
    shapes = {"first": (16, 3), "second": (48, 5), "dense": (80, 7), "output": (7, 2)}
    weights = {name: random.normal(size=shape) for name, shape in shapes.items()}
    weights |= {f"{name}_bias": random.normal(size=shape[1]) for name, shape in shapes.items()}
    maps = picture = random.normal(size=(24, 24, 1))
    for name in "first", "second":
        # A kernel is stored as 2×2 blocks of 2×2 pixels.
        blocks = weights[name].reshape(2, 2, 2, 2, maps.shape[2], -1)
        kernels = blocks.transpose(5, 0, 2, 1, 3, 4).reshape(-1, 4, 4, maps.shape[2])
        maps = np.dstack([correlate(maps, kernel, "valid")[::2, ::2] for kernel in kernels])
        maps = np.maximum(maps + weights[f"{name}_bias"], 0)
    hidden = np.maximum(maps.ravel() @ weights["dense"] + weights["dense_bias"], 0)
    expected = hidden @ weights["output"] + weights["output_bias"]
    np.testing.assert_allclose(forward(weights, picture[None])[0], expected)


def test_the_input_is_each_crop_at_half_size_in_any_light():
    crops = np.random.default_rng(0).integers(0, 100, (3, 48, 48), np.uint8)
    halved = crops.reshape(3, 24, 2, 24, 2).mean(axis=(2, 4))
    expected = (halved - halved.mean((1, 2), keepdims=True)) / halved.std((1, 2), keepdims=True)
    np.testing.assert_allclose(normalised(2 * crops + 40)[..., 0], expected, rtol=0.05, atol=0.03)
