"""What the labels ask a learner to predict, and the labels as numbers."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.labels import are_multi_hot, classes_of, is_missing
from hf_augment.text.kernel import Floats

CLASSIFICATION, MULTI_LABEL, REGRESSION = "classification", "multi-label", "regression"

# One text, or the two of a pair.
Row = tuple[str, ...]


@dataclass(frozen=True)
class Task:
    """Targets and predictions have a column for each of ``classes``, or one column for regression.

    >>> Task.of(["spam", "ham"]).targets(["spam"])
    array([[0., 1.]])
    """

    kind: str
    classes: tuple[Any, ...] = ()
    is_multi_hot: bool = False

    @classmethod
    def of(cls, labels: Sequence[Any], kind: str | None = None) -> Task:
        """By default lists are multi-label, floats other than 0 and 1 are scores, and the rest classes."""
        labels = [label for label in labels if not is_missing(label)]
        has_lists = any(isinstance(label, list) for label in labels)
        has_scores = any(isinstance(label, float) and label not in (0, 1) for label in labels)
        kind = kind or (MULTI_LABEL if has_lists else REGRESSION if has_scores else CLASSIFICATION)
        check.one_of("task", kind, (CLASSIFICATION, MULTI_LABEL, REGRESSION))
        if unfit := [label for label in labels if not _fits(kind, label)]:
            raise ValueError(f"The label {unfit[0]!r:.80} does not suit {kind}.")
        if kind == REGRESSION:
            return cls(kind)
        if are_multi_hot(labels):
            return cls(kind, tuple(range(len(labels[0]))), is_multi_hot=True)
        names = {name for label in labels for name in classes_of(label, False)}
        return cls(kind, tuple(sorted(names, key=lambda name: (isinstance(name, str), name))))

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    def targets(self, labels: Sequence[Any]) -> Floats:
        if self.kind == REGRESSION:
            return np.array(labels, np.float64).reshape(-1, 1)
        columns = {name: column for column, name in enumerate(self.classes)}
        targets = np.zeros((len(labels), self.width))
        for row, label in enumerate(labels):
            for name in classes_of(label, self.is_multi_hot):
                if name not in columns:
                    raise ValueError(
                        f"The label {name!r} is not among the classes {list(self.classes)!r:.200}."
                    )
                targets[row, columns[name]] = 1
        return targets

    def decide(self, outputs: Floats) -> Any:
        """Each row's class as a column number, its classes as 0s and 1s, or its score."""
        if self.kind == CLASSIFICATION:
            return outputs.argmax(1)
        return (outputs > 0.5).astype(np.int64) if self.kind == MULTI_LABEL else outputs[:, 0]


def _fits(kind: str, label: Any) -> bool:
    def is_class(name: Any) -> bool:
        return isinstance(name, str) or (isinstance(name, numbers.Real) and float(name).is_integer())

    if kind == REGRESSION:
        return isinstance(label, numbers.Real) and math.isfinite(label)
    return isinstance(label, list) and all(map(is_class, label)) if kind == MULTI_LABEL else is_class(label)
