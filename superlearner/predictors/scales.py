"""The scales on which curves and distributions are learned."""

import numpy as np

SCALES = ("plain", "root", "log")


def to_scale(values: np.ndarray, scale: str, offset: float) -> np.ndarray:
    """The `offset` is added before a logarithm is taken."""
    if scale == "log":
        return np.log((values + offset).clip(1e-300))
    return np.sqrt(values.clip(0)) if scale == "root" else values


def from_scale(scaled: np.ndarray, scale: str, offset: float) -> np.ndarray:
    if scale == "log":
        return np.exp(scaled.clip(max=300)) - offset
    return scaled.clip(0) ** 2 if scale == "root" else scaled
