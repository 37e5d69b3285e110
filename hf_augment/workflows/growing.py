"""Grows a ``Dataset`` on this machine."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
from datasets import Dataset, concatenate_datasets
from datasets.table import InMemoryTable, MemoryMappedTable, concat_tables

from hf_augment.core.arrow_columns import rows_within
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout, kind_of_feature, other_sides
from hf_augment.core.json_columns import empty_table
from hf_augment.core.rows import ArrowTable
from hf_augment.text.kernel import Ints
from hf_augment.workflows import pieces, provenance
from hf_augment.workflows.census import Census
from hf_augment.workflows.copies import ORIGIN, CopyMaker
from hf_augment.workflows.digests import digest, fingerprint, table_digest
from hf_augment.workflows.plan import Outcome, Plan, Request, carry_out
from hf_augment.workflows.prepare import language_of, prepared, shared_layout
from hf_augment.workflows.reading import hashes_of, rows_of
from hf_augment.workflows.recipe import describe, read_recipes, with_recipe
from hf_augment.workflows.vector_copies import VectorCopyMaker, embedded, only_vector_augmenter

# Of text. A piece is under a second's edits, or a minute or so of translation on a CPU.
_QUICK_PIECE_BYTES, _SLOW_PIECE_BYTES = 1 << 23, 1 << 16
_LEAST_SLOW_PIECES, _LEAST_SLOW_ROWS, _MOST_PIECES = 8, 64, 4000
_BATCH_ROWS, _BATCH_BYTES, _COPY_BYTES = 4096, 1 << 20, 1 << 25
_PLAIN = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


def grow(
    data: Dataset, augmenters: list[Augmenter], request: Request, held_out: Mapping[str, Dataset]
) -> tuple[Dataset, Outcome]:
    """The texts of ``held_out`` stay out of the new rows, and out of any pool that is fitted here."""
    layout = shared_layout(data, augmenters)
    given = widened(data, layout, augmenters)
    earlier = provenance.sources_and_originals(given) if provenance.has_provenance(data) else None
    barred = (hashes for split in held_out.values() for hashes in hashes_of(split, layout.texts))
    hashes = provenance.hashes_by_batch(given, augmenters[0], layout.outputs)
    kinds = {name: kind_of_feature(feature) for name, feature in data.features.items()}
    census = Census(len(given), hashes, earlier, barred, is_one_side=bool(other_sides(layout.texts, kinds)))
    originals = given if census.sources == len(given) else given.select(np.flatnonzero(census.present))
    to_exclude = held_out.values() if any(each.needs_fit for each in augmenters) else ()
    excluded = {text for split in to_exclude for row in rows_of(split, layout.texts) for text in row}
    ready = [prepared(augmenter, originals, excluded) if len(data) else augmenter for augmenter in augmenters]
    with ExitStack() as runs:
        outcome = carry_out(_Local(given, layout, ready, request.num_proc, runs), census, ready, request)
    repeats = [given.select(outcome.repeats)] if len(outcome.repeats) else []
    grown = like(
        data, concatenate_datasets([given, *repeats, outcome.copies.remove_columns(ORIGIN)], split=data.split)
    )
    recipe = {
        "n": float(request.n) if request.n % 1 else int(request.n),
        "balance": request.balance,
        "original_share": outcome.original_share,
        "columns": list(layout.texts),
        "output_columns": list(layout.outputs),
        "label_column": layout.label,
        "gives_vectors": augmenters[0].gives == "vectors",
        "language": language_of(augmenters[0], originals),
        "lost_provenance": earlier is None and bool(read_recipes(data)),
        "rows": len(grown),
        "held_out": list(held_out),
        "dropped": outcome.dropped,
        "augmenters": [
            {
                **describe(each),
                "rows": rows,
                "fitted_on_these_rows": census.has_any(each.rows_seen()),
                "came_fitted": (passed.needs_fit and passed.is_ready) or len(passed.rows_seen()) > 0,
            }
            for each, passed, rows in zip(ready, augmenters, outcome.made_by.tolist(), strict=True)
        ],
    }
    grown.info.description = with_recipe(data.info.description, recipe)
    return grown, outcome


def widened(split: Dataset, layout: Layout, augmenters: Sequence[Augmenter], start: int = 0) -> Dataset:
    """With the provenance columns, and with the source text or its embedding in each output column."""
    split = split if _is_plain(split) else split.with_format(None)
    if encoder := only_vector_augmenter(augmenters):
        split = embedded(split, encoder)
    outputs = zip(layout.texts, layout.outputs, strict=True)
    filled = [field.name for field in split.data.schema if field.type != pa.null()]
    added = {output: provenance.column(split, text) for text, output in outputs if output not in filled}
    added = {
        name: texts.cast(pa.string()) if texts.type == pa.null() else texts for name, texts in added.items()
    }
    return provenance.with_provenance(provenance.with_columns(split, added), start)


def like(data: Dataset, result: Dataset) -> Dataset:
    """In the format of the data that it was made from."""
    if _is_plain(data):
        return result
    return result.with_format(
        data.format["type"],
        None if _shows_all(data) else data.format["columns"],
        data.format["output_all_columns"],
        **data.format["format_kwargs"],
    )


def _is_plain(data: Dataset) -> bool:
    return data.format["type"] is None and _shows_all(data)


def _shows_all(data: Dataset) -> bool:
    # `remove_columns` and its like leave the format's list in any order.
    return set(data.format["columns"]) == set(data.column_names)


def piece_rows(plan: Plan, text_bytes: int, augmenters: Sequence[Augmenter], workers: int) -> int:
    """Few enough that little is lost with one, and that each worker has some."""
    rows = len(plan.quotas)
    if all(augmenter.is_quick for augmenter in augmenters):
        size = _QUICK_PIECE_BYTES * rows * rows // max(1, text_bytes * max(rows, int(plan.quotas.sum())))
    else:
        size = min(_SLOW_PIECE_BYTES * rows // max(1, text_bytes), -(-rows // _LEAST_SLOW_PIECES))
        size = max(size, _LEAST_SLOW_ROWS)
    size = min(size, -(-rows // (4 * workers))) if workers > 1 else size
    return max(1, size, rows // _MOST_PIECES)


def copies_of(table: pa.Table, start: int, augmenters: Sequence[Augmenter], plan: Plan) -> Iterator[pa.Table]:
    """A batch at a time. ``start`` is the first row's place in the plan."""
    encoder = only_vector_augmenter(augmenters)
    maker = VectorCopyMaker(encoder, plan) if encoder else CopyMaker(augmenters, plan)
    most = int(plan.quotas[start : start + len(table)].max(initial=0))
    size = min(_BATCH_ROWS, rows_within(table, min(_BATCH_BYTES, _COPY_BYTES // (most + 1))))
    # Arrow cannot take rows from views, so those are plain columns in between.
    plain = pa.schema([each.with_type(_PLAIN.get(str(each.type), each.type)) for each in table.schema])
    for at in range(0, len(table) if most else 0, size):
        part = table.slice(at, size).combine_chunks()
        if plain == table.schema:
            yield maker(part, start + at)
        else:
            copies = maker(part.cast(plain.with_metadata(table.schema.metadata or {})), start + at)
            yield copies.cast(table.schema.append(copies.field(ORIGIN)))


def labels_in(table: pa.Table, augmenter: Augmenter) -> list[Any]:
    return augmenter.read(ArrowTable(table)).labels()


class _Make:
    """What a worker is sent. A dataset on disk travels as the names of its files."""

    def __init__(self, rows: Dataset, augmenters: Sequence[Augmenter], plan: Plan) -> None:
        self._rows, self._augmenters, self._plan = rows.with_format("arrow"), augmenters, plan

    def __call__(self, start: int, stop: int) -> Iterator[pa.Table]:
        return copies_of(self._rows[start:stop], start, self._augmenters, self._plan)


class _Local:
    def __init__(
        self,
        rows: Dataset,
        layout: Layout,
        augmenters: list[Augmenter],
        num_proc: int | None,
        runs: ExitStack,
    ) -> None:
        self._rows, self._layout, self._augmenters = rows, layout, augmenters
        self._workers, self._runs = num_proc or 1, runs
        self._table = rows.data.table
        self._schema = self._table.schema.append(pa.field(ORIGIN, pa.int64()))

    def labels(self) -> Iterator[list[Any]]:
        return (labels_in(table, self._augmenters[0]) for table in provenance.tables(self._rows))

    def origins(self, copies: Dataset) -> Iterator[Ints]:
        return (chunk.to_numpy() for chunk in copies.data.column(ORIGIN).chunks)

    def make(self, plan: Plan) -> Dataset:
        make, rows = _Make(self._rows, self._augmenters, plan), len(self._rows)
        sharers = self._workers * int(os.environ.get("WORLD_SIZE", 1))
        text_bytes = self._table.select(self._layout.texts).nbytes
        size = piece_rows(plan, text_bytes, self._augmenters, sharers)
        is_quick = all(augmenter.is_quick for augmenter in self._augmenters)
        if not plan.quotas.any() or (size >= rows and is_quick):
            table = pa.concat_tables([empty_table(self._schema), *make(0, rows)])
            return Dataset(table, fingerprint=table_digest(table))

        parts = [fingerprint(augmenter) for augmenter in self._augmenters]
        is_repeatable = all(parts) and datasets.is_caching_enabled()
        inputs = self._table, pa.table({"known": plan.known})
        name = digest(*map(table_digest, inputs), parts) if is_repeatable else None
        # As with `map`, rows that came from disk stay cached there, and rows in memory leave nothing.
        keep = is_repeatable and bool(self._rows.cache_files)
        folder = self._runs.enter_context(pieces.run_folder(name, keep=keep))
        listed = []
        for start in range(0, rows, size):
            part = slice(start, min(rows, start + size))
            asked = pa.table({"asked": np.concatenate([plan.quotas[part], plan.first_turns[part]])})
            listed.append(pieces.Piece(start, part.stop, folder / f"{start}-{table_digest(asked)}"))
        title = f"Augmenting with {', '.join(augmenter.name for augmenter in self._augmenters)}"
        pieces.complete(pieces.Job(listed, make, self._schema), self._workers, title, is_quick=is_quick)
        tables = [MemoryMappedTable.from_file(str(piece.file)) for piece in listed]
        # A map outlives its file's name, but a worker could not open that name again.
        table = concat_tables(tables) if keep else InMemoryTable(pa.concat_tables(t.table for t in tables))
        return Dataset(table, fingerprint=table_digest(table.table))
