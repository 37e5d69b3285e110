"""YAML without its surprises: `no` and `007` are texts, `1e-4` is a number, and a key stands once."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any, ClassVar

import yaml

_NUMBER = r"[-+]?(0|[1-9][0-9]*)"
_SCALARS = {
    "null": "null|~|",
    "bool": "true|True|false|False",
    "int": _NUMBER,
    "float": rf"({_NUMBER}(\.[0-9]*)?|[-+]?\.[0-9]+)([eE][-+]?[0-9]+)?",
}


class ConfigurationError(ValueError):
    """A mistake in how the augmenters are described, as opposed to one in the data or a model."""


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}
    yaml_constructors: ClassVar[dict[Any, Any]] = {
        tag: build
        for tag, build in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.rpartition(":")[2] in (*_SCALARS, "str", "seq", "map")
    }

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few lines of aliases can stand for millions of methods.
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(None, None, "write an alias out in full", self.peek_event().start_mark)
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
            seen.add(key.value)
        return mapping


class _Dumper(yaml.SafeDumper):
    """Quotes whatever this reader or another would take for something else than text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


for _tag, _pattern in _SCALARS.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


def parsed(text: str | bytes) -> Any:
    # PyYAML stumbles over JSON's tabs and escaped emoji.
    try:
        return json.loads(text, object_pairs_hook=_each_key_once)
    except ConfigurationError:
        raise
    except (ValueError, RecursionError):
        pass
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        problem = (
            f"line {error.problem_mark.line + 1}, column {error.problem_mark.column + 1}: {error.problem}"
        )
    except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
        problem = str(error).partition("\n")[0]
    raise ConfigurationError(
        f"It cannot be read as YAML ({problem}). Indent with spaces, and put odd texts in single quotes."
    )


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ConfigurationError(f"{key!r} is given twice.")
    return dict(pairs)


def written(value: Any) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True))
