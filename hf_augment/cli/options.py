"""What the commands share. Whatever is slow to import is imported once the arguments have been checked."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.methods import build, keywords_as_flags, options_of
from hf_augment.core import registry
from hf_augment.core.settings import parameters

if TYPE_CHECKING:
    from hf_augment.cli.table import Table
    from hf_augment.core.augmenter import Augmenter

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SETTINGS = "hf_augment.settings"
_DEFAULT_METHOD = "eda"


class WithMethodSettings(click.Command):
    """A command that also has an option for each keyword of the methods that ``--method`` names."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first_look = click.Command(None, params=self.params, add_help_option=False).make_context(
            None, list(args), ctx, ignore_unknown_options=True, resilient_parsing=True
        )
        is_named = first_look.get_parameter_source("methods") is click.core.ParameterSource.COMMANDLINE
        # Plain `--help` stays quick, because it imports no method.
        methods = first_look.params["methods"] if is_named or "--help" not in args else ()
        try:
            ctx.meta[_SETTINGS] = settings = options_of(map(registry.find, methods or ()))
        except ValueError as error:
            raise click.UsageError(str(error)) from None
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            flags = ", ".join(option.opts[0] for option in settings)
            raise click.UsageError(
                f"{error.format_message()} The settings of {' and '.join(methods)} are: {flags}."
            ) from None

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *ctx.meta.get(_SETTINGS, [])]


def _delimiter(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    value = "\t" if value in ("tab", r"\t") else value
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character such as ';', or 'tab'.")
    return value


def method_option(several: str) -> Callable[[Any], Any]:
    return click.option(
        "-m",
        "--method",
        "methods",
        multiple=True,
        default=[_DEFAULT_METHOD],
        show_default=True,
        help=f"A name from `hf-augment list`. {several}",
    )


def reading_options(command: Any) -> Any:
    for option in (
        click.option(
            "--header-line", type=click.IntRange(min=1), help="The line of a CSV input's column names."
        ),
        click.option(
            "--delimiter", callback=_delimiter, help="A CSV input's delimiter.  [default: detected]"
        ),
        click.option("--encoding", help="The input's encoding, such as cp1252.  [default: detected]"),
    ):
        command = option(command)
    return command


class Job:
    """The augmenters that the options describe, and the way to read their input."""

    def __init__(self, methods: Sequence[str], options: dict[str, Any]) -> None:
        self._reading = {name: options.pop(name) for name in ("encoding", "delimiter", "header_line")}
        self.pools = [Path(name) for name in options.get("pool") or ()]
        if self.pools:
            columns = [name for names in options.get("column") or () for name in names]
            texts = [text for path in self.pools for text in self._pool_texts(path, columns)]
            options = {**options, "pool": (texts,)}
        self.augmenters: list[Augmenter] = build(list(dict.fromkeys(map(registry.find, methods))), options)

    def read(self, path: Path) -> Table:
        from hf_augment.cli.files import read_table
        from hf_augment.cli.table import ReadOptions

        table = read_table(path, ReadOptions(self.augmenters[0].column or ("text",), **self._reading))
        if not table.encoding.lower().startswith(("ascii", "utf")) and not self._reading["encoding"]:
            click.echo(f"Reading the input as {table.encoding}; --encoding overrides that.", err=True)
        return table

    @contextmanager
    def working(self, keywords: Sequence[str]) -> Iterator[None]:
        """Progress shows only on a terminal, and errors name options in place of keywords."""
        import datasets

        if not sys.stderr.isatty():
            datasets.disable_progress_bars()
        with keywords_as_flags(
            [*keywords, *(name for each in self.augmenters for name in parameters(type(each)))]
        ):
            yield

    def _pool_texts(self, path: Path, given: list[str]) -> list[str | None]:
        """A text file's lines; else the column of ``--column``, or ``text``, or the only one with words."""
        from hf_augment.cli.files import read_table
        from hf_augment.cli.formats.decoding import read_text
        from hf_augment.cli.table import ReadOptions, is_null, plain_name, values_of

        if path.suffix.lower() == ".txt":
            return [
                line.strip()
                for line in io.StringIO(read_text(path, self._reading["encoding"])[0], newline=None)
            ]
        table = read_table(path, ReadOptions((*given, "text"), **self._reading))
        columns = {
            plain_name(name): [None if is_null(cell) else str(cell) for cell in values_of(cells)]
            for name, cells in table.columns.items()
        }
        named = [name for name in map(plain_name, (*given, "text")) if name in columns][:1]
        found = named or [
            name for name, cells in columns.items() if any(" " in (cell or "") for cell in cells)
        ]
        if len(found) != 1:
            raise ValueError(f"--pool {path} has the columns {list(columns)}. Name the text with --column.")
        return columns[found[0]]
