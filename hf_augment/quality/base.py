"""The base class of every measure."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from hf_augment.core.configurable import Configurable
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.text.kernel import Floats

_INPUTS = """
Args:
    predictions: The new texts.
    references: The source of each, for the measures that need it.
    labels: The label of each, for label alignment.
Returns:
    The overall figure under the measure's key, and each row's under that key and "_scores".
"""


class Measure(Configurable, evaluate.Measurement):
    """A number for each new row, and one for them all. A subclass names its ``key`` and writes ``score``."""

    key: str
    needs_sources = False
    # It tells how a row relates to its source, and so says nothing about an original.
    is_relative = False
    is_lower_better = False
    # Added to both sides of `impact`, for a score that is often 0.
    offset = 0.0

    def __init__(self) -> None:
        evaluate.Measurement.__init__(self, keep_in_memory=True, seed=0)
        self._added_labels: list[Any] = []

    @abstractmethod
    def score(self, candidates: Candidates) -> Floats:
        """NaN for a row that cannot be scored."""

    def overall(self, candidates: Candidates, scores: Floats) -> float:
        return math.nan if np.isnan(scores).all() else float(np.nanmean(scores))

    def impact(self, new: Floats, old: Floats) -> Floats:
        """A row's score against its source's, from 0 to 2: 1 is no change, and more is better."""
        better, worse = (each + self.offset for each in ((old, new) if self.is_lower_better else (new, old)))
        if (better < 0).any() or (worse < 0).any():
            raise ValueError(
                f"{self.name} has scores below 0, which have no ratio. Give it an offset or impact."
            )
        with np.errstate(all="ignore"):
            ratios: Floats = np.where(better == worse, 1, better / worse).clip(0, 2)
        return ratios

    def provenance(self) -> dict[str, Any]:
        """What a dataset card should say beyond the settings, such as a model's revision."""
        return {}

    def add_batch(self, *, predictions: Any = None, references: Any = None, labels: Any = None) -> None:
        """Adds texts for ``compute``. Labels are of too many types to be one of evaluate's inputs."""
        if references is None and "references" in self.features:
            raise ValueError(f"{self.name} needs references=, with the source of each text.")
        super().add_batch(predictions=predictions, references=references)
        self._added_labels += _listed(labels)

    def _info(self) -> Any:
        inputs = ["predictions", "references"] if self.needs_sources or self.is_relative else ["predictions"]
        return evaluate.MeasurementInfo(
            description=self.__doc__ or "",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({name: datasets.Value("string") for name in inputs}),
        )

    def _compute(
        self, predictions: Sequence[str], references: Sequence[str] | None = None, labels: Any = None
    ) -> dict[str, Any]:
        rows, sources = (
            [(text or "",) for text in texts] for texts in (predictions, references or predictions)
        )
        labels, self._added_labels = _listed(labels) or self._added_labels or [None] * len(rows), []
        if len(labels) != len(rows):
            raise ValueError(f"labels= has {len(labels)} entries for {len(rows)} texts.")
        known = dict(zip(sources, labels, strict=True))
        candidates = Candidates(rows, sources, labels, Originals(list(known), list(known.values())))
        scores = self.score(candidates) if rows else np.empty(0)
        return {self.key: self.overall(candidates, scores), f"{self.key}_scores": scores.tolist()}

    def __reduce__(self) -> tuple[Any, ...]:
        # evaluate's own attributes hold paths and buffers, which do not belong in a fingerprint.
        return _rebuilt, (type(self), self.settings(), self.__getstate__()[1:])


def _listed(labels: Any) -> list[Any]:
    return [] if labels is None else list(labels.tolist() if hasattr(labels, "tolist") else labels)


def _rebuilt(cls: type[Measure], settings: dict[str, Any], fingerprint: Any) -> Measure:
    return cls(**settings)
