"""Faster float32 layers for transformers on a CPU. They compute what the originals do, up to rounding."""

from __future__ import annotations

from typing import Any

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from hf_augment.models.cpu_linear import linear


class _Linear(torch.nn.Linear):
    def forward(self, states: Any) -> Any:
        return linear(states, self.weight, self.bias)


class _TransposedLinear(Conv1D):
    def forward(self, states: Any) -> Any:
        return linear(states, self.weight.T, self.bias)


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
