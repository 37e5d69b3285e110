"""A surrogate that never scores a row with a model that saw it or its source."""

from __future__ import annotations

import numpy as np
import xxhash

from hf_augment.core.labels import is_missing
from hf_augment.learners.base import Learner, Lesson, Predictor
from hf_augment.learners.task import REGRESSION, Task
from hf_augment.models.memo import once_each
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.text.kernel import Floats
from hf_augment.text.plain import plain_form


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
        forms = [plain_form(row) for row in self._rows]
        self._fold_of = {form: at % folds for at, form in enumerate(dict.fromkeys(forms))}
        self._folds = np.array([self._fold_of[form] for form in forms])
        for copy, original in originals.copies.items():
            if plain_form(original) in self._fold_of:
                self._fold_of.setdefault(plain_form(copy), self._fold_of[plain_form(original)])
        self._models: dict[frozenset[int], Predictor] = {}

    def probabilities(self, candidates: Candidates) -> Floats:
        """NaN where no row is left to learn from."""
        rows = candidates.rows
        kin = (rows, candidates.sources, candidates.origins or candidates.sources)
        groups: dict[frozenset[int], list[int]] = {}
        for at, relatives in enumerate(zip(*kin, strict=True)):
            folds = frozenset(
                self._fold_of[form] for form in map(plain_form, relatives) if form in self._fold_of
            )
            groups.setdefault(folds, []).append(at)
        found = np.full((len(rows), self.task.width), np.nan)
        for left_out, places in groups.items():
            kept = np.flatnonzero(~np.isin(self._folds, list(left_out)))
            if not len(kept):
                continue
            if left_out not in self._models:
                steps = self._learner.first_steps(len(kept))
                lesson = Lesson([self._rows[at] for at in kept], self._targets[kept], self.task, steps=steps)
                self._models[left_out] = self._learner.taught(lesson)
            found[places] = once_each([rows[at] for at in places], self._models[left_out])
        return found
