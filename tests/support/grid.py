"""Quantization in NumPy, for the tests of both formats."""
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Grid:
    """A quantization. With several scales, they run along `axis`."""
    dtype: Any
    scale: Any
    zero_point: Any = 0
    axis: int = 0

    def _along_axis(self, rank):
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)] if np.ndim(self.scale) else []
        zero_point = np.broadcast_to(self.zero_point, np.shape(self.scale))
        return np.float32(self.scale).astype(np.float64).reshape(shape), zero_point.reshape(shape)

    def steps(self, real, scale):
        return np.trunc(real / scale + np.copysign(0.5, real))

    def encode(self, real):
        scale, zero_point = self._along_axis(np.ndim(real))
        limits = np.iinfo(self.dtype)
        return np.clip(self.steps(real, scale) + zero_point, limits.min, limits.max).astype(self.dtype)

    def decode(self, stored):
        scale, zero_point = self._along_axis(stored.ndim)
        return (stored.astype(np.float64) - zero_point) * scale


def grid_for(real, dtype, kind=Grid):
    """The finest grid that holds the values and zero."""
    limits, low, high = np.iinfo(dtype), min(real.min(), 0), max(real.max(), 0)
    if dtype == np.int16:
        return kind(dtype, max(-low, high) / limits.max)
    scale = (high - low) / (limits.max - limits.min)
    return kind(dtype, scale, limits.min + round(-low / scale))
