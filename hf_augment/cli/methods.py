"""Each method's keywords as options, read from its constructor's signature and its docstring."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from hf_augment.core.settings import parameters

if TYPE_CHECKING:
    from hf_augment.core.augmenter import Augmenter

_LIST_TYPES = {"Sequence", "Collection", "Iterable", "list", "tuple", "set"}


def flag(keyword: str) -> str:
    return "-n" if keyword == "n" else "--" + keyword.replace("_", "-")


class Setting(click.ParamType):
    """A number, a text, or a list of either with commas between. JSON gives any other list or mapping."""

    def __init__(self, types: set[str]) -> None:
        self._is_list = bool(types & _LIST_TYPES)
        self._is_number = bool(types & {"int", "float"})
        self._is_text = "str" in types or not self._is_number
        self.name = "list" if self._is_list else "text" if self._is_text else "number"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value.startswith(('["', '{"', "[[")) or value in ("[]", "{}"):
            try:
                return json.loads(value)
            except json.JSONDecodeError as error:
                self.fail(f"it begins like JSON, but is not ({error}).", param, ctx)
        items = [self._item(item.strip(), param) for item in (value.split(",") if self._is_list else [value])]
        return items if self._is_list else items[0]

    def _item(self, text: str, param: click.Parameter | None) -> Any:
        for number in (int, float) if self._is_number else ():
            try:
                return number(text)
            except ValueError:
                continue
        return text if self._is_text else self.fail(f"{text!r} is not a number such as 2 or 0.5.", param)


def options_of(classes: Iterable[type[Augmenter]]) -> list[click.Option]:
    options: dict[str, click.Option] = {}
    for cls in classes:
        for name, parameter in parameters(cls).items():
            options.setdefault(name, _option(parameter, _explanation(cls, name)))
    return list(options.values())


def _option(parameter: inspect.Parameter, explanation: str) -> click.Option:
    name, default = parameter.name, parameter.default
    types = {*re.findall(r"\w+", str(parameter.annotation)), type(default).__name__}
    if default is not parameter.empty and default not in (None, ()):
        shown = ",".join(map(str, default)) if isinstance(default, list | tuple) else default
        explanation += f"  [default: {shown}]"
    if "bool" in types:
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], default=None, help=explanation.strip())
    return click.Option([flag(name)], type=Setting(types), multiple=True, help=explanation.strip())


def _explanation(cls: type, keyword: str) -> str:
    """The keyword's entry under ``Args:`` in the docstring of the class or of a base."""
    entry = re.compile(rf"^( +){keyword}: (.+(?:\n\1 +.+)*)", re.MULTILINE)
    found = next(filter(None, (entry.search(base.__doc__ or "") for base in cls.__mro__)), None)
    return plain_prose(found[2]) if found else ""


def plain_prose(docstring: str) -> str:
    return " ".join(docstring.replace("`", "").split())


def build(classes: Sequence[type[Augmenter]], options: Mapping[str, Any]) -> list[Augmenter]:
    """Each method gets those of the settings that it has."""
    given = {name: _joined(name, value) for name, value in options.items() if value not in (None, ())}
    augmenters = []
    for cls in classes:
        known = parameters(cls)
        if missing := [name for name, p in known.items() if p.default is p.empty and name not in given]:
            raise click.UsageError(f"{cls.__name__} needs {', '.join(map(flag, missing))}.")
        try:
            with keywords_as_flags(known):
                augmenters.append(cls(**{name: value for name, value in given.items() if name in known}))
        except (TypeError, ValueError) as error:
            raise click.UsageError(str(error)) from None
    return augmenters


def _joined(name: str, values: Any) -> Any:
    """A list may be given in parts, as in ``--protect kettle --protect lid``."""
    if isinstance(values, bool):
        return values
    if all(isinstance(value, list) for value in values):
        return [item for value in values for item in value]
    if len(values) > 1:
        raise click.UsageError(f"Give {flag(name)} once: it applies to every method that has it.")
    return values[0]


@contextmanager
def keywords_as_flags(keywords: Iterable[str]) -> Iterator[None]:
    """The library's errors name remedies such as ``column=``. Here that is ``--column``."""
    keyword = re.compile(rf"(?<![\w(/'-])({'|'.join(keywords)})=(?:True\b|(?=([\w'\[]))|)")
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(keyword.sub(lambda m: flag(m[1]) + " " * bool(m[2]), str(error))) from None
