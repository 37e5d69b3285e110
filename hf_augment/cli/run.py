"""``hf-augment run``. Whatever is slow to import is imported once the arguments have been checked."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.methods import build, keywords_as_flags, options_of
from hf_augment.core import registry
from hf_augment.core.settings import parameters
from hf_augment.workflows.inert import printable

if TYPE_CHECKING:
    from hf_augment.cli.growing import Grown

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


@click.command(cls=WithMethodSettings)
@click.argument("source", metavar="INPUT", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The file to write.")
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    default=[_DEFAULT_METHOD],
    show_default=True,
    help="A name from `hf-augment list`. Several take turns.",
)
@click.option("-n", type=float, default=1, show_default=True, help="New rows for each row; 0.5 works too.")
@click.option("--balance", is_flag=True, help="Bring every class up to -n times the size of the largest.")
@click.option("--original-share", type=float, help="Repeat the originals until they are this share of rows.")
@click.option("--num-proc", type=click.IntRange(min=1), help="The number of processes.")
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
@click.option("--encoding", help="The input's encoding, such as cp1252.  [default: detected]")
@click.option("--delimiter", callback=_delimiter, help="A CSV input's delimiter.  [default: detected]")
@click.option("--header-line", type=click.IntRange(min=1), help="The line of a CSV input's column names.")
def run(source: Path, output: Path, methods: tuple[str, ...], force: bool, **options: Any) -> None:
    """Write INPUT's rows, then new rows made from them.

    Files are CSV, JSON Lines or Parquet, told by their names' endings. A method's settings are options
    too, such as --column review or --alpha 0.2: `hf-augment run --method eda --help` lists them.
    """
    request = {name: options.pop(name) for name in ("n", "balance", "original_share", "num_proc")}
    reading = {name: options.pop(name) for name in ("encoding", "delimiter", "header_line")}
    classes = list(dict.fromkeys(map(registry.find, methods)))
    augmenters = build(classes, options)

    from hf_augment.cli import files
    from hf_augment.cli.table import ReadOptions

    files.check_output(output, source, force)
    table = files.read_table(source, ReadOptions(augmenters[0].column or ("text",), **reading))
    if files.format_of(output) is not files.format_of(source):
        files.check_holds(table, output)
    if not table.encoding.lower().startswith(("ascii", "utf")) and not reading["encoding"]:
        click.echo(f"Reading the input as {table.encoding}; --encoding overrides that.", err=True)

    import datasets

    from hf_augment.cli.growing import grow

    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    with keywords_as_flags([*request, *(name for cls in classes for name in parameters(cls))]):
        grown = grow(table, augmenters, for_spreadsheet=output.suffix.lower() == ".csv", **request)
    files.check_output(output, source, force)  # A run can be long enough for such a file to appear.
    files.write_table(grown.table, output)
    _report(grown, len(table), output)


def _report(grown: Grown, rows_read: int, output: Path) -> None:
    for pair in grown.summary.pairs:
        click.echo("\n".join(pair.lines()) + "\n")
    if grown.formulas:
        click.echo(f"Left out {grown.formulas:,} new rows that a spreadsheet would run as formulas.")
    rows = grown.summary.rows
    click.echo(
        f"Wrote {rows:,} rows to {printable(str(output))}: {rows_read:,} read, {rows - rows_read:,} added."
    )
