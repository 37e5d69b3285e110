"""A faster float32 linear layer on a CPU. It computes what torch's does, up to rounding."""

from __future__ import annotations

import functools
from typing import Any

import torch

# oneDNN compiles a kernel for each new shape, so callers keep their rows to multiples of this.
ROWS_ROUNDED = 16
# In multiplications. A gradient costs three calls of oneDNN, which a smaller product does not repay.
_LEAST_WORK_TO_TRAIN = 2**23


def linear(states: Any, weight: Any, bias: Any = None) -> Any:
    if not (
        states.is_cpu and states.dtype == weight.dtype == torch.float32 and states.numel() and _is_usable()
    ):
        return torch.nn.functional.linear(states, weight, bias)
    if not torch.is_grad_enabled():
        return _product(states, weight, bias)
    is_small = states.numel() * len(weight) < _LEAST_WORK_TO_TRAIN
    return (torch.nn.functional.linear if is_small else _Linear.apply)(states, weight, bias)


@functools.cache
def _is_usable() -> bool:
    """The operator is private, so it is tried once, and torch's own layer serves if it has changed."""
    # torch multiplies float32 matrices with MKL, which is at half speed on AMD's CPUs. oneDNN is not.
    if not (torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()):
        return False
    values = torch.arange(6, dtype=torch.float32, device="cpu").view(2, 3)
    try:
        return bool(_product(values, values, values[0, :2]).tolist() == [[5, 15], [14, 51]])
    except (AttributeError, RuntimeError, TypeError):
        return False


def _product(states: Any, weight: Any, bias: Any = None) -> Any:
    # The operator that torch.compile emits for linear layers. It has no gradient of its own.
    return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Any, weight: Any, bias: Any) -> Any:
        context.save_for_backward(states if weight.requires_grad else None, weight)
        return _product(states, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[Any, Any, Any]:
        states, weight = context.saved_tensors
        for_states, for_weight, for_bias = context.needs_input_grad
        rows = gradient.reshape(-1, gradient.shape[-1])
        return (
            _product(gradient, weight.T) if for_states else None,
            _product(states.reshape(len(rows), -1).T, rows.T).T if for_weight else None,
            rows.sum(0) if for_bias else None,
        )
