"""Feeds a model a token at a time, after prompts that it reads once however many rows share them."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

# The tokens that a row shares with others, and its own.
Ids = tuple[list[int], list[int]]


def continuing(model: Any, width: int) -> Callable[[list[Ids]], tuple[Steps, list[list[int]]]]:
    """For a causal model, whose shared prompts are padded on the left to ``width``."""
    import torch

    has_positions = "position_ids" in _keywords(model)

    @functools.lru_cache(maxsize=1)
    def read(prompts: tuple[tuple[int, ...], ...]) -> tuple[Any, Any]:
        ids = torch.tensor([[0] * (width - len(each)) + list(each) for each in prompts], device=model.device)
        mask = torch.tensor(
            [[0] * (width - len(each)) + [1] * len(each) for each in prompts], device=model.device
        )
        positions = {"position_ids": (mask.cumsum(1) - 1).clamp(min=0)} if has_positions else {}
        output = _body(model).base_model(input_ids=ids, attention_mask=mask, use_cache=True, **positions)
        return output.cache, mask

    def stepper(rows: list[Ids]) -> tuple[Steps, list[list[int]]]:
        numbers: dict[tuple[int, ...], int] = {}
        places = [numbers.setdefault(tuple(shared), len(numbers)) for shared, _ in rows]
        cache, mask = copy.deepcopy(read(tuple(numbers)))
        cache.batch_select_indices(torch.tensor(places, device=model.device))
        return Steps(model, cache, "input_ids", {"attention_mask": mask[places]}), [own for _, own in rows]

    return stepper


class Steps:
    """One forward pass for each token, on a cache that shrinks with the batch."""

    def __init__(self, model: Any, cache: Any, keyword: str, context: dict[str, Any]) -> None:
        self._model, self._cache, self._keyword, self._context = model, cache, keyword, context
        self._has_positions = "position_ids" in _keywords(model)

    def __call__(self, kept: Any, tokens: Any) -> Any:
        import torch

        if len(kept) < len(self._context["attention_mask"]):
            kept = kept.to(self._model.device)
            self._cache.batch_select_indices(kept)
            self._context = {name: values[kept] for name, values in self._context.items()}
        inputs = {self._keyword: tokens.to(self._model.device), "cache": self._cache}
        mask = self._context["attention_mask"]
        if "encoder_outputs" in self._context:
            inputs["encoder_outputs"] = (self._context["encoder_outputs"],)
        else:
            if self._has_positions:
                inputs["position_ids"] = mask.sum(1, keepdim=True)
            mask = self._context["attention_mask"] = torch.nn.functional.pad(mask, (0, 1), value=1)
        output = self._model(**inputs, attention_mask=mask, use_cache=True)
        self._cache = output.cache
        return output.logits[:, -1]


def _body(model: Any) -> Any:
    return model.get_base_model() if hasattr(model, "peft_config") else model


def _keywords(model: Any) -> Any:
    return inspect.signature(_body(model).forward).parameters
