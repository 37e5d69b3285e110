"""Whether a sample's words speak for its class: naive Bayes on the training rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hf_augment.text.kernel import Floats, Ints


def presence(rows: Sequence[list[int]], size: int) -> sparse.csr_array:
    """A 1 for each token that a row has."""
    distinct = [sorted(set(row)) for row in rows]
    bounds = np.cumsum([0, *map(len, distinct)])
    tokens = np.array([token for row in distinct for token in row], np.int64)
    return sparse.csr_array((np.ones(len(tokens), np.float32), tokens, bounds), shape=(len(rows), size))


def log_likelihoods(rows: Sequence[list[int]], classes: Ints, size: int) -> Floats:
    """Of each token in each class. It is the rates that are smoothed, so that no class gains by its size."""
    counts = presence(rows, size).T @ np.eye(classes.max() + 1, dtype=np.float32)[classes]
    rates = counts / counts.sum(0)
    likelihoods: Floats = np.log(rates + 0.5 / size).astype(np.float32)
    return likelihoods


def margins(rows: Sequence[list[int]], number: int, likelihoods: Floats) -> Floats:
    """By how many nats each row's words favour that class over the next likeliest."""
    scores = presence(rows, len(likelihoods)) @ likelihoods
    found: Floats = (
        scores[:, number] - np.delete(scores, number, 1).max(1)
        if scores.shape[1] > 1
        else np.zeros(len(rows))
    )
    return found
