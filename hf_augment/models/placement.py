"""Which device a model runs on, in what precision, and with how many threads."""

import os
import sys
import warnings
from typing import Any

_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True
    if "torch" in sys.modules:
        # The parent's OpenMP threads are gone, and a parallel operation would wait for them for ever.
        sys.modules["torch"].set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def is_worker() -> bool:
    """Whether this process shares the machine with siblings, as under `num_proc` or in a loader."""
    started = (sys.modules.get(name) for name in ("multiprocessing", "multiprocess"))
    return _forked or any(module and module.parent_process() for module in started)


def cpu_threads() -> int:
    """The threads that a model may use: torch's own count, which obeys `OMP_NUM_THREADS`."""
    import torch

    return torch.get_num_threads()


def choose_device(device: Any = None) -> Any:
    """`device` as a `torch.device`; by default the one that accelerate gives this process."""
    import torch
    from accelerate import PartialState

    if device is not None:
        return torch.device(device)
    try:
        return torch.empty(0, device=PartialState().device).device
    except RuntimeError as error:
        if "forked subprocess" not in str(error):
            raise
    warnings.warn(
        "The accelerator cannot be used in a forked worker, so the model runs on the CPU. "
        "Drop num_proc to use the accelerator.",
        stacklevel=2,
    )
    return torch.device("cpu")


def choose_dtype(device: Any, config: Any) -> Any:
    """Full precision on the CPU, and half precision on an accelerator."""
    import torch

    if device.type == "cpu":
        return torch.float32
    # T5 was trained in bfloat16, and its activations overflow float16.
    return torch.bfloat16 if "t5" in config.model_type else torch.float16
