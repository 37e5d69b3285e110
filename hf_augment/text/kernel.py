"""Loops over bytes and words, written once in Python and compiled by numba.

Compiling takes seconds, once per installation. Until then, small jobs run the same functions in the
interpreter, so a first try answers at once. A kernel must therefore mean the same both ways: widen
a byte with ``np.int64`` before arithmetic, keep every other integer an int64, and leave arithmetic
that may overflow to ``multiply_add``.
"""

from __future__ import annotations

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.core.unsafe.bytes import memcpy_region
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Loading compiled kernels takes half a second, so a process interprets its first few texts even then.
_UNSPENT_WHEN_COMPILED = 45_000
_INLINED = {"forceinline": True, "_nrt": False}


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that kernels call."""
    return cast(Function, register_jitable(**_INLINED)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that Python calls. The length of its first argument measures its work."""
    return cast(Function, Kernel(function))


def multiply_add(first: Any, second: Any, addend: Any) -> np.int64:
    """``first * second + addend``, wrapping round. ``first`` is an ``np.int64``."""
    return cast(np.int64, first * second + addend)


@overload(multiply_add, jit_options=_INLINED)
def _compiled_multiply_add(first: Any, second: Any, addend: Any) -> Any:
    # numba tells LLVM that signed numbers never overflow, and LLVM drops code where it can prove they do.
    def unsigned(first: Any, second: Any, addend: Any) -> np.int64:
        return np.int64(np.uint64(first) * np.uint64(second) + np.uint64(addend))

    return unsigned


def copy(source: Bytes, start: int, end: int, target: Bytes, at: int) -> int:
    """Copy ``source[start:end]`` into ``target``, both contiguous, and return the position after it."""
    target[at : at + end - start] = source[start:end]
    return at + end - start


@overload(copy, jit_options=_INLINED)
def _compiled_copy(source: Bytes, start: int, end: int, target: Bytes, at: int) -> Any:
    # What numba makes of slices, or of a loop, takes several times as long on a few words.
    def copy_bytes(source: Bytes, start: int, end: int, target: Bytes, at: int) -> int:
        memcpy_region(target.ctypes.data, at, source.ctypes.data, start, max(0, end - start), 1)
        return at + end - start

    return copy_bytes if cast(Any, source).layout == cast(Any, target).layout == "C" else None


class Kernel:
    # Items that a process may still interpret: under a second's work.
    interpreter_budget = 60_000

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            dispatcher, is_on_disk = self._dispatcher
            work = len(arguments[0]) + 10
            if work <= Kernel.interpreter_budget - is_on_disk * _UNSPENT_WHEN_COMPILED:
                Kernel.interpreter_budget -= work
                return self.interpret(*arguments)
            if not is_on_disk:  # The job is large after all: one wait, and not one for each kernel in turn.
                Kernel.interpreter_budget = 0
            self._compiled = dispatcher
        return self._compiled(*arguments)

    def interpret(self, *arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # Hashes wrap round on purpose.
            return self._function(*arguments)

    @functools.cached_property
    def _dispatcher(self) -> tuple[Callable[..., Any], bool]:
        function = self._function
        # numba watches a kernel's own file only, and names its cache after the function.
        function.__qualname__ = f"{function.__name__}_{_checksum(function):08x}"
        try:
            dispatcher = numba.njit(cache=True, nogil=True)(function)
        except RuntimeError:  # No folder is writable.
            return numba.njit(nogil=True)(function), False
        return dispatcher, any(Path(dispatcher.stats.cache_path).glob(f"*.{function.__qualname__}-*.nbi"))


def _checksum(function: Callable[..., Any]) -> int:
    """Covers the function's code, and the constants and functions that it uses."""
    code = function.__code__
    used = [function.__globals__.get(name) for name in code.co_names]
    values = [_checksum(value) if isinstance(value, FunctionType) else value for value in used]
    values = [tuple(value.tolist()) if isinstance(value, np.ndarray) else value for value in values]
    constants = [value for value in (*code.co_consts, *values) if isinstance(value, int | float | tuple)]
    return zlib.crc32(code.co_code + repr(constants).encode())
