"""The methods that the options and a configuration file choose, between them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.methods import MethodOptions, flag, with_flags
from hf_augment.core import registry
from hf_augment.core.settings import parameters
from hf_augment.workflows.inert import printable

if TYPE_CHECKING:
    from hf_augment.core.configuration.parts import Part

CHOOSERS = ("methods", "config", "combine", "filter")
_DEFAULT_METHOD = "eda"
# A configuration does not choose which files are read, overwritten or published.
_NEVER_STORED = (*CHOOSERS, "save_config", "output", "output_subset", "test", "texts", "force", "public")
_MOST_OWNERS = 4

# The values on the command line, of the command's own options and of these.
Look = Callable[[Sequence[click.Parameter]], dict[str, Any]]


def is_storable(param: click.Parameter) -> bool:
    return isinstance(param, click.Option) and param.name not in _NEVER_STORED


class Selection:
    """``settings`` are the options that the methods bring, and ``defaults`` the file's for the command."""

    def __init__(self, command: click.Command, chosen: Mapping[str, Any], look: Look) -> None:
        from hf_augment.core.configuration.file import Configuration
        from hf_augment.core.configuration.parts import Part, keywords_of, refuse_unknown

        self._name, self._config = str(command.name), chosen["config"]
        self._storable = {str(param.name): param for param in command.params if is_storable(param)}
        methods = [Part.of(each) for each in chosen["methods"] or ()]
        self._file = (
            Configuration.read(self._config, methods)
            if self._config
            else Configuration(methods or [Part.of(_DEFAULT_METHOD)])
        )
        self._methods = _combined(self._file.methods, chosen["combine"], chosen["filter"])
        stored = self._file.options.get(self._name, {})
        refuse_unknown(stored, self._storable, f"{self._config}: `{self._name}:` has no place for")
        self.defaults = {name: _as_typed(value) for name, value in stored.items() if value is not None}

        taken = [spelled for param in command.params for spelled in param.opts]
        keywords: dict[str, type] = {}
        found = keywords_of(self._methods)
        # A setting such as --transforms names more methods, whose own settings are options in turn.
        while found.keys() - keywords.keys():
            keywords = {**found, **keywords}
            self.settings = MethodOptions(keywords, taken)
            given = self.settings.taken_from(look(self.settings.options))
            with usage_errors(self.settings.flags):
                found = keywords_of([method.given(given) for method in self._methods])

    def hint(self, unknown: str) -> str:
        """What to say of an option that none of the chosen methods has."""
        keyword = unknown.lstrip("-").replace("-", "_")
        owners = [name for name in registry.names() if keyword in parameters(registry.find(name))]
        names = dict.fromkeys(part.name for method in self._methods for part in method.walk())
        known = f"The settings of {' and '.join(names)} are: {', '.join(self.settings.flags.values())}."
        if "filter" in owners or "one-of" in owners:
            return f"It needs {'--filter' if 'filter' in owners else '--combine one-of'}. {known}"
        return f"It belongs to {', '.join(owners)}. {known}" if 0 < len(owners) <= _MOST_OWNERS else known

    def settle(self, ctx: click.Context) -> None:
        """Moves the settings out of the parsed options and into the methods."""
        from hf_augment.core.configuration.parts import WITHHELD, keywords_of

        params, flags = ctx.params, self.settings.flags
        given = self.settings.taken_from(params)
        with usage_errors(flags):
            self._methods = [method.given(given) for method in self._methods]
        if unused := given.keys() - keywords_of(self._methods):
            raise click.UsageError(f"None of the methods has {flags[min(unused)]}. Leave it out.")
        # A mistake in the file is told in the file's words.
        in_file = {
            name
            for method in self._file.methods
            for part in method.walk()
            for name, value in part.settings.items()
            if self._config and name not in given and value != WITHHELD
        }
        self._options = {
            name: params[name]
            for name in self._storable
            if name in params and ctx.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT
        }
        self._target: Path | None = params.pop("save_config")
        if self._target:
            _check_target(self._target, params.get("force", False))
        del params["combine"], params["filter"]
        params["methods"] = tuple(self._methods)
        params["flags"] = {name: spelled for name, spelled in flags.items() if name not in in_file}

    def save(self) -> None:
        from hf_augment.core.configuration.file import Configuration

        if not self._target:
            return
        Configuration(self._methods, {**self._file.options, self._name: self._options}).write(self._target)
        withheld = dict.fromkeys(
            flag({"method": name, "checker": "measures"}.get(part.kind, "features"))
            for method in self._methods
            for part in method.walk()
            for name, value in part.settings.items()
            if part.withholds(name, value)
        )
        note = f" It does not hold {' or '.join(withheld)}, which you give each time." if withheld else ""
        click.echo(f"Saved the configuration to {printable(str(self._target))}.{note}", err=True)


@contextmanager
def usage_errors(flags: Mapping[str, str], config: Path | None = None) -> Iterator[None]:
    """A mistake in describing the methods is one of usage. A file that cannot be used is not."""
    from hf_augment.core.configuration.notation import ConfigurationError

    try:
        yield
    except ConfigurationError as error:
        raise click.UsageError((f"{config}: " if config else "") + with_flags(str(error), flags)) from error
    except (TypeError, ValueError, FileNotFoundError) as error:
        raise ValueError(with_flags(str(error), flags)) from error


def _combined(methods: list[Part], combine: str | None, is_filtered: bool) -> list[Part]:
    from hf_augment.core.configuration.parts import Part

    if combine:
        methods = [Part.of({combine: methods})]
    methods = [method for at, method in enumerate(methods) if method not in methods[:at]]
    return [Part.of({"filter": method}) for method in methods] if is_filtered else methods


def _as_typed(value: Any) -> str:
    """A file's value as it would be typed, so that it meets the option's own checks."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _check_target(path: Path, force: bool) -> None:
    # No data file ends like this, so the input and the output are safe.
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise click.UsageError(f"--save-config writes YAML, so it must end in .yaml, and {path} does not.")
    if path.exists() and not force:
        raise ValueError(f"{path} exists; pass --force to replace it, or give --save-config another name.")
    if not os.access(folder := path.resolve().parent, os.W_OK):
        raise ValueError(f"The folder {folder} is missing or read-only; give --save-config another path.")
