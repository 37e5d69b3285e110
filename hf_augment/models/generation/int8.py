"""Linear layers in int8, for sampling on a CPU.

Each token is scaled by itself, and whole numbers add up exactly, so a row's output owes nothing to its batch.
torch's own dynamic quantisation scales a whole batch at once.
"""

from __future__ import annotations

from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

_LARGEST = 127


def has_int8(device: Any) -> bool:
    """Without these instructions torch multiplies int8 in a plain loop. The product is private."""
    is_able = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_vnni")
    return bool(is_able) and hasattr(torch, "_int_mm")


def quantise(model: Any) -> Any:
    """Replaces the layers of ``model``, whose modules must be our own. Their weights stay as they are."""
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, torch.nn.Linear | Conv1D) and not name.startswith(("lora", "default")):
                setattr(
                    parent,
                    name,
                    _Linear(layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias),
                )
    return model


class _Linear(torch.nn.Module):
    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        self.weight, self._scales = _rounded(weight.detach().contiguous())
        self._bias = None if bias is None else bias.detach()

    def forward(self, states: Any) -> Any:
        rows, scales = _rounded(states.reshape(-1, states.shape[-1]))
        product = torch._int_mm(rows, self.weight.T).float().mul_(scales).mul_(self._scales.T)
        return (product if self._bias is None else product.add_(self._bias)).view(*states.shape[:-1], -1)


def _rounded(rows: Any) -> tuple[Any, Any]:
    scales = rows.abs().amax(1, keepdim=True).clamp_(min=1e-12) / _LARGEST
    return (rows / scales).round_().to(torch.int8), scales
