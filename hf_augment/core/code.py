"""Digests of the user's own code, for fingerprints: a pickle names an imported function and no more."""

from __future__ import annotations

import functools
import hashlib
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from types import CodeType
from typing import Any

_IMMUTABLE = (str, bytes, int, float, tuple, frozenset, re.Pattern, type(None))
_DEEPEST = 6
# A larger table is worth spelling in one call.
_LARGE = 1000
# The library's version stands for its own code, and a model's weights for the model.
_LIBRARIES = ("hf_augment", "torch", "transformers", "evaluate", "abc", "builtins")


def code_digests(values: Iterable[Any]) -> list[str]:
    """One for each function and class among the values, their methods and their items.

    It covers a function's defaults, and the constants and helpers of its own package that it names.
    """
    digests: dict[Any, str] = {}
    waiting = [part for value in values for part in _parts(value)]
    for part in waiting:
        if part not in digests:
            is_class = isinstance(part, type)
            named = dict(sorted(vars(part).items())) if is_class else _named_globals(part)
            code = [] if is_class else [part.__code__, part.__defaults__, part.__kwdefaults__]
            facts = _spelled(
                [code, {name: value for name, value in named.items() if _is_constant(name, value, is_class)}]
            )
            digests[part] = hashlib.sha256(facts.encode(errors="replace")).hexdigest()
            helpers = (found for value in named.values() for found in _parts(value))
            waiting += [found for found in helpers if _package(found) == _package(part)]
    return list(digests.values())


def _is_constant(name: str, value: Any, is_in_class: bool) -> bool:
    """A private table or class attribute is taken for a memo, which fills up with use."""
    if name.startswith("_") and not name.isupper():
        return not is_in_class and not name.startswith("__") and isinstance(value, _IMMUTABLE)
    return name.isupper() or isinstance(value, (*_IMMUTABLE, list, set, dict))


def _parts(value: Any) -> Iterator[Any]:
    """The functions and classes that are behind a value, and are not a library's."""
    if isinstance(value, functools.partial | functools.cached_property):
        yield from _parts(value.func)
    elif isinstance(value, property):
        yield from _parts(value.fget)
    elif inspect.isroutine(value) or hasattr(type(value), "cache_info"):
        function = inspect.unwrap(getattr(value, "__func__", value))
        if inspect.isfunction(function) and _package(function) not in _LIBRARIES:
            yield function
    elif isinstance(value, Mapping | list | tuple):
        for item in filter(callable, value.values() if isinstance(value, Mapping) else value):
            yield from _parts(item)
    elif callable(value):
        classes = (value if isinstance(value, type) else type(value)).__mro__
        yield from (cls for cls in classes if _package(cls) not in _LIBRARIES)


def is_ours(value: Any) -> bool:
    """Whether a function, a class or an object's class is this library's and not the user's."""
    return _package(value) == "hf_augment"


def _package(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _named_globals(function: Any) -> dict[str, Any]:
    """Also those reached as ``module.name``."""
    names = sorted(set(_names(function.__code__)))
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for module in [value for value in found.values() if inspect.ismodule(value)]:
        if module.__name__.partition(".")[0] == _package(function):
            found |= {name: vars(module)[name] for name in names if name in vars(module)}
    return found


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _spelled(value: Any, depth: int = 0) -> str:
    """The same in every process. Anything but plain data is known by its type alone."""
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, [_spelled(constant) for constant in value.co_consts]))
    if type(value) in (list, dict) and len(value) > _LARGE:
        cells = chain(value, value.values()) if type(value) is dict else value
        if set(map(type, cells)) <= {str, int, float}:
            return repr(value)
    if isinstance(value, list | tuple | set | frozenset | dict) and depth <= _DEEPEST:
        items = [_spelled(item, depth + 1) for item in (value.items() if isinstance(value, dict) else value)]
        return repr(sorted(items) if isinstance(value, set | frozenset) else items)
    if isinstance(value, re.Pattern):
        return repr((value.pattern, value.flags))
    return repr(value) if isinstance(value, str | bytes | int | float | None) else type(value).__name__
