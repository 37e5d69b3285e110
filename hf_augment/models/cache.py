"""What a process has loaded, kept apart from what it inherited through `fork`."""

import ctypes
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any

_entries: dict[Hashable, Any] = {}
_lock = threading.RLock()


def per_process[T](key: Hashable, load: Callable[[], T]) -> T:
    """Return this process's value for `key`, calling `load` the first time.

    Ask on every use instead of keeping the value: an object that holds it would carry it across a fork.
    """
    with _lock:
        if key not in _entries:
            _entries[key] = load()
        return _entries[key]


def forget(key: Hashable) -> None:
    with _lock:
        _entries.pop(key, None)


def clear_cache() -> None:
    """Let go of every model and remembered translation. They are loaded again when next needed."""
    with _lock:
        _entries.clear()


def _abandon_inherited_entries() -> None:
    global _entries, _lock
    # An inherited CTranslate2 model waits for threads that the child lacks, even to be freed.
    # One reference that is never dropped keeps the interpreter from freeing it at exit.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_entries))
    _entries, _lock = {}, threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited_entries)
