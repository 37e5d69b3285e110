"""A method, learner or measure that is described but not built. It reads ``name`` or ``{name: settings}``."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hf_augment.core import registry
from hf_augment.core.configuration import places
from hf_augment.core.configuration.notation import ConfigurationError
from hf_augment.core.saving.reading import SHARED
from hf_augment.core.settings import closest, parameters

# Stands in a file for a value that has to be given each time.
WITHHELD = "???"
PATTERN = "regex"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_KINDS = {"Augmenter": "method", "Learner": "learner", "Features": "feature extractor", "Checker": "checker"}

ReadPool = Callable[[tuple[str, ...]], Any]


@dataclass(frozen=True)
class Part:
    """``folder`` is always that of the file which a value came from, or None for the caller's own value."""

    name: str
    keywords: Mapping[str, type]  # and the class that each belongs to
    kind: str = "method"
    is_saved: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any, kind: str = "method", folder: Path | None = None) -> Part:
        entries = list(data.items()) if isinstance(data, dict) else [(data, None)]
        if len(entries) != 1 or not isinstance(entries[0][0], str):
            raise ConfigurationError(
                f"A {kind} is written as its name, or as `name:` with its settings indented below, "
                f"not as {outline(data):.100}."
            )
        name, settings = entries[0]
        if kind == "method" and (saved := places.saved_name(name, folder)):
            part = cls(saved, places.saved_keywords(saved), is_saved=True)
        else:
            try:
                found = registry.find(name, kind)
            except ValueError as error:
                raise ConfigurationError(str(error)) from None
            part = cls(registry.spelled(found.__name__), dict.fromkeys(parameters(found), found), kind)
        return part._with(part._by_keyword(settings), folder)

    def given(self, settings: Mapping[str, Any], folder: Path | None = None) -> Part:
        """Each setting goes to the outermost methods that have it. A file's yields to a method's own."""
        own = {name: value for name, value in settings.items() if name in self.keywords}
        part = self._with({k: v for k, v in own.items() if folder is None or k not in self.settings}, folder)
        rest = {name: value for name, value in settings.items() if name not in own}
        shared = {name: own[name] for name in SHARED if name in own and folder is None}
        return part._inside(lambda inner: inner._agreeing(shared).given(rest, folder))

    def walk(self) -> Iterator[Part]:
        """Itself, then every part inside it."""
        yield self
        for value in self.settings.values():
            for inner in value if isinstance(value, list) else [value]:
                if isinstance(inner, Part):
                    yield from inner.walk()

    def build(self, read_pool: ReadPool) -> Any:
        if missing := self._missing():
            raise ConfigurationError(f"{self.name} needs {', '.join(f'{name}=' for name in missing)}.")
        settings = {name: _built(name, value, read_pool) for name, value in self.settings.items()}
        if self.is_saved:
            return places.load_saved(self.name, settings)
        cls = registry.find(self.name, self.kind)
        try:
            return cls(**settings)
        except (TypeError, ValueError) as error:
            whose = "" if cls.__name__ in str(error) else f"{self.name}: "
            raise ConfigurationError(f"{whose}{error}") from None

    def plain(self, folder: Path) -> Any:
        """The data for a file in that folder, which ``of`` reads back."""
        name = places.to_folder(self.name, folder) if places.is_path(self.name) else self.name
        settings = {
            key: WITHHELD if self.withholds(key, value) and value else portable(key, value, folder)
            for key, value in self.settings.items()
        }
        return {name: settings} if settings else name

    def withholds(self, name: str, value: Any) -> bool:
        if name == "url":
            return urlsplit(str(value)).hostname not in _THIS_MACHINE
        return name in getattr(self.keywords[name], "unsaved_settings", ())

    def _inside(self, change: Callable[[Part], Part]) -> Part:
        """A copy in which the methods that it holds are changed."""

        def changed(value: Any) -> Any:
            return change(value) if isinstance(value, Part) and value.kind == "method" else value

        return replace(self, settings={name: _each(changed, value) for name, value in self.settings.items()})

    def _agreeing(self, shared: Mapping[str, Any]) -> Part:
        """Methods that work together must agree on the columns, so an override reaches them all."""
        own = {name: value for name, value in shared.items() if self.is_saved or name in self.settings}
        return self._with(own, None)._inside(lambda inner: inner._agreeing(shared))

    def _by_keyword(self, settings: Any) -> dict[str, Any]:
        """A value that is no mapping is the first argument, as in ``compose: [eda, misspell]``."""
        if settings is None or isinstance(settings, dict):
            return underscored(settings or {})
        for name, cls in list(self.keywords.items())[:1]:
            if not self.is_saved and (first := parameters(cls)[name]).kind is first.POSITIONAL_OR_KEYWORD:
                return {name: settings}
        raise ConfigurationError(f"{self.name} takes `setting: value` pairs, not {outline(settings):.80}.")

    def _with(self, settings: Mapping[str, Any], folder: Path | None) -> Part:
        refuse_unknown(settings, self.keywords, f"{self.name} has no setting")
        read = {name: self._value(name, value, folder) for name, value in settings.items()}
        return replace(self, settings={**self.settings, **read})

    def _value(self, name: str, value: Any, folder: Path | None) -> Any:
        cls = self.keywords[name]
        if value is None or _is_withheld(value):
            return value
        if folder and self.withholds(name, value):
            raise ConfigurationError(
                f"A file must not hold {name!r} of {self.name}: it is a secret, or says where texts go or "
                f"what code runs. Write '{WITHHELD}' there, and give the value when you use the file."
            )
        if takes_function(cls, name) and not callable(value):
            raise ConfigurationError(f"{self.name}: {name}= takes a function, which only Python can give.")
        if kind := kind_held(cls, name):
            values = value if isinstance(value, list) or not takes_several(cls, name) else [value]
            return _each(lambda each: _inner(each, name, kind, folder), values)
        if name == "pool" and (folder or isinstance(value, str)):
            return places.Pool.of(value, folder or Path())
        return places.resolved(name, value, folder) if folder else value

    def _missing(self) -> list[str]:
        missing = [name for name, value in self.settings.items() if _is_withheld(value)]
        for name, cls in self.keywords.items():
            parameter = parameters(cls)[name]
            if parameter.default is parameter.empty and not self.is_saved and name not in self.settings:
                if takes_function(cls, name):
                    raise ConfigurationError(f"{self.name} takes a function, which only Python can give.")
                missing.append(name)
        return missing


def kind_held(cls: type, name: str) -> str | None:
    """The kind of part that a setting holds, if it holds any."""
    if name == "measures":
        return "measure"
    if (cls.__name__, name) == ("LabelAlignment", "model"):
        return "learner"
    return next((kind for word, kind in _KINDS.items() if word in types_of(cls, name)), None)


def takes_several(cls: type, name: str) -> bool:
    return name == "measures" or "Sequence" in types_of(cls, name)


def takes_function(cls: type, name: str) -> bool:
    return bool({"Callable", "Parser"} & types_of(cls, name))


def keywords_of(methods: list[Part]) -> dict[str, type]:
    """The settings that ``given`` has a place for."""
    found: dict[str, type] = {}
    for part in (inner for method in methods for inner in method.walk() if inner.kind == "method"):
        found |= {name: cls for name, cls in part.keywords.items() if name not in found}
    return found


def underscored(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).replace("-", "_"): value for key, value in mapping.items()}


def refuse_unknown(keys: Mapping[str, Any], known: Any, complaint: str, remedy: str = "") -> None:
    for key in keys:
        if key not in known:
            raise ConfigurationError(
                f"{complaint} {key!r}.{closest(key, known)} There are: {', '.join(known) or 'none'}.{remedy}"
            )


def outline(value: Any) -> str:
    """For a message. A mapping's values are left out, since a misplaced setting may be a secret."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: ..." for key in value) + "}"
    return f"[{', '.join(map(outline, value))}]" if isinstance(value, list) else repr(value)


def portable(name: str, value: Any, folder: Path) -> Any:
    """A value as a file in that folder spells it."""
    if isinstance(value, Part | places.Pool):
        return value.plain(folder)
    if isinstance(value, list | tuple):
        return [portable(name, each, folder) for each in value]
    if isinstance(value, dict):
        return {key: portable(name, each, folder) for key, each in value.items()}
    is_model = name in places.MODELS and isinstance(value, str) and not registry.class_name(value, "learner")
    if is_model and (places.is_path(value) or os.path.isdir(value)):
        return places.to_folder(value, folder)
    return value


def types_of(cls: type, name: str) -> set[str]:
    return set(re.findall(r"\w+", str(parameters(cls)[name].annotation)))


def _is_withheld(value: Any) -> bool:
    return isinstance(value, str) and value == WITHHELD


def _each(change: Callable[[Any], Any], value: Any) -> Any:
    return list(map(change, value)) if isinstance(value, list) else change(value)


def _inner(value: Any, name: str, kind: str, folder: Path | None) -> Any:
    # A measure's bare name is its key, and a model's that is no learner's is that of a trained one.
    if isinstance(value, str) and kind == "measure":
        return value.replace("-", "_")
    if isinstance(value, str) and name == "model" and not registry.class_name(value, kind):
        return places.resolved(name, value, folder) if folder else value
    return Part.of(value, kind, folder) if folder or isinstance(value, str | dict) else value


def _built(name: str, value: Any, read_pool: ReadPool) -> Any:
    if isinstance(value, Part):
        return value.build(read_pool)
    if isinstance(value, places.Pool):
        return read_pool(value.names)
    if isinstance(value, list):
        return [_built(name, each, read_pool) for each in value]
    if name == "protect" and isinstance(value, dict):
        return _pattern(value)
    if name == "translator" and isinstance(value, dict):
        # A file has no tuples, for a hop or for a model and its language token.
        hops = (tuple(hop.split("-")) if isinstance(hop, str) else hop for hop in value)
        choices = (tuple(each) if isinstance(each, list) else each for each in value.values())
        return dict(zip(hops, choices, strict=True))
    return value


def _pattern(value: dict[str, Any]) -> re.Pattern[str]:
    if list(value) != [PATTERN] or not isinstance(value[PATTERN], str):
        raise ConfigurationError(f"protect= takes texts and `{PATTERN}: '...'`, not {value!r:.80}.")
    try:
        return re.compile(value[PATTERN])
    except re.error as error:
        raise ConfigurationError(
            f"{value[PATTERN]!r} is no regular expression ({error}). Put a backslash before a literal sign."
        ) from None
