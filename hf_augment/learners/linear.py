"""The default head on fixed features, as plain arrays, which can be saved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_augment.learners.task import CLASSIFICATION, REGRESSION, Task
from hf_augment.text.kernel import Floats

# The features have length 1, which scikit-learn's default of 1 regularises until all classes look alike.
INVERSE_PENALTY = 20.0
# A bias that leaves no doubt, for a class that every training row has, or none.
_CERTAIN = 1e3


@dataclass(frozen=True)
class LinearHead:
    """Logistic regression, one for each class if a row may have several; or ridge regression."""

    kind: str
    weights: Floats
    biases: Floats

    @classmethod
    def fit(cls, matrix: Any, targets: Floats, task: Task) -> LinearHead:
        from sklearn.linear_model import LogisticRegression, Ridge

        def logistic(answers: Any) -> Any:
            # Weighting every row does the same as `C=`, which scikit-learn is replacing by `alpha=`.
            return LogisticRegression(max_iter=1000).fit(matrix, answers, sample_weight=INVERSE_PENALTY)

        answers = task.decide(targets)
        weights, biases = np.zeros((task.width, matrix.shape[1])), np.full(task.width, -_CERTAIN)
        if task.kind == REGRESSION:
            ridge = Ridge().fit(matrix, answers)
            weights[0], biases[0] = ridge.coef_, ridge.intercept_
        elif task.kind == CLASSIFICATION:
            biases[present := np.unique(answers)] = 0
            if len(present) > 1:
                # For two classes there is one row of weights, which speaks for the second.
                model = logistic(answers)
                rows = present[-len(model.coef_) :]
                weights[rows], biases[rows] = model.coef_, model.intercept_
        else:
            biases[answers.all(0)] = _CERTAIN
            for column in np.flatnonzero(answers.any(0) & ~answers.all(0)):
                model = logistic(answers[:, column])
                weights[column], biases[column] = model.coef_[0], model.intercept_[0]
        return cls(task.kind, weights, biases)

    def __call__(self, matrix: Any) -> Floats:
        from scipy.special import expit, softmax

        scores: Floats = matrix @ self.weights.T + self.biases
        if self.kind != REGRESSION:
            scores = softmax(scores, axis=1) if self.kind == CLASSIFICATION else expit(scores)
        return scores
