"""Which columns were computed from the text, and so would be wrong beside a rewritten one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Kind, Layout, find_layout
from hf_augment.workflows.callback.examples import IDS, Columns, Row, plain, unpadded

REMEDY = (
    "Give AugmentCallback a preprocess= that computes them, and have annotations moved with the augmenter's "
    "tags= or spans=. If they do not depend on the text, list them in its passthrough=."
)


class Staleness:
    """Judges columns by the augmenter's own rules, and by how they match the tokens of a sample of rows."""

    def __init__(
        self, augmenter: Augmenter, layout: Layout, kinds: Mapping[str, Kind], rows: list[Row], config: Any
    ) -> None:
        self._augmenter = augmenter.with_settings(column=layout.texts, output_column=None)
        self._moved = {name: kinds[name] for name in (*layout.texts, *augmenter.tags, *augmenter.spans)}
        self._label = {layout.label: Kind.OTHER} if layout.label else {}
        self._rows = rows if IDS in rows[0] else []
        self._is_seq2seq = getattr(config, "is_encoder_decoder", False)

    def among(self, columns: Columns, kinds: Mapping[str, Kind]) -> list[str]:
        sound = {**self._label, **self._moved}
        stale = []
        # Texts go first, since an annotation may belong to one that is not rewritten.
        for name in sorted(columns, key=lambda name: kinds[name] is not Kind.TEXT):
            if name in self._moved or name in self._augmenter.passthrough:
                continue
            if self._is_refused({**sound, name: kinds[name]}) or self._follows_tokens(columns[name]):
                stale.append(name)
            else:
                sound[name] = kinds[name]
        return stale

    def _is_refused(self, kinds: Mapping[str, Kind]) -> bool:
        try:
            find_layout(self._augmenter, kinds)
        except ValueError:
            return True
        return False

    def _follows_tokens(self, values: list[Any]) -> bool:
        if not self._rows or not all(isinstance(value, list) for value in values):
            return False
        pairs = list(zip(values, self._rows, strict=True))
        # A seq2seq target may be padded to the width of its source, and still owe nothing to it.
        if not self._is_seq2seq and all(len(value) == len(plain(row[IDS])) for value, row in pairs):
            return True
        return 2 * sum(_is_copy(value, unpadded(row, IDS)) for value, row in pairs) > len(pairs)


def _is_copy(value: list[Any], ids: list[int]) -> bool:
    """Either may have been cut short, and then closed with an end token."""
    shared = min(len(value), len(ids)) - 1
    return shared > 1 and value[:shared] == ids[:shared]
