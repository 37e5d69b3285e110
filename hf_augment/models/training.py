"""The training loop of the methods that learn from the user's rows."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

# Rows are sorted by length within runs of this many batches: little padding, and batches still vary.
_BATCHES_SORTED_TOGETHER = 4
_LARGEST_GRADIENT = 5.0


class Schedule(NamedTuple):
    """How to fine-tune a pretrained model. ``rank`` is LoRA's, or None to train every weight."""

    rank: int | None
    steps: int
    batch_size: int
    learning_rate: float
    seed: int


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds the global generators and turns gradients on, and then puts all of that back."""
    import torch

    states = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=_gpus()), torch.inference_mode(False), torch.enable_grad():
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])


def _gpus() -> list[int]:
    """``manual_seed`` seeds them all. A forked worker sees its parent's, and cannot use them."""
    import torch

    if not torch.cuda.is_available():
        return []
    try:
        torch.cuda.current_device()
    except RuntimeError:
        return []
    return list(range(torch.cuda.device_count()))


def updates_for(rows: int, batch_size: int, epochs: int, fewest: int) -> int:
    return max(fewest, epochs * math.ceil(rows / batch_size))


def shuffled_batches(lengths: Sequence[int], batch_size: int) -> Iterator[list[int]]:
    """Row numbers, epoch after epoch for ever. Call it under ``seeded``."""
    run = batch_size * _BATCHES_SORTED_TOGETHER
    while True:
        order = np.random.permutation(len(lengths)).tolist()
        runs = (sorted(rows, key=lengths.__getitem__) for rows in batched(order, run))
        batches = [list(batch) for rows in runs for batch in batched(rows, batch_size)]
        random.shuffle(batches)
        yield from batches


def train(
    model: Any,
    loss_at: Callable[[int], Any],
    *,
    steps: int,
    learning_rate: float,
    bar: Any,
    decays: bool = True,
) -> None:
    """Adam on whatever ``model`` has that is not frozen. The rate falls to 0 over the second half."""
    import torch

    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.Adam(parameters, learning_rate, fused=True)
    model.train()
    for step in range(steps):
        if decays:
            optimiser.param_groups[0]["lr"] = learning_rate * min(1, 2 * (1 - step / steps))
        loss = loss_at(step)
        if not loss.isfinite():
            raise ValueError(f"Training diverged at step {step}. Lower learning_rate=.")
        loss.backward()
        reached = [parameter for parameter in parameters if parameter.grad is not None]
        torch.nn.utils.clip_grad_norm_(reached, _LARGEST_GRADIENT, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        bar.update()
    model.eval()
