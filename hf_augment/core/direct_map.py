"""Short cuts for an augmenter that is itself the function of ``Dataset.map``.

Every row will then come to it, and no code of the user's sees its answer. So single rows can be rewritten in
batches, and a batch's new texts need never be Python strings. ``datasets`` does not tell a function who calls
it, so that is read from the stack. If the stack is not as expected, the call goes the plain way.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from hf_augment.core.arrow_columns import arrow_column, rows_within
from hf_augment.core.columns import Kind, kind_of_feature
from hf_augment.core.rows import Changes, Lazy, Rows
from hf_augment.text.texts import Texts

_CALLER = "Dataset._map_single.<locals>.apply_function"
_MOST_ROWS, _MOST_BYTES = 1000, 1 << 24


class _Made(NamedTuple):
    places: range
    changes: Changes


# By the call of `map`, so that nothing made ahead outlasts it.
_MADE: WeakKeyDictionary[Any, _Made] = WeakKeyDictionary()


def answer(augmenter: Any, rows: Rows, changes_to: Callable[[Rows], Changes]) -> Any:
    """``rows`` with their changes. Only the augmenter's ``__call__`` may call this."""
    caller = sys._getframe(1).f_back
    if not (isinstance(rows, Lazy) and caller and _is_map_of(augmenter, caller)):
        return rows.updated(changes_to(rows))
    if rows.is_batch:
        unseen = _Unseen(rows.data, is_batch=True)
        return unseen.updated(changes_to(unseen))
    place, made = caller.f_locals["indices"], _MADE.get(rows.formatter)
    if made is None or place not in made.places:
        table = _dataset_of(caller).with_format("arrow")[place : place + _MOST_ROWS]
        table = table[: rows_within(table, _MOST_BYTES)]
        changes = changes_to(Lazy(rows.formatter.format_batch(table), is_batch=True))
        made = _MADE[rows.formatter] = _Made(range(place, place + len(table)), changes)
    rows.data.update({name: values[place - made.places.start] for name, values in made.changes.items()})
    return rows.data


def _is_map_of(augmenter: Any, caller: FrameType) -> bool:
    if caller.f_code.co_qualname != _CALLER:
        return False
    known = caller.f_locals
    return known.get("function") is augmenter and "indices" in known and _dataset_of(caller) is not None


def _dataset_of(caller: FrameType) -> Any:
    loop = caller.f_back and caller.f_back.f_back
    return loop and loop.f_locals.get("shard")


class _Unseen(Lazy):
    def column_of(self, texts: Texts, nulls: Sequence[int]) -> Any:
        return super().column_of(texts, nulls) if nulls else arrow_column(texts)

    def updated(self, changes: Changes) -> Any:
        """``map`` takes Arrow columns from the batch that it gave, but not from the answer."""
        import pyarrow as pa

        for name, values in changes.items():
            if isinstance(values, pa.Array) and (feature := self.features.get(name)) is not None:
                is_text = kind_of_feature(feature) is Kind.TEXT
                values = values.cast(feature.pa_type) if is_text else values.to_pylist()
            self.data[name] = values
        return {}
