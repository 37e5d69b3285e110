"""Annotations that a column's name does not give away, but its values do."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from hf_augment.core.spans import is_span_of

_TAG = re.compile(r"O|[BIESLU][-_].+")
_ROWS_LOOKED_AT = 64
# A list of labels may be as long as a text by chance, but not at this many different lengths.
_FEWEST_LENGTHS = 3


def annotates(values: Sequence[Any], texts: Sequence[str]) -> bool:
    """Whether the values hold, at any depth, tags for the texts' words or spans of their characters.

    >>> annotates([["O", "B-LOC"]], ["To Oslo"]), annotates([[0, 1]], ["To Oslo"])
    (True, False)
    >>> annotates([[7], [7, 7], [7, 7, 7], [7]], ["a", "a b", "a b c", "a slip"])
    True
    """
    filled = [row for row, value in enumerate(values) if value and isinstance(value, list | Mapping)]
    rows = [(values[row], texts[row]) for row in filled[:_ROWS_LOOKED_AT]]
    rows = [(value if isinstance(value, list) else [value], text) for value, text in rows]
    items = [item for value, _ in rows for item in value]
    if not items:
        return False
    # A column of vectors has many items, and none is worth a look of its own.
    is_numbers = set(map(type, items)) <= {int, float}
    if not is_numbers and _mostly([isinstance(item, str) and bool(_TAG.fullmatch(item)) for item in items]):
        return len(items) > len(rows)
    if not is_numbers and _hold_annotations([(item, text) for value, text in rows for item in value]):
        return True
    has_one_a_word = _mostly([len(value) == len(text.split()) for value, text in rows])
    return has_one_a_word and len({len(value) for value, _ in rows}) >= _FEWEST_LENGTHS


def stale_annotations(names: Sequence[str]) -> ValueError:
    return ValueError(
        f"{list(names)} would go stale: they annotate the text as it is now. Have them moved with "
        "tags= (one for each token) or spans= (character offsets, both in one column), remove them, or, if "
        "they do not depend on the text, list them in passthrough=."
    )


def _mostly(answers: Sequence[bool]) -> bool:
    """A few faulty annotations must not hide the rest."""
    return sum(answers) >= 0.75 * len(answers)


def _hold_annotations(items: Sequence[tuple[Any, str]]) -> bool:
    """Each item comes with its row's text."""
    if _mostly([_is_span(item, text) for item, text in items]):
        return True
    fields: dict[str, list[tuple[Any, str]]] = defaultdict(list)
    for item, text in items:
        for field, inner in item.items() if isinstance(item, Mapping) else ():
            fields[field].append((inner, text))
    return any(annotates(*zip(*pairs, strict=True)) for pairs in fields.values())


def _is_span(item: Any, text: str) -> bool:
    if isinstance(item, Mapping):
        return is_span_of(item, text)
    if not isinstance(item, list) or len(item) < 2 or not all(str(edge).isdecimal() for edge in item[:2]):
        return False
    return int(item[0]) < int(item[1]) <= len(text)
