"""Where rows come from, and the options that say how to read them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.tables.places import ENDINGS, FORMATS, Place, PlaceType

if TYPE_CHECKING:
    from hf_augment.cli.tables.table import Table

INPUT = PlaceType(is_input=True)


def _delimiter(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    value = "\t" if value in ("tab", r"\t") else value
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character such as ';', or 'tab'.")
    return value


_OPTIONS: dict[str, dict[str, Any]] = {
    "input_format": {
        "type": click.Choice(FORMATS, case_sensitive=False),
        "metavar": "FORMAT",
        "help": f"{', '.join(FORMATS)}.  [default: by the ending]",
    },
    "encoding": {"help": "The input's encoding, such as cp1252.  [default: detected]"},
    "delimiter": {"callback": _delimiter, "help": "A CSV input's delimiter.  [default: detected]"},
    "header_line": {"type": click.IntRange(min=1), "help": "The line or row of the column names."},
    "sheet": {"help": "The sheet of an xlsx input.  [default: the one with the texts]"},
    "split": {"help": "The split of a folder or a Hub dataset.  [default: train]"},
    "subset": {"help": "The configuration of a Hub dataset."},
}


# The formats that take an option, where the format alone decides it.
_FORMATS_OF = {
    "encoding": ("csv", "tsv", "json", "jsonl", "txt"),
    "delimiter": ("csv", "tsv"),
    "header_line": ("csv", "tsv", "xlsx"),
}
_PURPOSES = {
    "input_format": "a file or standard input",
    "encoding": "CSV, TSV, JSON and text",
    "delimiter": "CSV and TSV",
    "header_line": "CSV, TSV and xlsx",
    "sheet": "an xlsx workbook with that sheet",
    "split": "a saved DatasetDict, a Hub dataset with no :split after its name, or JSON with such an array",
    "subset": "a Hub dataset",
}


def reading_options(command: Any) -> Any:
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option("--" + name.replace("_", "-"), **settings)(command)
    return command


def _is_unicode(table: Table) -> bool:
    return table.encoding.lower().startswith(("ascii", "utf"))


def _tell_encoding(table: Table, what: object) -> None:
    if not _is_unicode(table):
        click.echo(f"Reading {what} as {table.encoding}; --encoding overrides that.", err=True)


def is_typed(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is click.core.ParameterSource.COMMANDLINE


def _takes(table: Table, option: str, value: Any) -> bool:
    from hf_augment.cli.tables.table import plain_name

    match option:
        case "input_format":
            return table.format == value
        case "sheet":
            return table.sheet is not None and plain_name(table.sheet) == plain_name(value)
        case "split":
            return value in (table.split, table.array) or [value] in _splits_named(table).values()
        case "subset":
            return table.origin is not None
    return table.format in _FORMATS_OF[option]


def _splits_named(table: Table) -> dict[str, list[str | None]]:
    """The values in each column that is called `split`."""
    from hf_augment.cli.tables import cells
    from hf_augment.cli.tables.table import plain_name

    return {
        name: cells.texts_of(column).unique().to_pylist()
        for name, column in table.columns.items()
        if plain_name(name) == "split"
    }


def _refuse_other_splits(table: Table, split: str, source: Place) -> None:
    for name, splits in _splits_named(table).items():
        if splits != [split]:
            raise ValueError(
                f"--split does not choose rows by the column {name!r} of {source}, so those of every split "
                "would be read. Save the ones that you want by themselves."
            )


class Reader:
    def __init__(self, options: dict[str, Any]) -> None:
        """Takes its own options out of ``options``."""
        self._reading = {name: options.pop(name, None) for name in _OPTIONS}
        # A configuration's options serve many inputs, so only one that was typed must be of use.
        self._unused = [name for name in _OPTIONS if is_typed(name)]

    def read(self, sources: Sequence[Place], text_columns: Sequence[str]) -> list[Table]:
        """The command's input and any test rows. The pools have been read by now."""
        columns = tuple(text_columns) or ("text",)
        tables = [self._used(self._read(each, columns, is_input=True)) for each in sources[:1]]
        tables += [self._used(self._test(each, columns)) for each in sources[1:]]
        if self._unused:
            name = self._unused[0]
            raise click.UsageError(
                f"--{name.replace('_', '-')} is for {_PURPOSES[name]}, so it does nothing for "
                f"{' or '.join(map(str, sources)) or '--text'}. Leave it out."
            )
        return tables

    def _used(self, table: Table) -> Table:
        self._unused = [name for name in self._unused if not _takes(table, name, self._reading[name])]
        return table

    def _read(self, source: Place, text_columns: tuple[str, ...], *, is_input: bool, **own: Any) -> Table:
        from hf_augment.cli.tables.files import read_table
        from hf_augment.cli.tables.table import ReadOptions

        reading = dict(self._reading)
        if not is_input and isinstance(source, Path) and source.suffix.lower() in ENDINGS:
            reading["input_format"] = None
        reading |= own
        table = read_table(source, ReadOptions(text_columns, **reading))
        if is_input and reading["split"] not in (None, table.split):
            _refuse_other_splits(table, reading["split"], source)
        if not reading["encoding"]:
            _tell_encoding(table, "the input" if is_input else source)
        return table

    def _test(self, place: Place, text_columns: tuple[str, ...]) -> Table:
        """The input's code page would garble a test file in Unicode, and lower every score."""
        from hf_augment.cli.tables.files import format_by_ending
        from hf_augment.cli.tables.formats.decoding import encoding_of

        own: dict[str, Any] = {}
        if format_by_ending(place) == "txt":  # Test rows have labels, so it is a table.
            own["input_format"] = self._reading["input_format"]
        if self._reading["encoding"] and isinstance(place, Path) and place.is_file():
            with suppress(ValueError):
                if encoding_of(place, None).lower().startswith("utf"):
                    own["encoding"] = None
        return self._read(place, text_columns, is_input=False, **own)

    def _pool(self, place: Place, text_columns: tuple[str, ...]) -> Table:
        """The options describe the input, and could lose or garble rows of a pool that needs none."""
        from hf_augment.cli.tables.files import read_table
        from hf_augment.cli.tables.table import ReadOptions, plain_name

        said = self._reading
        is_described = any(said[name] for name in ("encoding", "delimiter", "header_line", "sheet"))
        if is_described and isinstance(place, Path) and place.is_file():
            for sheet in dict.fromkeys([said["sheet"], None]):
                with suppress(ValueError):
                    table = read_table(place, ReadOptions(text_columns, sheet=sheet, split=said["split"]))
                    is_named = {*map(plain_name, text_columns)} & {*map(plain_name, table.columns)}
                    if (_is_unicode(table) or not said["encoding"]) and (is_named or not said["delimiter"]):
                        _tell_encoding(table, place)
                        return table
        return self._read(place, text_columns, is_input=False)

    def pool_texts(self, source: Place | str, given: list[str]) -> list[str | None]:
        """A text file's lines; else the column of ``--column``, or ``text``, or the only one with words."""
        import pyarrow.compute as pc

        from hf_augment.cli.tables import cells
        from hf_augment.cli.tables.table import plain_name

        place = INPUT.convert(source, None, None)
        table = self._used(self._pool(place, (*given, "text")))
        columns = {plain_name(name): column for name, column in table.columns.items()}
        named = [name for name in map(plain_name, (*given, "text")) if name in columns][:1]
        found = named or [
            name
            for name, column in columns.items()
            if cells.holds_text(column) and pc.any(pc.match_substring(cells.texts_of(column), " ")).as_py()
        ]
        if len(found) != 1:
            raise ValueError(f"--pool {place} has the columns {list(columns)}. Name the text with --column.")
        texts = cells.texts_of(columns[found[0]])
        is_lines = isinstance(place, Path) and place.suffix.lower() == ".txt"
        return (pc.utf8_trim_whitespace(texts) if is_lines else texts).to_pylist()
