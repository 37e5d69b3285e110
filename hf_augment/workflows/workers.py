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
from multiprocess.connection import wait

from hf_augment.core.atomic import room_for, scratch_folder

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


@contextmanager
def workers(count: int, work: Callable[[], None], folder: Path) -> Iterator[list[Any]]:
    """Processes that each call ``work``, and are killed when the block ends. They may use ``folder``."""
    with ExitStack() as cleanup:
        if count and multiprocess.get_start_method() != "fork":
            # Through a pipe, the work would keep us waiting while each worker in turn imports its libraries.
            file = cleanup.enter_context(scratch_folder(folder)) / "work"
            with room_for(folder), file.open("wb") as stream:
                dill.dump(work, stream)
            work = partial(_load_and_call, file)
        running = [multiprocess.Process(target=_quietly, args=(work,), daemon=True) for _ in range(count)]
        for worker in running:
            worker.start()
            cleanup.callback(worker.join)
            cleanup.callback(worker.kill)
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


def _load_and_call(file: Path) -> None:
    with file.open("rb") as stream:
        work = dill.load(stream)
    work()


def _quietly(work: Callable[[], None]) -> None:
    try:
        work()
    except (Exception, KeyboardInterrupt):
        sys.exit(1)
