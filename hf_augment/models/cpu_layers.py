"""Faster float32 layers for transformers on a CPU. They compute what the originals do, up to rounding."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from hf_augment.models.cpu_linear import ROWS_ROUNDED, linear

# In these, a layer's input is laid out as the mask is, and no token reads the padding.
_IGNORE_PADDING = {"bert", "camembert", "distilbert", "electra", "gpt2", "mpnet", "roberta", "xlm-roberta"}
# Less padding than this is left in, since moving the tokens has a cost too.
_LEAST_PADDING = 0.1


class _Tokens(NamedTuple):
    shape: tuple[int, ...]
    places: Any  # of the tokens, in the flattened batch
    ranks: Any  # for each place, the number of the last token up to it


_tokens: ContextVar[_Tokens | None] = ContextVar("tokens", default=None)


def can_skip_padding(model: Any) -> bool:
    # PEFT's virtual tokens pass through layers too, and may happen to have the mask's shape.
    is_plain = model.config.model_type in _IGNORE_PADDING and not hasattr(model, "prompt_encoder")
    return is_plain and model.device.type == "cpu"


@contextmanager
def padding_skipped(model: Any, mask: Any) -> Iterator[None]:
    """The fast layers multiply only the tokens of this mask, so that unequal texts can share a batch."""
    tokens = None
    if can_skip_padding(model) and 1 - mask.float().mean() >= _LEAST_PADDING:
        places = mask.flatten().nonzero()[:, 0]
        places = torch.nn.functional.pad(places, (0, -len(places) % ROWS_ROUNDED))
        tokens = _Tokens(mask.shape, places, mask.flatten().cumsum(0) - 1)
    before = _tokens.set(tokens)
    try:
        yield
    finally:
        _tokens.reset(before)


def _unpadded_linear(states: Any, weight: Any, bias: Any) -> Any:
    tokens = _tokens.get()
    if tokens is None or states.shape[:-1] != tokens.shape:
        return linear(states, weight, bias)
    products = linear(states.flatten(0, 1).index_select(0, tokens.places), weight, bias)
    return products.index_select(0, tokens.ranks).unflatten(0, tokens.shape)


class _Linear(torch.nn.Linear):
    def forward(self, states: Any) -> Any:
        return _unpadded_linear(states, self.weight, self.bias)


class _TransposedLinear(Conv1D):
    def forward(self, states: Any) -> Any:
        return _unpadded_linear(states, self.weight.T, self.bias)


class _FusedGELU(NewGELUActivation):
    def forward(self, states: Any) -> Any:
        return torch.nn.functional.gelu(states, approximate="tanh")


def lay_out_weights(model: Any) -> None:
    """Stores GPT-2's transposed weights as oneDNN wants them, which can double its speed. Values stay."""
    for module in model.modules():
        if type(module) is Conv1D and module.weight.is_cpu:
            module.weight.data = module.weight.data.T.contiguous().T


def use_fast_layers(model: Any) -> None:
    """Changes the modules of ``model``, which must be our own, and leaves their weights as they are."""
    if model.device.type != "cpu":
        return
    faster = {torch.nn.Linear: _Linear, Conv1D: _TransposedLinear, NewGELUActivation: _FusedGELU}
    for module in model.modules():
        if type(module) in faster:
            module.__class__ = faster[type(module)]
