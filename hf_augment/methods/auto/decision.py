"""From the evidence to a mixture, and to the reasons for it in words."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hf_augment.methods.auto.trials import Evidence

POOL, WRITTEN, WORDS = "pool", "language model", "class words"

# A few rows say little, so each mixture starts from how much such sources helped on other data.
_PRIORS = {POOL: 10.0, WRITTEN: 1.0, WORDS: 1.0}
_CHANCE_LEVEL = 0.05
_SMALLEST_ERROR = 1.0
_SMALLEST_WEIGHT = 0.1
# The originals' share of the rows where a gain is clear, and where it is not.
_FEW_ORIGINALS, _MANY_ORIGINALS = 0.1, 0.3


@dataclass(frozen=True)
class Decision:
    """The share of new rows from each source, none if nothing is worth adding, and why."""

    weights: Mapping[str, float]
    original_share: float | None
    reasons: list[str]

    def __str__(self) -> str:
        mixture = ", ".join(f"{weight:.0%} {source}" for source, weight in self.weights.items())
        choice = f"adds {mixture}, with originals as {self.original_share or 0:.0%} of the rows or more"
        return "\n- ".join([f"AutoAugmenter {choice if self.weights else 'adds nothing'}.", *self.reasons])


def decide(evidence: Evidence, classes: np.ndarray) -> Decision:
    from scipy.stats import binom

    teacher, plain, trials = evidence
    reasons = [
        f"On {len(classes)} cross-validated rows the teacher is right on {teacher:.0%}, "
        f"and n-grams alone on {plain:.0%}.",
        *(
            f"With {' and '.join(each.sources)}, n-grams gain {each.gain:+.1f} ± {each.error:.1f}."
            for each in trials
        ),
    ]
    if not trials:
        return Decision(
            {}, None, ["It has no source of new rows. Give it pool=, or a model= that writes them."]
        )
    # Each class counts alike, so uneven classes say as much as this many rows in even ones.
    sizes = np.unique(classes, return_counts=True)[1]
    rows = round(len(sizes) ** 2 / (1 / sizes).sum())
    if binom.sf(round(teacher * rows) - 1, rows, 1 / len(sizes)) > _CHANCE_LEVEL:
        return Decision(
            {}, None, [*reasons, "The teacher is not shown to beat guessing, so it could mislead."]
        )
    strengths = [trial.gain / max(trial.error, _SMALLEST_ERROR) for trial in trials]
    if max(strengths) <= (-1 if teacher > plain else 0):
        return Decision({}, None, [*reasons, "No source shows a gain."])
    weights = dict.fromkeys(_PRIORS, 0.0)
    for trial, strength in zip(trials, strengths, strict=True):
        for source in trial.sources:
            weights[source] += _PRIORS[source] * math.exp(strength - max(strengths)) / len(trial.sources)
    kept = {
        source: weight
        for source, weight in weights.items()
        if weight >= _SMALLEST_WEIGHT * sum(weights.values())
    }
    shares = {source: round(weight / sum(kept.values()), 3) for source, weight in kept.items()}
    is_clear = max(strengths) > 1
    verdict = (
        "The gain exceeds its error."
        if is_clear
        else "The gain is within its error, so originals weigh more."
    )
    return Decision(shares, _FEW_ORIGINALS if is_clear else _MANY_ORIGINALS, [*reasons, verdict])
