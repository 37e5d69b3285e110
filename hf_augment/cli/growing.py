"""Augments a table. Whatever no augmenter changed is copied from the file's own cells."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset

from hf_augment.cli.table import Column, Table
from hf_augment.cli.typed_view import ROW, seen_names, typed_view
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD, SOURCE
from hf_augment.text.kernel import Ints, Mask
from hf_augment.workflows.augment import augment
from hf_augment.workflows.recipe import read_recipes
from hf_augment.workflows.summary import Summary, summarise

EXAMPLES = 3
FORMULA_SIGNS = "=+-@＝＋－＠"


class Grown(NamedTuple):
    table: Table
    summary: Summary
    formulas: int  # new rows left out because a spreadsheet would run them


def grow(table: Table, augmenters: Sequence[Augmenter], *, for_spreadsheet: bool, **request: Any) -> Grown:
    names = seen_names(table, augmenters)
    view = typed_view(table, names, augmenters)
    result = augment(view, augmenters, **request)
    recipe, before, after = read_recipes(result)[-1], _arrow(view), _arrow(result)
    if for_spreadsheet:
        after = after.filter(~_new_formulas(before, after, recipe))

    rows = after[ROW].to_numpy()
    rewritten = {*recipe["output_columns"], *(name for a in augmenters for name in (*a.tags, *a.spans))}
    columns = {
        name: _merged(column, before[names[name]], after[names[name]], rows)
        if names[name] in rewritten and names[name] in before.column_names
        else _taken(column, rows)
        for name, column in table.columns.items()
    }
    added = [name for name in after.column_names if name not in before.column_names]
    columns |= {name: after[name] for name in (*added, SOURCE, METHOD)}
    # Any fingerprint will do, and without one the whole table is hashed.
    summary = summarise(Dataset(after, result.info, fingerprint="unused"), EXAMPLES)
    return Grown(replace(table, columns=columns), summary, len(result) - len(after))


def _arrow(dataset: Dataset) -> pa.Table:
    return dataset.with_format("arrow")[:]


def _taken(column: Column, rows: Ints) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    if pa.types.is_string_view(column.type):  # Arrow has no `take` for this type.
        return column.cast(pa.large_string()).take(rows).cast(column.type)
    return column.take(rows)


def _merged(cells: Column, before: pa.ChunkedArray, after: pa.ChunkedArray, rows: Ints) -> Column:
    if not isinstance(cells, list):
        # A dictionary's indices may be too narrow for the new texts.
        return after if pa.types.is_dictionary(cells.type) else after.cast(cells.type)
    seen = before.to_pylist()
    pairs = zip(rows.tolist(), after.to_pylist(), strict=True)
    return [cells[row] if value == seen[row] else value for row, value in pairs]


def _new_formulas(before: pa.Table, after: pa.Table, recipe: dict[str, Any]) -> Mask:
    """The new rows whose text begins with a sign that starts a formula, where its source's did not."""

    def first_signs(texts: pa.ChunkedArray) -> pa.ChunkedArray:
        texts = pc.utf8_ltrim_whitespace(texts.cast(pa.large_string()).fill_null(""))
        return pc.utf8_slice_codeunits(texts, 0, 1)

    found = np.zeros(len(after), bool)
    for text, output in zip(recipe["columns"], recipe["output_columns"], strict=True):
        if not pa.types.is_nested(after[output].type):
            old, new = first_signs(before[text]).take(after[ROW]), first_signs(after[output])
            found |= np.asarray(pc.and_(pc.is_in(new, pa.array(FORMULA_SIGNS)), pc.not_equal(old, new)))
    found[: len(before)] = False
    return found
