"""The trainer's data loader: what it reads, what it gives the model, and how to put another in its place."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc
import torch
from datasets import Dataset

from hf_augment.workflows.callback.examples import IDS, Row, fetch, plain, rows_of
from hf_augment.workflows.provenance import tables

SAMPLE_ROWS = 200
_WIDEST_ROWS = 8
_LOADER_SETTINGS = (
    "collate_fn",
    "generator",
    "in_order",
    "multiprocessing_context",
    "num_workers",
    "persistent_workers",
    "pin_memory",
    "prefetch_factor",
    "timeout",
    "worker_init_fn",
)


class Transform:
    """A dataset's ``with_transform`` function, held back until the rows have been rewritten."""

    def __init__(self, dataset: Dataset) -> None:
        self._function = dataset.format["format_kwargs"]["transform"]
        self._columns = dataset.format["columns"]
        self._keeps_others = dataset.format["output_all_columns"]

    def __call__(self, rows: list[Row]) -> list[Row]:
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        shown = {name: columns.pop(name) for name in self._columns}
        return rows_of({**self._function(shown), **(columns if self._keeps_others else {})})


class Feed:
    """Reads the loader that accelerate has prepared. ``given`` is the callback's ``dataset=``."""

    def __init__(self, loader: Any, given: Any) -> None:
        if getattr(getattr(loader, "base_dataloader", None), "batch_sampler", None) is None:
            raise ValueError(
                "AugmentCallback needs a training DataLoader that makes batches, and has been through "
                "accelerator.prepare, as Trainer's own has. Use augment(dataset, augmenter) instead."
            )
        self._loader, self.original = loader, loader.base_dataloader
        self.dataset = self.original.dataset
        self.is_stream = isinstance(self.dataset, torch.utils.data.IterableDataset)
        self.transform: Transform | None = None
        if _has_transform(self.dataset):
            transformed = _with_its_columns(self.dataset, given)
            self.dataset, self.transform = transformed.with_format(None), Transform(transformed)

    def sample(self) -> list[int]:
        """Rows from all over the dataset, with the widest, which show where it was truncated."""
        size = len(self.dataset)
        indices = np.linspace(0, size - 1, min(size, SAMPLE_ROWS), dtype=np.int64)
        if size and isinstance(self.dataset, Dataset) and IDS in self.dataset.column_names:
            widths = np.concatenate([pc.list_value_length(table[IDS]) for table in tables(self.dataset)])
            indices = np.union1d(indices, np.argsort(widths)[-_WIDEST_ROWS:])
        return list(indices.tolist())

    def received(self, row: Row) -> list[str]:
        """The columns that reach the collator. Unless it has a ``Dataset``, Trainer drops the others late."""
        wanted = getattr(self.original.collate_fn, "signature_columns", row)
        return [name for name in row if name in wanted]

    def tokenizer(self, processing_class: Any) -> Any:
        collator = getattr(self.original.collate_fn, "data_collator", self.original.collate_fn)
        candidates = (
            getattr(processing_class, "tokenizer", processing_class),
            getattr(collator, "tokenizer", None),
        )
        return next((candidate for candidate in candidates if hasattr(candidate, "model_max_length")), None)

    def deliver(self, rows: list[Row]) -> Any:
        """What the model gets for these rows, in a form that can be compared."""
        rows = [dict(row) for row in rows]
        batch = self.original.collate_fn(self.transform(rows) if self.transform else rows)
        values = batch.values() if isinstance(batch, Mapping) else batch
        return [plain(value) for value in values]

    def pads(self, row: Row) -> bool:
        """Whether the collator takes rows of different lengths."""
        width = len(row[IDS])
        shorter = {
            name: value[:-1] if isinstance(plain(value), list) and len(value) == width else value
            for name, value in row.items()
        }
        try:
            self.deliver([row, shorter])
        except (ValueError, RuntimeError):
            return False
        return True

    def replace(self, dataset: Any, batch_sampler: Any = None) -> None:
        """Trainer keeps its loader to itself, but that loader only wraps ``base_dataloader``."""
        old = self.original
        batching = {"batch_size": old.batch_size, "drop_last": old.drop_last}
        self._loader.base_dataloader = type(old)(
            dataset,
            **(batching if batch_sampler is None else {"batch_sampler": batch_sampler}),
            **{name: getattr(old, name) for name in _LOADER_SETTINGS},
        )

    def restore(self) -> None:
        self._loader.base_dataloader = self.original


def _has_transform(dataset: Any) -> bool:
    return isinstance(dataset, Dataset) and dataset.format["type"] == "custom"


def _with_its_columns(dataset: Dataset, given: Any) -> Dataset:
    """Trainer removes the columns that the model does not take, even those that a transform reads."""
    try:
        fetch(dataset, [0])
    except KeyError as missing:
        if _has_transform(given) and len(given) == len(dataset):
            return given
        raise ValueError(
            f"The training set's transform reads the column {missing}, which Trainer has removed. Write "
            "AugmentCallback(augmenter, dataset=train_dataset), or set remove_unused_columns=False."
        ) from missing
    return dataset
