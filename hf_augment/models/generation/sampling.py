"""The loop that draws tokens by each row's key, and drops a row from the batch when it has ended."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from hf_augment.models.generation.protocol import Sampling
from hf_augment.models.top_k import draw_top_k

# From the places of the rows that go on, among those of the last step, and their next tokens, to logits.
Step = Callable[[Any, Any], Any]


def sample(
    step: Step, given: Sequence[list[int]], keys: Sequence[int], ends: frozenset[int], sampling: Sampling
) -> list[list[int] | None]:
    """Each row's tokens, with the one that ends it. ``given`` are read first, a token a step.

    So no row is ever padded, and all stand at the same position.
    """
    chances = np.array([np.random.default_rng(key % 2**64).random(sampling.max_tokens) for key in keys])
    written: list[list[int]] = [[] for _ in given]
    finished: list[list[int] | None] = [None] * len(given)
    waiting, kept, position = list(range(len(given))), list(range(len(given))), 0
    while waiting:
        tokens = [given[row][position] if position < len(given[row]) else written[row][-1] for row in waiting]
        logits, position = step(torch.tensor(kept), torch.tensor(tokens)[:, None]), position + 1
        free = [at for at, row in enumerate(waiting) if position >= len(given[row])]
        rows = [waiting[at] for at in free]
        own_chances = chances[rows, [len(written[row]) for row in rows]]
        drawn = draw_top_k(logits[free], own_chances, sampling.top_k, sampling.temperature)
        for row, token in zip(rows, drawn, strict=True):
            written[row].append(token)
            if token in ends:
                finished[row] = written[row]
        kept = [
            at
            for at, row in enumerate(waiting)
            if not finished[row] and len(written[row]) < sampling.max_tokens
        ]
        waiting = [waiting[at] for at in kept]
    return finished
