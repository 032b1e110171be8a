"""Directions of vectors, for comparing embeddings by their cosine."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. Zeros stay zeros."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
