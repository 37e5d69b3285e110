"""Reading and checking an augmenter's keywords."""

from __future__ import annotations

import difflib
import functools
import inspect
import numbers
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Annotations stay text, since a user's may name what is imported only for type checking."""
    if sys.version_info < (3, 14):  # The benchmarks' Python, where they are evaluated already.
        return inspect.signature(function).parameters
    import annotationlib

    return inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters


@functools.cache
def parameters(cls: type) -> dict[str, inspect.Parameter]:
    """A class's keywords: its own first, then those that it hands on to its bases with ``**``."""
    found: dict[str, inspect.Parameter] = {}
    is_first = True
    for base in cls.__mro__[:-1]:
        if "__init__" in vars(base):
            own = list(parameters_of(vars(base)["__init__"]).values())[1:]
            for parameter in own:
                is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
                # What a base requires and its subclass does not ask for, the subclass supplies.
                if not is_starred and (is_first or parameter.default is not parameter.empty):
                    found.setdefault(parameter.name, parameter)
            if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in own):
                break
            is_first = False
    return found


def closest(name: str, known: Iterable[str]) -> str:
    """A suggestion for an error message, or nothing."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def fraction(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name}= must be a number from 0 to 1, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < float("inf"):
        raise ValueError(f"{name}= must be a number above 0, not {value!r}.")
    return float(value)


def not_negative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) < float("inf"):
        raise ValueError(f"{name}= must be a number of 0 or more, not {value!r}.")
    return float(value)


def whole(name: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) < 2**63:
        raise ValueError(f"{name}= must be a whole number from {least} to 2**63 - 1, not {value!r}.")
    return int(value)


def optional[Value](check: Callable[..., Value], name: str, value: Any, *limits: Any) -> Value | None:
    return None if value is None else check(name, value, *limits)


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name}= must be True or False, not {value!r}.")
    return value


def one_of[Value](name: str, value: Value, allowed: Collection[Value]) -> Value:
    if value not in list(allowed):
        raise ValueError(f"{name}= must be one of {', '.join(map(repr, allowed))}, not {value!r}.")
    return value


def strings(name: str, value: Any) -> tuple[str, ...]:
    """None, one string or several, as a tuple with no repeats."""
    values = () if value is None else (value,) if isinstance(value, str) else value
    if not isinstance(values, Collection) or not all(isinstance(item, str) and item for item in values):
        raise ValueError(f"{name}= must be a name or a list of names, not {value!r}.")
    if len(set(values)) < len(values):
        raise ValueError(f"{name}= names something twice: {value!r}.")
    return tuple(sorted(values) if isinstance(values, set | frozenset) else values)
