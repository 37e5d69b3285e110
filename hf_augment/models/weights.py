"""What a fit has learned, as named arrays that never change.

A plain pickle holds the arrays. A fingerprint holds only their digest, and a message to a worker only the
name of a file, so neither costs more for a large model than for a small one.
"""

from __future__ import annotations

import functools
import json
import multiprocessing.reduction
import os
import tempfile
import weakref
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

# A forked worker finds its parent's weights here, and reads no file.
_ALIVE: weakref.WeakValueDictionary[str, Weights] = weakref.WeakValueDictionary()


class Weights:
    """``adapter_config`` is PEFT's, if the arrays are an adapter."""

    def __init__(
        self,
        arrays: Mapping[str, NDArray[Any]],
        adapter_config: Mapping[str, Any] | None = None,
        digest: str | None = None,
    ) -> None:
        self.arrays = {name: np.asarray(arrays[name], order="C") for name in sorted(arrays)}
        self.adapter_config = adapter_config and dict(adapter_config)
        self.digest = digest or self._digest()
        self._built: dict[Hashable, Any] = {}
        _ALIVE[self.digest] = self
        _teach_picklers()

    @classmethod
    def of(cls, tensors: Mapping[str, Any], adapter_config: Mapping[str, Any] | None = None) -> Weights:
        return cls({name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}, adapter_config)

    def under(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays whose names begin so, without that beginning."""
        return {
            name.removeprefix(prefix): each for name, each in self.arrays.items() if name.startswith(prefix)
        }

    def tensors(self, prefix: str = "") -> dict[str, Any]:
        """They share the arrays' memory."""
        import torch

        return {name: torch.from_numpy(array) for name, array in self.under(prefix).items()}

    def built[Value](self, key: Hashable, build: Callable[[], Value]) -> Value:
        """A model made from these weights, once in each process. It goes when they go."""
        if (os.getpid(), key) not in self._built:
            self._built[os.getpid(), key] = build()
        model: Value = self._built[os.getpid(), key]
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights, (self.arrays, self.adapter_config, self.digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> Weights:
        return self

    def _digest(self) -> str:
        digest = xxhash.xxh3_128(json.dumps(self.adapter_config, sort_keys=True).encode())
        for name, array in self.arrays.items():
            digest.update(repr((name, array.shape, array.dtype.str)).encode())
            digest.update(array.reshape(-1).view(np.uint8).data)
        return digest.hexdigest()

    @functools.cached_property
    def _file(self) -> str:
        handle, path = tempfile.mkstemp(prefix="hf-augment-", suffix=".safetensors")
        os.close(handle)
        weakref.finalize(self, _remove, path, os.getpid())
        save_file(self.arrays, path)
        return path


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner and os.path.exists(path):
        os.remove(path)


def _for_a_worker(weights: Weights) -> tuple[Any, ...]:
    return _in_a_worker, (weights._file, weights.adapter_config, weights.digest)


def _in_a_worker(path: str, adapter_config: Mapping[str, Any] | None, digest: str) -> Weights:
    return _ALIVE.get(digest) or Weights(load_file(path), adapter_config, digest)


@functools.cache
def _teach_picklers() -> None:
    import multiprocess.reduction

    # It is private. Without it a fingerprint reads the arrays, which is slower and as right.
    with suppress(ImportError):
        from datasets.utils._dill import pklregister

        pklregister(Weights)(lambda pickler, weights: pickler.save(weights.digest))
    # `datasets` starts its workers with the first, and torch's loaders with the second.
    for reduction in (multiprocess.reduction, multiprocessing.reduction):
        reduction.ForkingPickler.register(Weights, _for_a_worker)
