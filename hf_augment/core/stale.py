"""Annotations that a column's name does not give away, but its values do."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import regex

from hf_augment.core.spans import edges_of
from hf_augment.text.plain import UNSPACED

_TAG = re.compile(r"O|[BIESLU][-_].+")
_INSIDE_A_WORD = regex.compile(rf"(?<=[^\W{UNSPACED}])[^\W{UNSPACED}]")
ROWS_LOOKED_AT = 64
# A list of labels may be as long as a text by chance, but not at this many different lengths.
_FEWEST_LENGTHS = 3
# Inside records, pages and seconds have starts and ends too, and one of them may cover words by chance.
_FEWEST_INNER_SPANS = 3


def annotates(values: Sequence[Any], texts: Sequence[str], *, is_inner: bool = False) -> bool:
    """Whether the values hold, at any depth, tags for the texts' words or spans of their characters.

    >>> annotates([["O", "B-LOC"]], ["To Oslo"]), annotates([[0, 1]], ["To Oslo"])
    (True, False)
    >>> annotates([[7], [7, 7], [7, 7, 7], [7]], ["a", "a b", "a b c", "a slip"])
    True
    """
    filled = [row for row, value in enumerate(values) if isinstance(value, list | Mapping) and value]
    rows = [(values[row], texts[row]) for row in filled[:ROWS_LOOKED_AT]]
    rows = [(value if isinstance(value, list) else [value], text) for value, text in rows]
    items = [item for value, _ in rows for item in value]
    if not items:
        return False
    # A column of vectors has many items, and none is worth a look of its own.
    if not set(map(type, items)) <= {int, float}:
        if _mostly([isinstance(item, str) and bool(_TAG.fullmatch(item)) for item in items]):
            return len(items) > len(rows) and (not is_inner or "O" in items)
        beside_texts = [(item, text) for value, text in rows for item in value]
        if _are_spans(beside_texts, is_inner) or _any_field_annotates(beside_texts):
            return True
    has_one_a_word = _mostly([len(value) == len(text.split()) for value, text in rows])
    return has_one_a_word and len({len(value) for value, _ in rows}) >= _FEWEST_LENGTHS


def head_rows(lengths: Any) -> int:
    """How many of the rows with these lengths ``annotates`` looks at. It passes over empty ones."""
    return int(np.flatnonzero(lengths)[:ROWS_LOOKED_AT].max(initial=-1)) + 1


def stale_annotations(names: Sequence[str]) -> ValueError:
    return ValueError(
        f"{list(names)} would go stale: they annotate the text as it is now. Have them moved with "
        "tags= (one for each token) or spans= (character offsets, both in one column), remove them, or, if "
        "they do not depend on the text, list them in passthrough=."
    )


def _mostly(answers: Sequence[bool]) -> bool:
    """A few faulty annotations must not hide the rest."""
    return sum(answers) >= 0.75 * len(answers)


def _are_spans(items: Sequence[tuple[Any, str]], is_inner: bool) -> bool:
    found = [
        any(not is_inner or _covers_words(text, *edges) for edges in _fitting_edges(item, text))
        for item, text in items
    ]
    return _mostly(found) and (not is_inner or sum(found) >= _FEWEST_INNER_SPANS)


def _any_field_annotates(items: Sequence[tuple[Any, str]]) -> bool:
    fields: dict[str, list[tuple[Any, str]]] = defaultdict(list)
    for item, text in items:
        for field, inner in item.items() if isinstance(item, Mapping) else ():
            fields[field].append((inner, text))
    return any(annotates(*zip(*pairs, strict=True), is_inner=True) for pairs in fields.values())


def _fitting_edges(item: Any, text: str) -> list[tuple[int, int]]:
    edges = edges_of(item, text) if isinstance(item, Mapping) else []
    if isinstance(item, list) and len(item) >= 2 and all(str(edge).isdecimal() for edge in item[:2]):
        edges = [(int(item[0]), int(item[1]))]
    return [(start, end) for start, end in edges if start < end <= len(text)]


def _covers_words(text: str, start: int, end: int) -> bool:
    is_trimmed = not (text[start].isspace() or text[end - 1].isspace())
    return is_trimmed and not any(_INSIDE_A_WORD.match(text, edge) for edge in (start, end))
