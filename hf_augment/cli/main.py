"""The entry point, and the one place where an error becomes a line of text and an exit code."""

import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from hf_augment.cli.compare import compare
from hf_augment.cli.methods import plain_prose
from hf_augment.cli.preview import preview
from hf_augment.cli.run import run
from hf_augment.core import registry
from hf_augment.version import __version__
from hf_augment.workflows.inert import printable

FAILED = 1
INTERRUPTED = 130


@click.group(context_settings={"token_normalize_func": lambda name: name.replace("_", "-")})
@click.version_option(__version__)
def commands() -> None:
    """Make more training rows from a file of texts, and find out whether they help."""


for command in (run, preview, compare):
    commands.add_command(command)


@commands.command("list")
def list_methods() -> None:
    """Show the methods that --method takes."""
    page = click.HelpFormatter()
    docstrings = {name: registry.find(name).__doc__ or "" for name in registry.names()}
    page.write_dl([(name, plain_prose(text.split("\n\n")[0])) for name, text in docstrings.items()])
    click.echo(page.getvalue() + "\nFor a method's settings: hf-augment run --method NAME --help")


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show an emoji.
    try:
        commands.main(arguments, "hf-augment", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", INTERRUPTED)
    except (ValueError, OSError, ImportError) as error:
        _fail(str(error), FAILED)


def _fail(message: str, code: int) -> NoReturn:
    line = printable(" ".join(filter(None, map(str.strip, message.split("\n")))))
    click.echo(f"hf-augment: {line}", err=True)
    sys.exit(code)
