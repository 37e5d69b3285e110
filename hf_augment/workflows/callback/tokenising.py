"""The tokenizer call that gives the loader's rows, worked out from a sample of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from hf_augment.workflows.callback.examples import IDS, MASK, Columns, Row, plain, take

_OPTIONAL_OUTPUTS = {
    MASK: "return_attention_mask",
    "token_type_ids": "return_token_type_ids",
    "special_tokens_mask": "return_special_tokens_mask",
    "offset_mapping": "return_offsets_mapping",
}
_WIDEST_ROWS = 8


@dataclass(frozen=True)
class Tokenising:
    """``width`` is that of the widest row seen. If that row was not cut, others may grow up to ``room``."""

    tokenizer: Any
    columns: tuple[str, ...]
    options: dict[str, Any]
    truncation: str
    room: int
    width: int = 0
    is_cut: bool = False
    is_fixed: bool = False

    def __call__(self, raw: Columns) -> Any:
        return self._tokenise(
            raw,
            truncation=self.truncation,
            max_length=self.width if self.is_cut else max(self.width, self.room),
            padding="max_length" if self.is_fixed else False,
        )

    def measured(self, raw: Columns, rows: Sequence[Row]) -> Tokenising:
        """With what these rows show of the limit. The head of a stream may have shown none."""
        widths = [len(row[IDS]) for row in rows]
        width = max(widths)
        if width < self.width or (width == self.width and self.is_cut):
            return self
        widest = [place for place, other in enumerate(widths) if other == width]
        widest.sort(key=lambda place: -sum(len(raw[name][place] or "") for name in self.columns))
        whole = max(map(len, self._tokenise(take(raw, widest[:_WIDEST_ROWS]), verbose=False)[IDS]))
        return replace(self, width=width, is_cut=self.is_fixed or whole != width)

    def _tokenise(self, raw: Columns, **limits: Any) -> Any:
        sides = [[text or "" for text in raw[name]] for name in self.columns]
        return self.tokenizer(*sides, **self.options, **limits)


def usual_calls(
    tokenizer: Any, texts: Sequence[str], other_texts: Sequence[str], wanted: Sequence[str], room: int
) -> Iterator[Tokenising]:
    """The ways in which these columns are commonly tokenised, the likeliest first."""
    if len(texts) > 2:
        return
    pairs = [(texts[0], other) for other in other_texts] if len(texts) == 1 else []
    orders = [
        order for columns in (tuple(texts), *pairs) for order in dict.fromkeys([columns, columns[::-1]])
    ]
    outputs = {keyword: name in wanted for name, keyword in _OPTIONAL_OUTPUTS.items()}
    for is_marked, columns in product((True, False), orders):
        options = {**outputs, "add_special_tokens": is_marked, "return_attention_mask": True}
        truncations = (
            ("longest_first", "only_second", "only_first") if len(columns) == 2 else ("longest_first",)
        )
        for truncation in truncations:
            yield Tokenising(tokenizer, columns, options, truncation, room)


def shaped(call: Tokenising, raw: Columns, rows: Sequence[Row], must_match: bool) -> Tokenising:
    """The call with the rows' truncation and padding. ``must_match``: no row may be of another width."""
    can_fix = len({len(row[IDS]) for row in rows}) == 1 and call.tokenizer.pad_token is not None
    call = call.measured(raw, rows)
    return replace(call, is_cut=True, is_fixed=True) if can_fix and (call.is_cut or must_match) else call


def is_padded(rows: Sequence[Row]) -> bool:
    return any(0 in plain(row.get(MASK, ())) for row in rows)


def model_room(tokenizer: Any, config: Any) -> int:
    """The most tokens that the model is sure to take. RoBERTa's first two positions are not usable."""
    positions = getattr(config, "max_position_embeddings", None) or 2**31
    return int(min(tokenizer.model_max_length, positions - 2))
