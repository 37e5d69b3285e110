"""Augments a table. Whatever no augmenter changed is copied from the input's own cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_augment.cli.tables import cells
from hf_augment.cli.tables.table import CHUNK_ROWS, RowPicker, Table, chunks_of
from hf_augment.cli.typed_view import ROW, seen_names, typed_view
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD, SOURCE
from hf_augment.core.json_columns import values_in
from hf_augment.text.kernel import Mask
from hf_augment.workflows.augment import augment
from hf_augment.workflows.prepare import shared_layout
from hf_augment.workflows.summary import summarise

EXAMPLES = 3
FORMULA_SIGNS = "=+-@＝＋－＠"


class Growth:
    def __init__(self, table: Table, augmenters: Sequence[Augmenter]) -> None:
        self._augmenters = list(augmenters)
        self._names = seen_names(table, augmenters)
        self._view = typed_view(table, self._names, augmenters)
        self._layout = shared_layout(self._view, self._augmenters)
        spelled = {seen: name for name, seen in self._names.items()}
        self.table = replace(table, texts=tuple(spelled.get(name, name) for name in self._layout.outputs))
        self.formulas = 0  # new rows left out because a spreadsheet would run them

    def run(self, **request: Any) -> None:
        self._result = augment(self._view, self._augmenters, **request)
        self.summary = summarise(self._result, EXAMPLES)
        self.table = replace(self.table, description=self._result.info.description)

    def chunks(self, *, for_spreadsheet: bool) -> Iterator[pa.Table]:
        """The originals and the new rows, with the input's columns and then the added ones."""
        seen = self._view.column_names
        moved = [name for each in self._augmenters for name in (*each.tags, *each.spans)]
        rewritten = {*self._layout.outputs, *moved} & set(seen)
        added = [name for name in self._result.column_names if name not in seen]
        originals = RowPicker(pa.table(self.table.columns))
        viewed = RowPicker(self._view.data.table.select(list({*self._layout.texts, *rewritten})))
        done = 0
        batches = self._result.with_format("arrow").iter(CHUNK_ROWS)
        for after in chain.from_iterable(map(chunks_of, batches)):
            rows = after[ROW].to_numpy()
            before, source = viewed.take(rows), originals.take(rows)
            columns = {
                name: _merged(source[name], before[known], after[known])
                if known in rewritten
                else source[name]
                for name, known in self._names.items()
            }
            chunk = pa.table(columns | {name: after[name] for name in (*added, SOURCE, METHOD)})
            is_new = np.arange(done, done := done + len(chunk)) >= len(self.table)
            if for_spreadsheet and (is_formula := is_new & self._new_formulas(before, after)).any():
                self.formulas += int(is_formula.sum())
                chunk = pa.table(list(map(cells.plain, chunk.columns)), chunk.column_names).filter(
                    ~is_formula
                )
            if len(chunk):
                yield chunk

    def _new_formulas(self, before: pa.Table, after: pa.Table) -> Mask:
        """The rows whose text was made to begin with a sign that starts a formula."""

        def first_signs(texts: pa.ChunkedArray) -> pa.ChunkedArray:
            texts = pc.utf8_ltrim_whitespace(texts.cast(pa.large_string()).fill_null(""))
            return pc.utf8_slice_codeunits(texts, 0, 1)

        found = np.zeros(len(after), bool)
        for text, output in zip(self._layout.texts, self._layout.outputs, strict=True):
            if not pa.types.is_nested(after[output].type):
                old, new = first_signs(before[text]), first_signs(after[output])
                found |= np.asarray(pc.and_(pc.is_in(new, pa.array(FORMULA_SIGNS)), pc.not_equal(old, new)))
        return found


def _merged(original: pa.ChunkedArray, before: pa.ChunkedArray, after: pa.ChunkedArray) -> Any:
    """The original cell where the augmenters left what they saw, and else what they wrote."""
    if not cells.is_mixed(original) and not cells.is_text(original):
        # A dictionary's indices may be too narrow for the new texts, and an empty column has no type.
        is_too_narrow = pa.types.is_dictionary(original.type) or pa.types.is_null(original.type)
        return after if is_too_narrow else after.cast(original.type)
    if cells.is_text(after):
        is_same = pc.coalesce(pc.equal(before.cast(after.type), after), after.is_null())
        new = cells.mixed(after.to_pylist()) if cells.is_mixed(original) else after
    else:
        values = values_in(after)
        is_same = pa.array([old == value for old, value in zip(values_in(before), values, strict=True)])
        new = cells.mixed(values) if cells.is_mixed(original) else cells.texts_of(after)
    kept = cells.plain(original)
    return pc.if_else(is_same, kept, new.cast(kept.type)).cast(original.type)
