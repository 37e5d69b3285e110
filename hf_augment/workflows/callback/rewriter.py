"""Rewrites a block of training rows for an epoch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout
from hf_augment.core.rows import Dictionary
from hf_augment.core.source import Source
from hf_augment.text.kernel import Ints
from hf_augment.workflows.callback.encoder import Encoder, RowCountError
from hf_augment.workflows.callback.examples import Columns, Row, take


@dataclass(frozen=True)
class Rewriter:
    augmenter: Augmenter
    layout: Layout
    features: Mapping[str, Any]
    encoder: Encoder
    is_text_apart: bool  # whether the trainer's own rows do not show the texts

    def __call__(self, rows: list[Row], raw: Columns, positions: Ints, epoch: int) -> dict[int, Row]:
        """The new row for each place at which the model would see a change."""
        raw = with_outputs(raw, self.layout)
        batch = Dictionary(raw, is_batch=True)
        batch.features = self.features
        source = Source(self.augmenter.at(epoch=epoch), batch, self.layout)
        # With its position as its copy number, a row that repeats another gets a rewrite of its own.
        texts = source.rewrite(positions + self.augmenter.copy_number).texts
        places = np.flatnonzero(source.hash(texts) != source.hashes).tolist()
        if not places:
            return {}
        encoder = self.encoder.measured(raw, rows)
        if self.is_text_apart:
            # Only a sample was checked before training. A text that is not its row's would get a wrong label.
            old = _encoded(encoder, raw, places)
            places = [place for place, made in old.items() if encoder.has_text_of(rows[place], made)]
        return {
            place: encoder.updated(rows[place], new)
            for place, new in _encoded(encoder, {**raw, **source.changes(texts)}, places).items()
            if encoder.difference(rows[place], new)
        }

    def reproduces(self, rows: list[Row], raw: Columns) -> bool:
        raw = with_outputs(raw, self.layout)
        return not self.encoder.measured(raw, rows).mismatch(raw, rows)


def _encoded(encoder: Encoder, raw: Columns, places: list[int]) -> dict[int, Row]:
    """Leaves out a row that has grown into a second window, since an epoch cannot gain rows."""
    if not places:
        return {}
    try:
        return dict(zip(places, encoder(take(raw, places)), strict=True))
    except RowCountError:
        half = len(places) // 2
        return _encoded(encoder, raw, places[:half]) | _encoded(encoder, raw, places[half:]) if half else {}


def with_outputs(raw: Columns, layout: Layout) -> Columns:
    """Until a row is rewritten, its ``output_column`` holds the source text."""
    return {**raw, **{output: raw[text] for text, output in zip(layout.texts, layout.outputs, strict=True)}}
