"""A metric, and which way is up."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn import metrics

from hf_augment.core.settings import parameters_of
from hf_augment.learners.task import CLASSIFICATION, MULTI_LABEL, REGRESSION, Task
from hf_augment.text.kernel import Floats

# What scikit-learn calls an argument that wants probabilities.
_CHANCE_PARAMETERS = {"y_score", "y_proba", "y_prob"}
_IN_POINTS = ("accuracy", "f1", "macro_f1", "macro-f1")


def _macro_f1(references: Any, predictions: Any) -> float:
    """A class that is neither in the references nor predicted does not count.

    A run is scored once for each jackknife group, and scikit-learn's checks would outlast a quick training.
    """
    if references.size == len(references):  # A lone label, present or not, makes two classes.
        classes = np.union1d(references, predictions)
        references, predictions = (each.reshape(-1, 1) == classes for each in (references, predictions))
    hits, named = (references * predictions).sum(0), references.sum(0) + predictions.sum(0)
    return float(np.mean(2 * hits[named > 0] / named[named > 0])) if named.any() else 0.0


def _cosine(references: Any, predictions: Any) -> float:
    """SemEval-2017 Task 5's score: uncentred, between the vectors of all gold and all predicted values."""
    return float(references @ predictions / (np.linalg.norm(references) * np.linalg.norm(predictions) or 1))


_OF_CLASSES = {"macro_f1": _macro_f1, "accuracy": metrics.accuracy_score}
_OF_SCORES = {"mse": metrics.mean_squared_error, "cosine": _cosine}


def implied_task(metric: Any) -> str | None:
    """Ratings of 1 to 5 are classes, unless the metric says otherwise."""
    name = metric if isinstance(metric, str) else getattr(metric, "name", None)
    return REGRESSION if name in _OF_SCORES else None


class Metric:
    """Scores outputs against targets. ``sign`` is -1 if lower is better, as a trial on ``targets`` tells."""

    name: str

    def __init__(self, metric: Any, task: Task, targets: Floats) -> None:
        self._task = task
        self._compute = self._resolved(metric)
        if task.kind == CLASSIFICATION:
            wrong = np.roll(targets, 1, axis=1)
        else:
            wrong = (
                1 - targets
                if task.kind == MULTI_LABEL
                else 2 * targets.mean() - targets + targets.std() + 1e-3
            )
        right_score, wrong_score = self(targets, targets), self(wrong, targets)
        if not abs(right_score - wrong_score) > 0:
            raise ValueError(
                f"{self.name} gives {right_score} for right answers and {wrong_score} for wrong ones on the "
                f"{len(targets)} held-out rows, so it cannot rank methods."
            )
        self.sign = 1 if right_score > wrong_score else -1

    def __call__(self, outputs: Floats, targets: Floats) -> float:
        answer = self._compute(outputs, targets)
        if isinstance(answer, Mapping):
            figures = [(name, value) for name, value in answer.items() if isinstance(value, numbers.Real)]
            self.name, answer = figures[0] if figures else (self.name, answer)
        if not isinstance(answer, numbers.Real):
            raise ValueError(f"metric= must give a number, or a mapping that has one, not {answer!r:.80}.")
        # A plain function's scale is its author's.
        return float(answer) * (100 if self._is_share and self.name.lower() in _IN_POINTS else 1)

    def _resolved(self, metric: Any) -> Callable[[Floats, Floats], Any]:
        task = self._task
        own: Mapping[str, Any] = _OF_SCORES if task.kind == REGRESSION else _OF_CLASSES
        self._is_share = True
        if metric is None or isinstance(metric, str):
            self.name = (
                next(iter(own)) if metric is None else "macro_f1" if metric in _IN_POINTS[1:] else metric
            )
            if self.name in own:
                return lambda outputs, targets: own[self.name](task.decide(targets), task.decide(outputs))
            if self.name in (*_OF_CLASSES, *_OF_SCORES):
                raise ValueError(
                    f"metric={metric!r} does not suit {task.kind}, which has {' and '.join(own)}."
                )
            metric = _loaded(self.name, own)
        if hasattr(metric, "compute"):
            self.name = getattr(metric, "name", "score")
            return self._of_module(metric)
        if not callable(metric):
            raise TypeError(f"metric= takes a name, an evaluate module or a function, not {metric!r:.80}.")
        self.name = getattr(metric, "__name__", "score").replace("<lambda>", "score")
        self._is_share = hasattr(getattr(getattr(metric, "func", metric), "__self__", None), "compute")
        parameters = set(parameters_of(metric))
        takes_chances = bool(parameters & _CHANCE_PARAMETERS) or self.name == "log_loss"

        def compute(outputs: Floats, targets: Floats) -> Any:
            predictions = self._chances(outputs) if takes_chances else self._labels(outputs)
            if {"predictions", "references"} <= parameters:
                return metric(predictions=predictions, references=self._labels(targets))
            return metric(self._labels(targets), predictions)

        return compute

    def _of_module(self, module: Any) -> Callable[[Floats, Floats], Any]:
        is_binary = self._task.kind == CLASSIFICATION and self._task.width == 2
        compute = module.compute
        # evaluate's F1, precision and recall assume two classes.
        if not is_binary and "average" in parameters_of(getattr(module, "_compute", compute)):
            compute = functools.partial(compute, average="macro")
        if "prediction_scores" in str(getattr(module, "features", "")):
            return lambda outputs, targets: compute(
                prediction_scores=self._chances(outputs),
                references=self._labels(targets),
            )
        return lambda outputs, targets: compute(
            predictions=self._labels(outputs), references=self._labels(targets)
        )

    def _chances(self, outputs: Floats) -> list[Any]:
        is_binary = self._task.kind == CLASSIFICATION and self._task.width == 2
        chances: list[Any] = (outputs[:, 1] if is_binary else outputs).tolist()
        return chances

    def _labels(self, outputs: Floats) -> list[Any]:
        """Classes that are numbers keep them. evaluate takes no strings, so those are numbered in order."""
        answers: list[Any] = self._task.decide(outputs).tolist()
        classes = self._task.classes
        if self._task.kind != CLASSIFICATION or any(isinstance(name, str) for name in classes):
            return answers
        return [int(classes[column]) for column in answers]


def _loaded(name: str, own: Mapping[str, Any]) -> Any:
    import evaluate

    try:
        return evaluate.load(name)
    except OSError as error:
        raise ValueError(
            f"metric={name!r} is not {' or '.join(own)}, and evaluate could not load it."
        ) from error
