"""Choose a file's format, and write without ever harming a file that exists."""

import os
import tempfile
from pathlib import Path
from types import ModuleType

from hf_augment.cli.formats import delimited, jsonl, parquet
from hf_augment.cli.table import ReadOptions, Table
from hf_augment.core.atomic import draft_of

FORMATS = {".csv": delimited, ".jsonl": jsonl, ".ndjson": jsonl, ".parquet": parquet}


def format_of(path: Path) -> ModuleType:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"The format of {path} is unknown; its name must end in {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def read_table(path: Path, options: ReadOptions) -> Table:
    table = format_of(path).read(path, options)
    if not len(table):
        raise ValueError(f"{path} has no rows of data; check that it was saved in full.")
    return table


def check_output(path: Path, sources: list[Path], force: bool) -> None:
    """Refuse an output that would destroy something, or that cannot be written."""
    if path.exists():
        if any(map(path.samefile, sources)):
            raise ValueError(f"{path} is the input, which is never overwritten; give -o another name.")
        if not path.is_file():
            raise ValueError(f"{path} is not an ordinary file; give -o another name.")
        if not force:
            raise ValueError(f"{path} exists; pass --force to replace it, or give -o another name.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"The folder {folder} does not exist; create it, or give -o another path.")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"The folder {folder} is read-only; give -o another path.")


def write_table(table: Table, path: Path) -> None:
    with draft_of(path) as draft:
        format_of(path).write(table, draft)


def check_holds(table: Table, path: Path) -> None:
    """Refuse a format that cannot hold these cells, before any long work is done."""
    with tempfile.TemporaryDirectory() as folder:
        format_of(path).write(table, Path(folder, "trial"))
