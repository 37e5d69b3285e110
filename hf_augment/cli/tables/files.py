"""Reads from any place in any format."""

import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from hf_augment.cli.tables import spool, stored
from hf_augment.cli.tables.places import ENDINGS, FORMATS, Folder, Hub, Pipe, Place
from hf_augment.cli.tables.table import ReadOptions, Table

_MODULES = {"csv": "delimited", "tsv": "delimited", "json": "json_document", "txt": "plain_text"}


def format_module(name: str) -> ModuleType:
    return import_module(f"hf_augment.cli.tables.formats.{_MODULES.get(name, name)}")


def format_by_ending(place: Place) -> str | None:
    return ENDINGS.get(place.suffix.lower()) if isinstance(place, Path) else None


def read_table(source: Place, options: ReadOptions) -> Table:
    table = stored.read(source, options) if isinstance(source, Folder | Hub) else _read_file(source, options)
    if not len(table) and options.header_line and table.format in ("csv", "tsv", "xlsx"):
        raise ValueError(
            f"{source} has no rows of data below line {options.header_line}; check --header-line."
        )
    if not len(table):
        raise ValueError(f"{source} has no rows of data; check that it was saved in full.")
    return table


def _read_file(source: Path | Pipe, options: ReadOptions) -> Table:
    if not (name := options.input_format or format_by_ending(source)):
        raise ValueError(
            f"The format of {source} is unknown. Save it as one of {', '.join(FORMATS)}, "
            "or say which it is with --input-format."
        )
    if isinstance(source, Path) and source.is_file():
        return replace(format_module(name).read(source, options, name), format=name)
    # A pipe can be read once, and a reader looks at its file several times.
    with (
        open(source if isinstance(source, Path) else 0, "rb", closefd=isinstance(source, Path)) as pipe,
        spool.new_file() as path,
        path.open("wb") as copy,
    ):
        shutil.copyfileobj(pipe, copy)
    try:
        return _read_file(path, replace(options, input_format=name))
    except ValueError as error:
        raise ValueError(str(error).replace(str(path), str(source))) from None
