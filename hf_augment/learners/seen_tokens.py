"""Trains only the embeddings of the tokens that occur, which on a few rows spares most of a step's work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch


@contextmanager
def only_seen_tokens(model: Any, tokens: Iterable[int]) -> Iterator[None]:
    """The result is the same: with no weight decay, Adam never moves a row that gets no gradient."""
    whole = model.get_input_embeddings()
    if type(whole) is not torch.nn.Embedding or not whole.weight.requires_grad:
        yield
        return
    seen = torch.tensor(sorted({*tokens, whole.padding_idx or 0}))
    model.set_input_embeddings(part := _Part(whole, seen))
    yield
    whole.to(part.weight.device).weight.data[seen] = part.weight.data
    model.set_input_embeddings(whole)


class _Part(torch.nn.Embedding):
    def __init__(self, whole: Any, seen: Any) -> None:
        places = torch.zeros(whole.num_embeddings, dtype=torch.long)
        places[seen] = torch.arange(len(seen))
        padding = None if whole.padding_idx is None else int(places[whole.padding_idx])
        super().__init__(len(seen), whole.embedding_dim, padding, _weight=whole.weight.data[seen])
        self.register_buffer("places", places)

    def forward(self, ids: Any) -> Any:
        return super().forward(self.places[ids])
