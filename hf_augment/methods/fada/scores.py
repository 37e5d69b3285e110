"""What a search has found, and the policy that follows from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hf_augment.text.kernel import Floats, Ints


@dataclass(frozen=True)
class Scores:
    """Each array has a row for each transform, and a column for each of ``features``.

    ``impacts`` holds each measure's geometric mean ratio on the changed texts, which is best if highest.
    """

    features: list[str]
    changed_shares: Floats
    impacts: Mapping[str, Floats]
    changed_texts: Ints

    def chances(self, weights: Mapping[str, float], temperature: float) -> Floats:
        """For each feature, a softmax of the transforms' quality, times the share of texts that each changes.

        The paper multiplies before the softmax, where a low temperature leaves only what changes any text.
        """
        logits = blend(self.impacts, weights) / temperature + np.log(self.changed_shares.clip(1e-300))
        odds = np.exp(logits - logits.max(0))
        chances: Floats = odds / odds.sum(0)
        return chances


def blend(impacts: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    values = [impacts[key] for key in weights]
    blended: Floats = np.average(values, axis=0, weights=list(weights.values()))
    return blended
