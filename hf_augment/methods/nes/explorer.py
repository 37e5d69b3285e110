"""The paper's Algorithm 1: noise of either sign on a random share of the dimensions."""

from __future__ import annotations

import functools

import numpy as np
from numpy.typing import NDArray

from hf_augment.core.keys import bits
from hf_augment.models.embedder import Vectors
from hf_augment.text.kernel import Ints, kernel

# So many numbers stay in the CPU's cache from one operation to the next.
_BLOCK = 2**16
_LEVELS = 2**16


def explore(points: Vectors, keys: Ints, reach: Vectors, share: float) -> Vectors:
    """Moves each dimension of each point, with chance ``share``, by up to its ``reach``. In place.

    >>> moved = explore(np.zeros((1, 1000), np.float32), np.array([7]), np.full(1000, 0.1, np.float32), 0.3)
    >>> round(float(np.mean(moved != 0)), 1), bool(abs(moved).max() <= 0.1)
    (0.3, True)
    """
    width, steps = points.shape[1], _steps(share)
    rows = max(1, _BLOCK // width)
    for start in range(0, len(points), rows):
        # One 64-bit draw serves four dimensions.
        levels = bits(keys[start : start + rows], -(-width // 4)).view(np.uint16)
        _move(levels.ravel(), points[start : start + rows], steps, reach)
    return points


@kernel
def _move(levels: NDArray[np.uint16], points: Vectors, steps: Vectors, reach: Vectors) -> None:
    drawn = len(levels) // len(points)
    for row in range(len(points)):
        point, own = points[row], levels[row * drawn :]
        for at in range(len(point)):
            point[at] += steps[own[at]] * reach[at]


@functools.lru_cache(maxsize=8)
def _steps(share: float) -> Vectors:
    """Whether a dimension moves, which way and how far, all read from one table by a random level."""
    steps, moving = np.zeros(_LEVELS, np.float32), 2 * round(share * _LEVELS / 2)
    steps[:moving] = np.linspace(-1, 1, moving)
    return steps
