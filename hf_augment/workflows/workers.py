"""Worker processes whose failure costs only time, since their caller does whatever they leave."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dill
import multiprocess
import numpy as np
from multiprocess.connection import wait

from hf_augment.core.atomic import claimed, room_for, scratch_folder

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_LEAST_MAPPED_BYTES = 1 << 22


@contextmanager
def workers(count: int, work: Callable[[], None], folder: Path) -> Iterator[list[Any]]:
    """Processes that each call ``work``, and are killed when the block ends. They may use ``folder``."""
    with ExitStack() as cleanup:
        if count and multiprocess.get_start_method() != "fork":
            # They import their libraries side by side, while the work is written.
            file = cleanup.enter_context(scratch_folder(folder)) / "work"
            with claimed(file.with_name("lock"), wait=True), room_for(folder):
                running = [_started(partial(_load_and_call, file), cleanup) for _ in range(count)]
                _save(work, file)
        else:
            running = [_started(work, cleanup) for _ in range(count)]
        yield running
        if any(worker.exitcode for worker in running):
            logger.warning("A worker stopped early, so the main process takes over its work.")


def wait_for(running: list[Any], poll: Callable[[], None]) -> None:
    """Ends early if a worker fails. The caller then meets its error, or makes up for its death."""
    while running:
        wait([worker.sentinel for worker in running], _POLL_SECONDS)
        poll()
        codes = [worker.exitcode for worker in running]
        if any(codes):
            return
        running = [worker for worker, code in zip(running, codes, strict=True) if code is None]


def is_orphan() -> bool:
    return not multiprocess.parent_process().is_alive()


def _started(work: Callable[[], None], cleanup: ExitStack) -> Any:
    worker = multiprocess.Process(target=_quietly, args=(work,), daemon=True)
    worker.start()
    cleanup.callback(worker.join)
    cleanup.callback(worker.kill)
    return worker


def _save(work: Callable[[], None], file: Path) -> None:
    """Large arrays, such as a long run's plan, get files of their own, which workers map and do not copy."""
    saved: dict[int, Any] = {}

    class Pickler(dill.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if type(value) is not np.ndarray or value.nbytes < _LEAST_MAPPED_BYTES or value.dtype.hasobject:
                return None
            if id(value) not in saved:
                saved[id(value)] = value
                np.save(file.with_name(f"{id(value)}.npy"), value)
            return id(value)

    with file.open("wb") as stream:
        Pickler(stream).dump(work)


def _load_and_call(file: Path) -> None:
    class Unpickler(dill.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return np.asarray(np.load(file.with_name(f"{number}.npy"), mmap_mode="c"))

    with claimed(file.with_name("lock"), wait=True):  # It is free once the file is whole.
        stream = file.open("rb")
    with stream:
        work = Unpickler(stream).load()
    work()


def _quietly(work: Callable[[], None]) -> None:
    try:
        work()
    except (Exception, KeyboardInterrupt):
        sys.exit(1)
