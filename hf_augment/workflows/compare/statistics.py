"""A gain's interval, from the luck of the seeds and the luck of the held-out rows together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xxhash
from scipy import stats

from hf_augment.text.kernel import Floats, Ints

HELPS, HURTS, NO_EVIDENCE = "helps", "hurts", "no evidence"
FEWEST_TEXTS = 10
_GROUPS = 20
_ERROR_RATE = 0.05
_ROUNDING = 1e-9


class Gain(NamedTuple):
    gain: float
    low: float
    high: float
    verdict: str


def jackknife_groups(forms: Sequence[str]) -> Ints:
    """A group for each held-out row. Equal texts share one, since they are right or wrong together."""
    hashes = np.array([xxhash.xxh3_64_intdigest(form.encode()) for form in forms], np.uint64)
    return np.unique(hashes, return_inverse=True)[1] % _GROUPS


def paired_gain(differences: Floats, comparisons: int) -> Gain:
    """The intervals of all ``comparisons`` hold at once, 95% of the time (Bonferroni).

    ``differences`` has a row for each seed. Its first column is on all held-out rows, and each other column
    leaves out one group of them.
    """
    seeds, groups = len(differences), differences.shape[1] - 1
    gain = float(differences[:, 0].mean())
    if seeds < 2 or groups < FEWEST_TEXTS:
        return Gain(gain, math.nan, math.nan, NO_EVIDENCE)
    of_seeds = differences[:, 0].var(ddof=1) / seeds
    of_rows = (groups - 1) * differences[:, 1:].mean(0).var()
    variance, margin = of_seeds + of_rows, 0.0
    if variance != 0:
        # Welch and Satterthwaite's degrees of freedom for a sum of two variances.
        freedom = 1 / ((of_seeds / variance) ** 2 / (seeds - 1) + (of_rows / variance) ** 2 / (groups - 1))
        margin = float(stats.t.isf(_ERROR_RATE / 2 / comparisons, freedom) * math.sqrt(variance))
    low, high = gain - margin, gain + margin
    return Gain(gain, low, high, HELPS if low > _ROUNDING else HURTS if high < -_ROUNDING else NO_EVIDENCE)
