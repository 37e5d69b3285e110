"""What the commands share. Whatever is slow to import is imported once the arguments have been checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.methods import Described, keywords_as_flags
from hf_augment.cli.selection import CHOOSERS, Selection, is_storable, usage_errors
from hf_augment.cli.tables.inputs import INPUT, Reader
from hf_augment.core.settings import strings

if TYPE_CHECKING:
    from hf_augment.cli.tables.table import Table
    from hf_augment.core.augmenter import Augmenter
    from hf_augment.core.configuration.parts import Part

_SELECTION = "hf_augment.selection"


class WithMethodSettings(click.Command):
    """A command that also has an option for each keyword of the methods that are chosen.

    Its function gets ``methods`` as descriptions that have those settings in them, for ``Job`` to build.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        for param in self.params:
            # What a configuration turns on, an option must be able to turn off.
            if is_storable(param) and getattr(param, "is_bool_flag", False) and not param.secondary_opts:
                param.secondary_opts = [f"--no-{param.opts[-1][2:]}"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def look(more: Sequence[click.Parameter]) -> dict[str, Any]:
            command = click.Command(None, params=[*self.params, *more], add_help_option=False)
            return command.make_context(
                None, list(args), ctx, ignore_unknown_options=True, resilient_parsing=True
            ).params

        chosen = look([])
        # Plain `--help` stays quick, because it imports no method.
        if "--help" in args and not any(chosen[name] for name in CHOOSERS):
            super().parse_args(ctx, list(args))  # It returns only if `--help` was an option's value.
            ctx.params.clear()
        self._check_choosers(ctx, args)

        with usage_errors({}):
            ctx.meta[_SELECTION] = selection = Selection(self, chosen, look)
        ctx.default_map = selection.defaults
        try:
            rest = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            raise click.UsageError(f"{error.format_message()} {selection.hint(error.option_name)}") from None
        except click.BadParameter as error:
            if (name := error.param and error.param.name) in selection.defaults and (
                ctx.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE
            ):
                raise click.UsageError(f"{chosen['config']}: {name}: {error.message}") from None
            raise
        selection.settle(ctx)
        return rest

    def _check_choosers(self, ctx: click.Context, args: list[str]) -> None:
        """The first look passes over mistakes, and one here would be blamed on the settings."""
        raw, _, _ = self.make_parser(click.Context(self, ctx, ignore_unknown_options=True)).parse_args(
            list(args)
        )
        for param in self.params:
            if param.name in CHOOSERS and isinstance(value := raw.get(param.name), str | list):
                param.type_cast_value(ctx, value)

    def invoke(self, ctx: click.Context) -> Any:
        result = super().invoke(ctx)
        ctx.meta[_SELECTION].save()
        return result

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *self._settings(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {"Options": super().get_params(ctx), "Settings of the methods": self._settings(ctx)}
        for title, params in sections.items():
            records = [param.get_help_record(ctx) for param in params if isinstance(param, click.Option)]
            if rows := list(filter(None, records)):
                with formatter.section(title):
                    formatter.write_dl(rows)

    def _settings(self, ctx: click.Context) -> Sequence[click.Parameter]:
        selection: Selection | None = ctx.meta.get(_SELECTION)
        return selection.settings.options if selection else []


def method_option(several: str) -> Callable[[Any], Any]:
    options = (
        click.option(
            "-m",
            "--method",
            "methods",
            multiple=True,
            type=Described(is_list=False),
            help="A name from `hf-augment list`, or a saved augmenter's folder or hf://me/name. "
            f"{several}  [default: eda]",
        ),
        click.option(
            "--combine",
            type=click.Choice(["compose", "one-of"]),
            help="Chain the methods, or draw one for each row by --weights.",
        ),
        click.option(
            "--filter", is_flag=True, help="Keep the rows that pass thresholds, such as --min-similarity."
        ),
        click.option(
            "--config",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="Take methods, settings and options from this YAML file. Options override it.",
        ),
        click.option(
            "--save-config",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Also write the methods, settings and options to this YAML file.",
        ),
        click.option(
            "--progress/--no-progress", default=None, help="Bars on standard error.  [default: on a terminal]"
        ),
    )

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


class Job:
    """The augmenters that the options describe, and the way to read their input."""

    def __init__(self, methods: Sequence[Part], options: dict[str, Any]) -> None:
        self._reader = Reader(options)
        self._parts = [part for method in methods for part in method.walk() if part.kind == "method"]
        del options["progress"]  # `shows_progress` reads it.
        config, flags = options.pop("config"), options.pop("flags")
        # The files besides the input that are read, and so must never be overwritten.
        self.other_inputs: list[Any] = [config] if config else []
        with usage_errors(flags, config):
            self.augmenters: list[Augmenter] = [method.build(self._pool) for method in methods]

    def _pool(self, names: Sequence[str]) -> list[str | None]:
        places = [INPUT.convert(name, click.Option(["--pool"]), None) for name in names]
        self.other_inputs += places
        columns = [name for part in self._parts for name in strings("column", part.settings.get("column"))]
        return [text for place in places for text in self._reader.pool_texts(place, columns)]

    def read(self, *sources: Any) -> list[Table]:
        return self._reader.read(sources, self.augmenters[0].column)

    @contextmanager
    def working(self, keywords: Sequence[str]) -> Iterator[None]:
        """Progress shows on a terminal or on request, and errors name options in place of keywords."""
        import datasets
        from huggingface_hub import utils as hub

        from hf_augment.cli.tables.spool import shows_progress

        if not shows_progress():
            datasets.disable_progress_bars()
            if not hub.are_progress_bars_disabled():
                hub.disable_progress_bars()
        with keywords_as_flags([*keywords, *(name for part in self._parts for name in part.keywords)]):
            yield
