"""A long run as pieces on disk. Any process with the same run may make any piece, or find it made.

That one rule lets a killed run go on, and lets workers, ranks and separate runs share the work without
talking to each other.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import NamedTuple

import datasets
import pyarrow as pa

from hf_augment.core.atomic import claimed, draft_of, scratch_folder, sweep
from hf_augment.models.placement import is_pool_worker
from hf_augment.workflows.workers import is_orphan, wait_for, workers

# After these the user mends something, perhaps a file that their function reads, which no name here covers.
_MISTAKES = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, TypeError, ValueError)
_until_done: ContextVar[ExitStack | None] = ContextVar("until_done", default=None)


class Piece(NamedTuple):
    start: int
    stop: int
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "rows.arrow"


Make = Callable[[int, int], Iterable[pa.Table]]


def cache_folder() -> Path:
    """Beside the cache of ``datasets``, which is where users have room for data."""
    folder = Path(datasets.config.HF_DATASETS_CACHE).expanduser() / "hf_augment"
    if not os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK):
        return Path(datasets.fingerprint.get_temporary_cache_files_directory())
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def kept_until_done() -> Iterator[None]:
    """The pieces of the runs in this block stay if it fails, and go if it ends well."""
    with ExitStack() as runs:
        token = _until_done.set(runs)
        try:
            yield
        finally:
            _until_done.reset(token)


@contextmanager
def run_folder(name: str | None, *, keep: bool) -> Iterator[Path]:
    """Without ``keep``, the last process to finish removes it. Without a name, it goes in any case."""
    if name is None:
        with scratch_folder(cache_folder()) as folder:
            yield folder
    elif runs := _until_done.get():
        yield runs.enter_context(_joined(name, keep=False))
    else:
        with _joined(name, keep) as folder:
            yield folder


@contextmanager
def _joined(name: str, keep: bool) -> Iterator[Path]:
    folder = cache_folder() / name
    door = folder.parent / "lock"
    with ExitStack() as presence:
        with claimed(door, wait=True):
            folder.mkdir(exist_ok=True)
            presence.enter_context(scratch_folder(folder))
        if keep:
            (folder / "kept").touch()
        yield folder
    with claimed(door, wait=True):
        if not sweep(folder) and not (folder / "kept").exists():
            shutil.rmtree(folder, ignore_errors=True)


class Job(NamedTuple):
    pieces: Sequence[Piece]
    make: Make
    schema: pa.Schema


def complete(job: Job, processes: int, title: str, *, is_quick: bool) -> None:
    """Returns once each piece has its file.

    This process is one of the ``processes`` if the work ``is_quick``. With a model, it would take every core.
    """
    try:
        _complete(job, 1 if is_pool_worker() else processes, title, is_quick)
    except _MISTAKES:
        for piece in job.pieces:
            piece.file.unlink(missing_ok=True)
        raise


def _complete(job: Job, processes: int, title: str, is_quick: bool) -> None:
    total, waiting = job.pieces[-1].stop, [piece for piece in job.pieces if not piece.file.exists()]
    done, processes = total - sum(piece.stop - piece.start for piece in waiting), min(processes, len(waiting))
    work = partial(_work, job._replace(pieces=list(waiting)))
    with datasets.utils.tqdm(desc=title, total=total, initial=done, unit=" rows") as bar:

        def count() -> None:
            ready = [piece for piece in waiting if piece.file.exists()]
            bar.update(sum(piece.stop - piece.start for piece in ready))
            for piece in ready:
                waiting.remove(piece)

        if processes > 1 and not is_quick:
            with workers(processes, work, cache_folder()) as running:
                wait_for(running, count)
        with workers(max(0, processes - 1) if is_quick else 0, work, cache_folder()):
            # First whatever is free, and then what others hold, in case they die.
            for wait in (False, True):
                for piece in list(waiting):
                    if _see_to(piece, job, wait):
                        bar.update(piece.stop - piece.start)
                        waiting.remove(piece)


def _see_to(piece: Piece, job: Job, wait: bool) -> bool:
    piece.folder.mkdir(exist_ok=True)
    with claimed(piece.folder / "lock", wait=wait) as is_mine:
        if is_mine and not piece.file.exists():
            with draft_of(piece.file) as draft, pa.ipc.new_stream(str(draft), job.schema) as writer:
                for table in job.make(piece.start, piece.stop):
                    writer.write_table(table)
    return piece.file.exists()


def _work(job: Job) -> None:
    for piece in job.pieces:
        if not is_orphan():
            _see_to(piece, job, wait=False)
