"""A surrogate that never scores a row with a model that saw it or its source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import xxhash

from hf_augment.core.labels import is_missing
from hf_augment.learners import Embeddings
from hf_augment.learners.base import Learner, Lesson, Predictor
from hf_augment.learners.linear import LinearHead
from hf_augment.learners.task import REGRESSION, Row, Task
from hf_augment.models.memo import once_each
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.text.hashing import hash_texts
from hf_augment.text.kernel import Floats, Ints
from hf_augment.text.plain import plain_form
from hf_augment.text.texts import Texts

# A row, its source and that one's original may each lie in a fold of its own.
_MOST_LEFT_OUT = 3
_MOST_SAVED_FOLDS = 10


class CrossFitted:
    """Models are trained when first needed, each without the folds of some rows and their sources."""

    def __init__(self, learner: Learner, originals: Originals, folds: int) -> None:
        pairs = zip(originals.rows, originals.labels, strict=True)
        # Dealt out class by class, in an order that does not depend on the rows' own.
        labelled = sorted(
            ((row, label) for row, label in pairs if not is_missing(label)),
            key=lambda pair: (repr(pair[1]), xxhash.xxh3_64_intdigest(repr(pair[0]).encode())),
        )
        self._learner, self._rows = learner, [row for row, _ in labelled]
        labels = [label for _, label in labelled]
        self.task = Task.of(labels)
        if self.task.kind == REGRESSION or not labels:
            raise ValueError("Label alignment needs rows that are labelled with classes, not scores.")
        self._targets = self.task.targets(labels)
        forms = _forms(self._rows)
        self._fold_of = {form: at % folds for at, form in enumerate(dict.fromkeys(forms))}
        self._folds = np.array([self._fold_of[form] for form in forms])
        for copy, original in zip(_forms(originals.copies), _forms(originals.copies.values()), strict=True):
            if original in self._fold_of:
                self._fold_of.setdefault(copy, self._fold_of[original])
        self._models: dict[frozenset[int], Predictor] = {}

    def probabilities(self, candidates: Candidates) -> Floats:
        return _out_of_fold(candidates, self._fold_of, self._without, self.task)

    def heads(self) -> FoldHeads:
        """Every model that could be asked for, with no text."""
        learner, folds = self._learner, sorted(set(self._folds.tolist()))
        if type(learner) is not Embeddings or learner.estimator is not None or len(folds) > _MOST_SAVED_FOLDS:
            raise ValueError(
                f"A fitted Filter can be saved only if its surrogate is Embeddings with the default head and "
                f"at most {_MOST_SAVED_FOLDS} folds: {learner!r:.80} would need the training texts. Save it "
                "before you fit it."
            )
        vectors = learner.features([])([text for (text,) in self._rows])
        sets = [frozenset(out) for size in range(_MOST_LEFT_OUT + 1) for out in combinations(folds, size)]
        heads = {
            left_out: LinearHead.fit(vectors[kept], self._targets[kept], self.task)
            for left_out in sets
            if len(kept := self._kept(left_out))
        }
        return FoldHeads(self.task, np.array(list(self._fold_of.items())), heads)

    def _kept(self, left_out: frozenset[int]) -> Ints:
        return np.flatnonzero(~np.isin(self._folds, list(left_out)))

    def _without(self, left_out: frozenset[int]) -> Predictor | None:
        if left_out not in self._models and len(kept := self._kept(left_out)):
            steps = self._learner.first_steps(len(kept))
            lesson = Lesson([self._rows[at] for at in kept], self._targets[kept], self.task, steps=steps)
            self._models[left_out] = self._learner.taught(lesson)
        return self._models.get(left_out)


@dataclass(frozen=True)
class FoldHeads:
    """A saved ``CrossFitted``: each training text's hash with its fold, and a head for the folds left out."""

    task: Task
    folds: Ints
    heads: Mapping[frozenset[int], LinearHead]

    def probabilities(self, candidates: Candidates, learner: Embeddings) -> Floats:
        def without(left_out: frozenset[int]) -> Predictor | None:
            head = self.heads.get(left_out)
            return head and (lambda rows: head(learner.features([])([text for (text,) in rows])))

        return _out_of_fold(candidates, dict(self.folds.tolist()), without, self.task)


def _out_of_fold(
    candidates: Candidates,
    fold_of: Mapping[int, int],
    without: Callable[[frozenset[int]], Predictor | None],
    task: Task,
) -> Floats:
    """NaN where no row is left to learn from."""
    rows = candidates.rows
    kin = (rows, candidates.sources, candidates.origins or candidates.sources)
    groups: dict[frozenset[int], list[int]] = {}
    for at, forms in enumerate(zip(*map(_forms, kin), strict=True)):
        groups.setdefault(frozenset(fold_of[form] for form in forms if form in fold_of), []).append(at)
    found = np.full((len(rows), task.width), np.nan)
    for left_out, places in groups.items():
        if model := without(left_out):
            found[places] = once_each([rows[at] for at in places], model)
    return found


def _forms(rows: Iterable[Row]) -> list[int]:
    forms: list[int] = hash_texts(Texts.of(map(plain_form, rows))).tolist()
    return forms
