"""How a dataset was augmented, kept as lines of its description, which ``datasets`` carries along."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping, Sized
from typing import Any

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.code import is_ours
from hf_augment.core.configurable import Configurable
from hf_augment.core.registry import top_level
from hf_augment.models.identity import is_local
from hf_augment.version import __version__

_PREFIX = "hf_augment recipe: "
# Settings that hold the user's data. A card counts them and does not quote them.
_DATA_SETTINGS = ("protect", "pool", "lexicon")
_PRIVATE_SETTINGS = ("endpoint", "api_key")
_LONGEST_LIST = 40


def read_recipes(dataset: Any) -> list[dict[str, Any]]:
    """One recipe for each ``augment`` call that made this ``Dataset``, the first call first."""
    lines = (dataset.info.description or "").split("\n")
    return [json.loads(line.removeprefix(_PREFIX)) for line in lines if line.startswith(_PREFIX)]


def with_recipe(description: str | None, recipe: Mapping[str, Any]) -> str:
    line = _PREFIX + json.dumps({"version": __version__, **recipe}, default=str)
    return f"{description}\n{line}" if description else line


def describe(augmenter: Augmenter) -> dict[str, Any]:
    """``code`` rebuilds the augmenter, with ``...`` for each setting that ``withheld`` names."""
    withheld: list[str] = []
    imports: set[str] = set()
    return {
        "name": augmenter.name,
        "seed": augmenter.seed,
        "settings": {name: _summary(name, value) for name, value in augmenter.settings().items()},
        "code": _code("", augmenter, imports, withheld),
        "imports": sorted(imports),
        "withheld": withheld,
        "provenance": augmenter.provenance(),
    }


def code_of(part: Configurable) -> str:
    """Code that rebuilds an augmenter, a learner or a measure, with ``...`` for data, paths and functions."""
    return _code("", part, set(), [])


def _summary(name: str, value: Any) -> Any:
    if isinstance(value, Configurable):
        return code_of(value)
    if not _is_withheld(name, value):
        if isinstance(value, Mapping):
            return {str(key): _summary(name, item) for key, item in value.items()}
        return [_summary(name, item) for item in value] if isinstance(value, list | tuple) else _plain(value)
    if name in _PRIVATE_SETTINGS:
        return "<withheld>"
    is_collection = isinstance(value, Sized) and not isinstance(value, str)
    if is_collection or name in _DATA_SETTINGS:
        return f"<{len(value)} entries>" if is_collection and len(value) != 1 else "<1 entry>"
    if isinstance(value, str | os.PathLike):
        return "<a local folder>"
    return f"<{getattr(value, '__name__', type(value).__name__).strip('<>')}>"


def _code(name: str, value: Any, imports: set[str], withheld: list[str]) -> str:
    def inner(item: Any, setting: str = name) -> str:
        return _code(setting, item, imports, withheld)

    if isinstance(value, Configurable):
        imports.add(f"from {_public_module(type(value))} import {type(value).__name__}")
        keywords = ", ".join(f"{key}={inner(item, key)}" for key, item in value.settings().items())
        stream = ""
        if isinstance(value, Augmenter) and (value.epoch or value.copy_number):
            stream = f".at(epoch={value.epoch}, copy={value.copy_number})"
        return f"{type(value).__name__}({keywords}){stream}"
    if _is_withheld(name, value):
        withheld.append(name)
        return "..."
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {inner(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(inner, value))}]" if isinstance(value, list | tuple) else repr(_plain(value))


def _is_withheld(name: str, value: Any) -> bool:
    """Data, a path on the user's machine, or an object that no short code rebuilds."""
    value = _plain(value)
    if name in (*_DATA_SETTINGS, *_PRIVATE_SETTINGS):
        return value not in (None, (), [])
    if isinstance(value, str):
        return is_local(name, value)
    if isinstance(value, list | tuple | Mapping):
        return len(value) > _LONGEST_LIST
    return not (
        value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    )


def _plain(value: Any) -> Any:
    """A Python number for a NumPy one."""
    return value.item() if getattr(value, "shape", None) == () else value


def _public_module(cls: type) -> str:
    if not is_ours(cls):
        return cls.__module__
    package = "features" if ".features." in cls.__module__ else cls.__module__.split(".")[1]
    return "hf_augment" if cls.__name__ in top_level() else f"hf_augment.{package}"
