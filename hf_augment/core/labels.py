"""The classes that a label stands for, however it is written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def is_missing(label: Any) -> bool:
    # NaN is how pandas says None, and "" how a spreadsheet does.
    return label is None or label != label or label == ""


def are_multi_hot(labels: Sequence[Any]) -> bool:
    """Whether lists hold a 0 or 1 for each class, rather than the classes themselves."""
    lists = [label for label in labels if isinstance(label, list)]
    lengths = {len(label) for label in lists}
    return (
        len(lengths) == 1 and max(lengths) > 1 and all(value in (0, 1) for label in lists for value in label)
    )


def classes_of(label: Any, is_multi_hot: bool) -> list[Any]:
    """
    >>> classes_of([0, 1, 1], True), classes_of(["a", "a"], False), classes_of(None, False)
    ([1, 2], ['a'], [])
    """
    if isinstance(label, list) and is_multi_hot:
        return [at for at, value in enumerate(label) if value]
    return [
        name for name in dict.fromkeys(label if isinstance(label, list) else [label]) if not is_missing(name)
    ]


def name_of(label: Any, class_names: Sequence[str] | None) -> str | None:
    if isinstance(label, str):
        return label
    return class_names[int(label)] if class_names else None


def is_score(label: Any) -> bool:
    return isinstance(label, float) and not label.is_integer()
