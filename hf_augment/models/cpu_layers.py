"""Faster float32 layers for inference on a CPU. They compute what the originals do, up to rounding."""

from __future__ import annotations

from typing import Any

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D


def use_fast_layers(model: Any) -> None:
    """Changes the modules of ``model``, which must be our own, and leaves their weights as they are."""
    # torch multiplies float32 matrices with MKL, which is at half speed on AMD's CPUs. oneDNN is not.
    if model.device.type != "cpu" or not (
        torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    ):
        return
    faster = {torch.nn.Linear: _Linear, Conv1D: _TransposedLinear, NewGELUActivation: _FusedGELU}
    for module in model.modules():
        if type(module) in faster:
            module.__class__ = faster[type(module)]


def _linear(states: Any, weight: Any, bias: Any) -> Any:
    # The oneDNN operator, which torch.compile emits for linear layers, has no gradient.
    if torch.is_grad_enabled() or not states.dtype == weight.dtype == torch.float32 or not states.numel():
        return torch.nn.functional.linear(states, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")


class _Linear(torch.nn.Linear):
    def forward(self, states: Any) -> Any:
        return _linear(states, self.weight, self.bias)


class _TransposedLinear(Conv1D):
    def forward(self, states: Any) -> Any:
        return _linear(states, self.weight.T, self.bias)


class _FusedGELU(NewGELUActivation):
    def forward(self, states: Any) -> Any:
        return torch.nn.functional.gelu(states, approximate="tanh")
