"""Estimates what each transform does to texts of each feature, from as few scored texts as will do.

A (transform, feature) cell that is still open asks for a rate: tries for each row that has its feature. A row
is tried at the highest rate of its features, and counts for all of them, weighted by the inverse of that
rate. So a rare feature's rows are tried first, and do not skew the common features that they also have.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hf_augment.core.batch import Batch, Rewritten
from hf_augment.core.keys import derive, uniform
from hf_augment.methods.fada.scores import Scores, blend
from hf_augment.quality.base import Measure
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.text.kernel import Floats, Ints, Mask

MOST_COPIES = 4
# Another copy of a row says less than a new row, so many rows get fewer: no more than this in all.
_ALL_COPIES = 900
# A cell is drawn towards its transform's mean as if by this many more rows.
_PRIOR_ROWS = 5
# The policy is settled when a round moves it no further than this, at temperature 1, as in the paper.
_SETTLED = 1 / 64
_TEXTS_IN_A_ROUND = 16
# Tries are cheap where nothing changes, since only changed texts are scored.
_LEAST_SHARE = 0.1
# A transform that lies this far below a feature's best is seldom drawn.
_OUT_OF_THE_RUNNING = 0.15
_PRECISE = 0.02
_UNSEEN_HARM = 0.5
_USUAL_SHARE = 0.1
_WORST = 0.01


@dataclass(frozen=True)
class Budget:
    samples: int
    rounds: int
    is_exhaustive: bool


class Search:
    def __init__(
        self,
        batch: Batch,
        flags: Mask,
        transforms: int,
        transform: Callable[[int, Batch], Rewritten],
        measures: Mapping[str, Measure],
        weights: Mapping[str, float],
    ) -> None:
        self._batch, self._transform, self._measures, self._weights = batch, transform, measures, weights
        # The last column is a feature of every row, and gives each transform's mean.
        self._flags = np.column_stack([flags, np.ones(len(batch))])
        rows = [(text,) for text in batch.texts]
        self._sources = Candidates(rows, rows, batch.labels, Originals(rows, batch.labels), batch.class_names)
        self._offsets = np.array([uniform(batch.keys, number) for number in range(transforms)])
        self._rates = np.zeros(self._offsets.shape)
        # For each transform and row: its tries, those that changed it, and each measure's sum over them.
        self._tries, self._changes = np.zeros((2, *self._offsets.shape), np.int64)
        self._sums = {key: np.zeros(self._offsets.shape) for key in measures}
        # The changed texts that a measure could score, which leaves out those with no label.
        self._counts = {key: np.zeros(self._offsets.shape) for key in measures}
        self._known: dict[str, dict[tuple[str, int], float]] = {key: {} for key in measures}

    def run(self, names: list[str], budget: Budget, bar: Any) -> Scores:
        sizes = self._flags.sum(0)
        most = (
            MOST_COPIES if budget.is_exhaustive else np.clip(_ALL_COPIES // len(self._batch), 1, MOST_COPIES)
        )
        is_open = np.tile(sizes > 0, (len(self._offsets), 1))
        is_spent, shares, policy = ~is_open, np.ones(is_open.shape), None
        for turn in range(1, budget.rounds + 1):
            wanted = min(turn * _TEXTS_IN_A_ROUND, budget.samples) / shares.clip(_LEAST_SHARE)
            rates = np.where(is_open, np.inf if budget.is_exhaustive else wanted / sizes.clip(1), 0)
            self._sample(np.array([(self._flags * own).max(1) for own in rates.clip(max=most)]))
            found, errors = self._estimated([*names, ""])
            scores, shares, before = blend(found.impacts, self._weights), found.changed_shares, policy
            policy = found.chances(self._weights, 1)
            is_spent |= (found.changed_texts >= budget.samples) | (rates >= most)
            is_open = ~is_spent & ~_are_clear(scores, errors)
            bar.update()
            if not is_open.any() or (before is not None and np.linalg.norm(policy - before) <= _SETTLED):
                break
        bar.update(budget.rounds - turn)
        impacts = {key: values[:, :-1] for key, values in found.impacts.items()}
        return Scores(names, shares[:, :-1], impacts, found.changed_texts[:, :-1])

    def _sample(self, rates: Floats) -> None:
        self._rates = np.maximum(self._rates, rates)
        due = np.ceil(self._rates - self._offsets).clip(0).astype(np.int64)
        made: list[tuple[int, int, str]] = []
        for number, (done, wanted) in enumerate(zip(self._tries, due, strict=True)):
            for copy in range(MOST_COPIES):
                if len(rows := np.flatnonzero((done <= copy) & (copy < wanted))):
                    part = self._batch.take(rows)
                    texts = self._transform(number, part.replace(keys=derive(part.keys, copy))).texts
                    pairs = zip(rows.tolist(), part.texts, texts, strict=True)
                    made += [(number, row, new) for row, old, new in pairs if new != old]
        self._tries = due
        if made:
            numbers, rows_made, texts_made = zip(*made, strict=True)
            np.add.at(self._changes, (numbers, rows_made), 1)
            for key, sums in self._sums.items():
                new = self._scored(key, list(zip(texts_made, rows_made, strict=True)))
                old = self._scored(key, [(self._sources.rows[row][0], row) for row in rows_made])
                # In logarithms, since a plain mean of ratios rewards a transform for adding noise.
                impacts = self._measures[key].impact(new, old).clip(_WORST)
                np.add.at(sums, (numbers, rows_made), np.nan_to_num(np.log(impacts)))
                np.add.at(self._counts[key], (numbers, rows_made), ~np.isnan(impacts))

    def _scored(self, key: str, texts: list[tuple[str, int]]) -> Floats:
        """Each is a text and its source's row. None is scored twice."""
        known = self._known[key]
        if missing := list(dict.fromkeys(text for text in texts if text not in known)):
            sources = self._sources.take([row for _, row in missing])
            found = self._measures[key].score(replace(sources, rows=[(text,) for text, _ in missing]))
            known.update(zip(missing, found, strict=True))
        return np.array([known[text] for text in texts])

    def _estimated(self, names: list[str]) -> tuple[Scores, Floats]:
        """The scores so far, and the standard error of each cell's weighted score."""
        inverse = 1 / self._rates.clip(1e-9)
        tries, changes = self._tries * inverse, self._changes * inverse
        shares = self._means(changes, tries, _USUAL_SHARE, 1)
        impacts = {}
        for key, sums in self._sums.items():
            counts = self._counts[key] * inverse
            overall = (sums * inverse).sum() / max(counts.sum(), 1e-9)
            impacts[key] = np.exp(self._means(sums * inverse, counts, overall, _PRIOR_ROWS))
        values = blend(self._sums, self._weights) / self._changes.clip(1)
        variances = self._means(values**2 * changes, changes) - self._means(values * changes, changes) ** 2
        # Texts that all came through unharmed do not rule out a harm that is rare and grave.
        rows = self._rows_worth(changes).clip(_UNSEEN_HARM)
        errors = np.sqrt(variances.clip(0) / rows) + _UNSEEN_HARM / rows
        texts: Ints = (self._changes @ self._flags).astype(np.int64)
        return Scores(names, shares, impacts, texts), errors

    def _means(self, sums: Floats, weights: Floats, prior: float = 0, prior_rows: float = 1e-9) -> Floats:
        """For each cell, drawn towards the transform's mean, which is itself drawn towards ``prior``."""
        means, rows = sums @ self._flags / (weights @ self._flags).clip(1e-9), self._rows_worth(weights)
        own = (rows[:, -1:] * means[:, -1:] + prior_rows * prior) / (rows[:, -1:] + prior_rows)
        shrunk: Floats = (rows * means + _PRIOR_ROWS * own) / (rows + _PRIOR_ROWS)
        return shrunk

    def _rows_worth(self, weights: Floats) -> Floats:
        """How many equally weighted rows would say as much (Kish, 1965)."""
        rows: Floats = (weights @ self._flags) ** 2 / (weights**2 @ self._flags).clip(1e-9)
        return rows


def _are_clear(scores: Floats, errors: Floats) -> Mask:
    """The cells whose place in their feature's order more texts would not change, or not so as to matter."""
    lows, highs = scores - 2 * errors, scores + 2 * errors
    # Transforms that have yet to show anything stand in no other's way.
    overlaps = (
        (lows[:, None] <= highs[None]) & (highs[:, None] >= lows[None]) & (errors < _UNSEEN_HARM)[None]
    ).sum(1)
    clear: Mask = (
        ((overlaps == 1) & (errors < _UNSEEN_HARM))
        | (errors < _PRECISE)
        | (highs < lows.max(0) - _OUT_OF_THE_RUNNING)
    )
    return clear
