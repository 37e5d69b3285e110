"""Grows a Ray dataset. The rows stay in the cluster, and the driver sees their hashes and labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import ray
from datasets import Dataset

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD, SOURCE, Layout
from hf_augment.core.json_columns import empty_table
from hf_augment.core.rows import ArrowTable
from hf_augment.text.kernel import Ints
from hf_augment.workflows import provenance
from hf_augment.workflows.census import Census
from hf_augment.workflows.copies import ORIGIN
from hf_augment.workflows.digests import unique_name
from hf_augment.workflows.growing import copies_of, labels_in, piece_rows, widened
from hf_augment.workflows.plan import Outcome, Plan, Request, carry_out
from hf_augment.workflows.prepare import prepared, shared_layout

_SAMPLE_ROWS = 1000


def grow_on_ray(
    data: Any, augmenters: list[Augmenter], request: Request, options: Mapping[str, Any]
) -> tuple[Any, Outcome]:
    blocks = _in_order(ray.data.Dataset.copy(data, _deep_copy=True)).to_arrow_refs()
    shapes = ray.get([_run.remote(_shape, block) for block in blocks])
    filled = [(block, *shape) for block, shape in zip(blocks, shapes, strict=True) if shape[0]]
    if not filled:
        raise ValueError("The Ray dataset has no rows.")
    blocks, sizes, schemas = zip(*filled, strict=True)
    # Each block has the types of its own values, so one may have nothing but nulls where others have text.
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    head = _dataset(empty_table(schema))
    layout, starts = shared_layout(head, augmenters), [0, *accumulate(sizes)]
    shared = ray.put(augmenters)
    given = [
        _run.remote(_widen, block, schema, layout, shared, start)
        for block, start in zip(blocks, starts, strict=False)
    ]

    def collected(function: Any, *arguments: Any) -> Dataset:
        return _dataset(pa.concat_tables(_each(function, given, *arguments)))

    earlier = None
    if provenance.has_provenance(head):
        earlier = provenance.sources_and_originals(collected(pa.Table.select, [SOURCE, METHOD]))
    census = Census(starts[-1], _each(_hashes, given, shared, layout), earlier)
    if all(augmenter.is_ready for augmenter in augmenters):
        originals = collected(_sample, -(-starts[-1] // _SAMPLE_ROWS))
    else:
        named = (name for each in augmenters for name in (*each.tags, *each.spans, *each.reads))
        needed = dict.fromkeys(filter(None, [*layout.texts, layout.label, *named]))
        originals = collected(pa.Table.select, list(needed)).select(np.flatnonzero(census.present))
    ready = [prepared(augmenter, originals) for augmenter in augmenters]
    outcome = carry_out(
        _Cluster(given, starts, layout, ready, request.num_proc, options), census, ready, request
    )

    repeated = np.split(outcome.repeats, np.searchsorted(outcome.repeats, starts[1:-1]))
    repeats = [
        _run.remote(pa.Table.take, block, rows - start)
        for block, rows, start in zip(given, repeated, starts, strict=False)
        if len(rows)
    ]
    copies = [_run.remote(pa.Table.drop_columns, block, [ORIGIN]) for block in outcome.copies]
    return _in_order(ray.data.from_arrow_refs([*given, *repeats, *copies])), outcome


class _Cluster:
    def __init__(
        self,
        blocks: list[Any],
        starts: list[int],
        layout: Layout,
        augmenters: list[Augmenter],
        actors: int | None,
        options: Mapping[str, Any],
    ) -> None:
        self._blocks, self._starts, self._augmenters = blocks, starts, augmenters
        resources = ray.cluster_resources()
        wants_gpu = resources.get("GPU", 0) > 0 and not all(each.is_quick for each in augmenters)
        self._options = {"num_gpus": 1 if wants_gpu else 0, "num_cpus": 1, **options}
        kind = "GPU" if self._options["num_gpus"] else "CPU"
        self._actors = actors
        self._room = actors or max(
            1, int(resources.get(kind, 0) / (self._options[f"num_{kind.lower()}s"] or 1))
        )
        self._text_bytes = sum(_each(_text_bytes, blocks, layout))

    def labels(self) -> Iterator[list[Any]]:
        return _each(labels_in, self._blocks, ray.put(self._augmenters[0]))

    def origins(self, copies: list[Any]) -> Iterator[Ints]:
        return _each(_origins, copies)

    def make(self, plan: Plan) -> list[Any]:
        size = piece_rows(plan, self._text_bytes, self._augmenters, self._room)
        pieces = [
            {"block": number, "at": start - first, "start": start, "size": size}
            for number, (first, last) in enumerate(zip(self._starts, self._starts[1:], strict=False))
            for start in range(first, last, size)
            if plan.quotas[start : min(last, start + size)].any()
        ]
        if not pieces:
            return []
        # A pool that may stay small starts even where some of the cluster is taken.
        most = min(self._room, len(pieces))
        pool = ray.data.ActorPoolStrategy(min_size=most if self._actors else 1, max_size=most)
        made = _in_order(ray.data.from_items(pieces, override_num_blocks=len(pieces))).map_batches(
            _Actor,
            fn_constructor_args=(self._blocks, [ray.put((self._augmenters, plan))]),
            batch_format="pyarrow",
            batch_size=1,
            **{"compute": pool, **self._options},
        )
        blocks = made.to_arrow_refs()
        return [block for block, (size, _) in zip(blocks, _each(_shape, blocks), strict=True) if size]


class _Actor:
    """Its models are loaded on first use, and stay for as long as it lives."""

    def __init__(self, blocks: list[Any], job: list[Any]) -> None:
        self._blocks = blocks
        self._augmenters, self._plan = ray.get(job[0])

    def __call__(self, pieces: pa.Table) -> Iterator[pa.Table]:
        for piece in pieces.to_pylist():
            rows = ray.get(self._blocks[piece["block"]]).slice(piece["at"], piece["size"])
            yield from copies_of(rows, piece["start"], self._augmenters, self._plan)


@ray.remote
def _run(function: Any, *arguments: Any) -> Any:
    return function(*arguments)


def _each(function: Any, blocks: Sequence[Any], *arguments: Any) -> Iterator[Any]:
    """Runs on all the blocks at once, and gives the answers in order."""
    return map(ray.get, [_run.remote(function, block, *arguments) for block in blocks])


def _in_order(data: Any) -> Any:
    data.context.execution_options.preserve_order = True
    return data


def _dataset(table: pa.Table) -> Dataset:
    """Without the columns that ``datasets`` has no type for, such as tensors."""
    known = [name for name, feature in ArrowTable(table).features.items() if feature is not None]
    return Dataset(table.select(known), fingerprint=unique_name())


def _shape(block: pa.Table) -> tuple[int, pa.Schema | None]:
    return (len(block), block.schema) if len(block) else (0, None)


def _widen(
    block: pa.Table, schema: pa.Schema, layout: Layout, augmenters: list[Augmenter], start: int
) -> pa.Table:
    table = pa.concat_tables([empty_table(schema), block], promote_options="permissive")
    wide = widened(_dataset(table), layout, augmenters, start).data.table
    columns = {name: each[name] for each in (table, wide) for name in each.column_names}
    return pa.table(columns, metadata=wide.schema.metadata)


def _hashes(block: pa.Table, augmenters: list[Augmenter], layout: Layout) -> Ints:
    return provenance.hashes(_dataset(block), augmenters[0], layout.outputs)


def _sample(block: pa.Table, step: int) -> pa.Table:
    return block.take(np.arange(0, len(block), step))


def _text_bytes(block: pa.Table, layout: Layout) -> int:
    return int(block.select(layout.texts).nbytes)


def _origins(block: pa.Table) -> Ints:
    origins: Ints = block[ORIGIN].to_numpy()
    return origins
