"""A draw among the likeliest of each row's logits. Only those leave the model's device."""

from __future__ import annotations

from typing import Any

import torch

from hf_augment.text.kernel import Floats


def draw_top_k(logits: Any, chances: Floats, top_k: int, temperature: float) -> list[int]:
    """A column for each row, picked by the row's chance in [0, 1)."""
    values, columns = logits.float().topk(min(top_k, logits.shape[1]))
    # In order of column, not of likelihood, so that a near tie within the top changes nothing.
    columns, order = columns.cpu().sort()
    totals = (values.cpu().gather(1, order).double() / temperature).softmax(1).cumsum(1)
    places = (totals[:, :-1] <= torch.from_numpy(chances)[:, None]).sum(1, keepdim=True)
    drawn: list[int] = columns.gather(1, places)[:, 0].tolist()
    return drawn
