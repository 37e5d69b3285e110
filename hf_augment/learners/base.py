"""What a learner is given, and what it answers."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_augment.core.configurable import Configurable
from hf_augment.learners.task import Row, Task
from hf_augment.models.training import seeded
from hf_augment.text.kernel import Floats

# From rows to a probability for each class, or to one score.
Predictor = Callable[[Sequence[Row]], Floats]
Tokenise = Callable[[Sequence[Row]], Mapping[str, Any]]

NAIVE_EPOCHS = 3
_FEWEST_STEPS = 100


@dataclass(frozen=True)
class Lesson:
    """One training run.

    Args:
        rows: Tuples of one text, or of a pair's two.
        targets: A row for each row, and ``task.width`` columns.
        steps: The optimiser steps to take, exactly. None for a learner with no ``batch_size``.
        callback: Makes the ``Trainer`` callback that augments, for a learner with ``callback_share``.
        vectors: For ``Embeddings``, what to train on in place of each row's embedding.
    """

    rows: Sequence[Row]
    targets: Floats
    task: Task
    seed: int = 0
    steps: int | None = None
    callback: Callable[[Tokenise], Any] | None = None
    vectors: Any = None


class Learner(Configurable):
    """A recipe for a model. A subclass writes ``fit``, and keeps nothing from one call to the next."""

    # Rows in an optimiser step. None for a model that is solved to the end.
    batch_size: int | None = None
    # Set it to fix the steps. Else `compare` doubles them until the control converges.
    steps: int | None = None
    # The share of rows that a callback rewrites on each epoch. None to train on fixed copies.
    callback_share: float | None = None

    @abstractmethod
    def fit(self, lesson: Lesson) -> Predictor:
        """Train a new model. The global generators of Python, NumPy and torch have been seeded."""

    def provenance(self) -> dict[str, Any]:
        """What results depend on beyond the settings, such as a model's revision."""
        return {}

    def taught(self, lesson: Lesson) -> Predictor:
        """``fit``, with the caller's random state kept and the answers checked."""
        with seeded(lesson.seed):
            predict = self.fit(lesson)

        def checked(rows: Sequence[Row]) -> Floats:
            outputs = np.asarray(predict(rows), np.float64)
            outputs = outputs[:, None] if outputs.ndim == 1 else outputs
            if outputs.shape != (len(rows), lesson.task.width):
                raise ValueError(
                    f"{self.name} must predict an array of shape {(len(rows), lesson.task.width)}, "
                    f"not {outputs.shape}."
                )
            if not np.isfinite(outputs).all():
                raise ValueError(f"{self.name} diverged: it predicts NaN. Lower its learning rate.")
            return outputs

        return checked

    def steps_for(self, rows: int, epochs: int) -> int | None:
        return None if self.batch_size is None else epochs * math.ceil(rows / self.batch_size)

    def first_steps(self, originals: int, copies: float = 0) -> int | None:
        """Its fixed steps, or the fewest worth trying: at least a naive run's, and a look at every row."""
        if self.steps or self.batch_size is None:
            return self.steps
        passes = max(NAIVE_EPOCHS, math.ceil(1 + copies))
        return max(_FEWEST_STEPS, self.steps_for(originals, passes) or 0)
