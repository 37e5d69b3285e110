"""Which device a model runs on, in what precision, and with how many threads."""

import os
import sys
import warnings
from typing import Any

_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def cpu_threads() -> int:
    """The threads that a model may use: torch's count, which obeys `OMP_NUM_THREADS`, or one in a worker."""
    import torch

    # After a fork the parent's OpenMP threads are gone, and a parallel operation would wait for them for
    # ever. A spawned worker would take every core, as would each of its siblings.
    if _forked or is_pool_worker():
        torch.set_num_threads(1)
    return torch.get_num_threads()


def is_pool_worker() -> bool:
    libraries = filter(None, map(sys.modules.get, ("multiprocessing", "multiprocess")))
    return any(library.current_process().daemon for library in libraries)


def check_device(device: Any) -> str | None:
    """A ``device=`` setting as a string, checked by torch only when one is given."""
    if device is None:
        return None
    import torch

    try:
        return str(torch.device(device))
    except (RuntimeError, TypeError) as error:
        raise ValueError(f"device= takes a device such as 'cpu' or 'cuda:0', not {device!r}.") from error


def choose_device(device: Any = None) -> Any:
    """`device` as a `torch.device`; by default the one that accelerate gives this process.

    Call it before any work with a model: it also makes torch safe to use in a forked worker.
    """
    import torch
    from accelerate import PartialState

    cpu_threads()
    if device is not None:
        return torch.empty(0, device=device).device  # "cuda" and "cuda:0" must be one key in the cache.
    try:
        # A first `PartialState` under a launcher waits for every rank, and the others may need no model.
        is_early = "LOCAL_RANK" in os.environ and not (
            torch.distributed.is_available() and torch.distributed.is_initialized()
        )
        return torch.empty(0, device=_device_of_rank() if is_early else PartialState().device).device
    except RuntimeError as error:
        if "forked subprocess" not in str(error):
            raise
    warnings.warn(
        "The accelerator cannot be used in a forked worker, so the model runs on the CPU. "
        "Drop num_proc to use the accelerator.",
        stacklevel=2,
    )
    return torch.device("cpu")


def _device_of_rank() -> str:
    import torch
    from accelerate.utils import parse_flag_from_env

    if parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available():
        return "cpu"
    index = max(0, int(os.environ["LOCAL_RANK"])) % torch.accelerator.device_count()
    return f"{torch.accelerator.current_accelerator().type}:{index}"


def choose_dtype(device: Any, config: Any) -> Any:
    """Full precision on the CPU, and half precision on an accelerator."""
    import torch

    if device.type == "cpu":
        return torch.float32
    # The activations of a model that was trained in bfloat16, as T5 was, can overflow float16.
    is_wide = "t5" in config.model_type or config.dtype == torch.bfloat16
    return torch.bfloat16 if is_wide else torch.float16
