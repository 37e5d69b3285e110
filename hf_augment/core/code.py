"""Digests of the user's own code, for fingerprints: a pickle names an imported function and no more."""

from __future__ import annotations

import functools
import hashlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType
from typing import Any


def code_digests(values: Iterable[Any]) -> list[str]:
    """One for each function among the values, their methods and their items."""
    return [_digest(function.__code__) for value in values for function in _functions(value)]


def _functions(value: Any) -> Iterator[Any]:
    if isinstance(value, functools.partial):
        yield from _functions(value.func)
    elif inspect.isfunction(value) or inspect.ismethod(value):
        yield from filter(lambda function: hasattr(function, "__code__"), [inspect.unwrap(value)])
    elif isinstance(value, Mapping):
        for item in filter(callable, value.values()):
            yield from _functions(item)
    elif callable(value):
        for cls in (value if isinstance(value, type) else type(value)).__mro__:
            # The library's version stands for its own code, and a model's weights for the model.
            if cls.__module__.partition(".")[0] not in ("hf_augment", "torch", "transformers"):
                yield from (member for _, member in sorted(vars(cls).items()) if inspect.isfunction(member))


def _digest(code: CodeType) -> str:
    constants = [
        _digest(value)
        if isinstance(value, CodeType)
        else sorted(map(repr, value))
        if isinstance(value, frozenset)
        else value
        for value in code.co_consts
    ]
    return hashlib.sha256(
        code.co_code + repr((constants, code.co_names)).encode(errors="replace")
    ).hexdigest()
