"""Lets an unbatched ``map`` work in batches.

The row that ``map`` passes is a slice of an Arrow table, whose buffers also hold the rows that follow. What
becomes of a row depends on that row alone, so those can be rewritten with it and handed out when they come.
"""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import regex

from hf_augment.core.code import is_ours
from hf_augment.core.columns import Layout
from hf_augment.core.configurable import Configurable
from hf_augment.core.rows import Changes, Dictionary, Lazy, is_dataset
from hf_augment.core.source import Source

if TYPE_CHECKING:
    from hf_augment.core.augmenter import Augmenter

_MOST_ROWS, _MOST_BYTES = 1000, 1 << 20
_PLAIN = (str, numbers.Number, np.generic, re.Pattern, regex.Pattern, os.PathLike, type(None))

# By the call of `map`, so that nothing made ahead outlasts it.
_READERS: WeakKeyDictionary[Any, WeakKeyDictionary[Augmenter, _Reader]] = WeakKeyDictionary()


def changes_made_ahead(augmenter: Augmenter, row: Lazy) -> Changes | None:
    """None if the row has to be rewritten by itself."""
    if not is_ours(augmenter):
        return None
    if (readers := _READERS.get(row.formatter)) is None:
        readers = _READERS[row.formatter] = WeakKeyDictionary()
    if (reader := readers.get(augmenter)) is None:
        reader = readers[augmenter] = _Reader()
    return reader.changes(augmenter, row) if reader.is_on else None


def forget_what_was_made_ahead() -> None:
    """For after a fit, which may be of a part of any augmenter."""
    _READERS.clear()


class _Reader:
    def __init__(self) -> None:
        self.is_on, self._is_vetted = True, False
        self._place, self._allowance = -2, 0
        self._made_for: tuple[int, Layout] | None = None
        self._made: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def changes(self, augmenter: Augmenter, row: Lazy) -> Changes | None:
        layout = augmenter.layout(row)
        names = (*layout.texts, *filter(None, [layout.label]))
        if not (columns := row.unread(names)):
            return None
        if self._made_for != (purpose := (augmenter.epoch, layout)):
            self._made_for, self._made = purpose, {}
            is_annotated = augmenter.tags or augmenter.spans or augmenter.reads or layout.undeclared_lists
            self.is_on = not is_annotated and all(map(_is_flat, columns))
            if not self.is_on:
                return None
        # The dataset may skip rows of its buffers, or end before them, so each row that comes in order
        # allows two to be made. That lets the batches double, and bounds what is made in vain.
        place = columns[0].offset
        self._allowance += 2 * (place == self._place + 1)
        self._place, values = place, tuple(column[0].as_py() for column in columns)
        if values not in self._made and (count := min(self._allowance, _MOST_ROWS)) > 1:
            # No sooner, since a lexicon takes long to vet, and `at()` gives a new augmenter for each row.
            self._is_vetted = self._is_vetted or _is_self_contained(augmenter)
            if self._is_vetted:
                try:
                    self._make(augmenter, layout, dict(zip(names, columns, strict=True)), count)
                except Warning:  # The user has made it an error, and it may not be given again.
                    raise
                except Exception:  # Another row may be at fault. If not, the caller meets the error again.
                    self._made = {}
            self.is_on = values in self._made
        if (made := self._made.get(values)) is None:
            return None
        return {name: [text] for name, text in zip(layout.outputs, made, strict=True)}

    def _make(self, augmenter: Augmenter, layout: Layout, columns: dict[str, Any], count: int) -> None:
        count = min(count, *(_rows_at_hand(column, count) for column in columns.values()))
        self._allowance -= count
        rows = {name: _lengthened(column, count) for name, column in columns.items()}
        source = Source(augmenter, Dictionary(rows, is_batch=True), layout)
        changes = source.changes(source.rewrite(np.full(count, augmenter.copy_number)).texts)
        made = zip(*(changes[name] for name in layout.outputs), strict=True)
        self._made = dict(zip(zip(*rows.values(), strict=True), made, strict=True))


def _is_self_contained(value: Any) -> bool:
    """The rows ahead may be none of the dataset's, so no server, tally or code of the user's may see them."""
    if isinstance(value, Configurable):
        settings = value.settings()
        shows = any(map(settings.get, value.unsaved_settings)) or getattr(value, "keeps_tally", False)
        return is_ours(value) and not shows and _is_self_contained(settings)
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_self_contained, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, _PLAIN) or is_dataset(value)


def _is_flat(column: Any) -> bool:
    import pyarrow as pa

    return column.type in (pa.string(), pa.large_string()) or pa.types.is_primitive(column.type)


def _rows_at_hand(column: Any, most: int) -> int:
    """How many values the buffers hold from this one on. The last few may be padding."""
    import pyarrow as pa

    nulls, values, *texts = column.buffers()
    if texts:
        ends: Any = np.frombuffer(values, np.int32 if column.type == pa.string() else np.int64)
        ends = ends[column.offset :][: most + 1]
        is_sound = (ends[1:] >= ends[:-1]) & (ends[1:] <= min(texts[0].size, int(ends[0]) + _MOST_BYTES))
        count = max(1, int(np.append(is_sound, False).argmin()))
    else:
        count = 8 * values.size // column.type.bit_width - column.offset
    return min(count, 8 * nulls.size - column.offset) if nulls else count


def _lengthened(column: Any, count: int) -> list[Any]:
    import pyarrow as pa

    longer = pa.Array.from_buffers(column.type, count, column.buffers(), offset=column.offset)
    values: list[Any] = longer.to_pylist()
    return values
