"""Edits of things that a text may mention more than once, and that must then change the same way."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.batch import Batch
from hf_augment.core.code import is_ours
from hf_augment.core.keys import item_keys, pick
from hf_augment.edits.base import Edit, share_of_targets
from hf_augment.text.kernel import Mask
from hf_augment.text.splice import Edits
from hf_augment.text.texts import Texts


class Mention(NamedTuple):
    """A span of characters. Those of one row with the same ``thing`` change together, or not at all."""

    row: int
    start: int
    end: int
    thing: Any


class MentionEdit(Edit):
    """Changes the share ``strength`` of the things that a text mentions, and at least one."""

    def __init__(self, strength: float = 1.0, **common: Any) -> None:
        super().__init__(**common)
        self.strength = check.fraction("strength", strength)

    @abstractmethod
    def mentions(self, batch: Batch) -> Iterable[Mention]:
        """Row by row."""

    @abstractmethod
    def replacement(self, thing: Any, key: int, taken: list[str]) -> str:
        """``key`` is random and not negative. ``taken`` holds the row's text and its replacements so far."""

    def rewrite(self, batch: Batch) -> Edits:
        return batch.edits((*mention[:3], new) for mention, new in self.replacements(batch, batch.texts))

    def may_rewrite(self, batch: Batch) -> Mask:
        # A user's own `rewrite` may change more than the mentions.
        if not is_ours(type(self).rewrite):
            return super().may_rewrite(batch)
        return np.isin(np.arange(len(batch)), [mention.row for mention in self.mentions(batch)])

    def replacements(self, batch: Batch, guarded: Texts) -> list[tuple[Mention, str]]:
        """The chosen mentions, out of those that nothing in ``guarded`` protects, and their new texts."""
        mentions = list(self.mentions(batch))
        spans = Edits.of(guarded, ((*mention[:3], "") for mention in mentions))
        is_forbidden = self.protection.forbidden(guarded, spans, self.may_change).tolist()
        barred = {
            (mention.row, mention.thing) for mention, bar in zip(mentions, is_forbidden, strict=True) if bar
        }
        things = [thing for thing in dict.fromkeys((m.row, m.thing) for m in mentions) if thing not in barred]

        rows = np.array([row for row, _ in things], np.int64)
        bounds = np.searchsorted(rows, np.arange(len(batch) + 1))
        counts = share_of_targets(np.diff(bounds), self.strength)
        picked = pick(np.ones(len(things), np.bool_), bounds, counts, batch.keys)
        taken: dict[int, list[str]] = {}
        new: dict[Hashable, str] = {}
        for at, key in zip(picked.tolist(), item_keys(rows[picked], batch.keys).tolist(), strict=True):
            row, thing = things[at]
            new[row, thing] = self.replacement(thing, abs(key), taken.setdefault(row, [batch.texts[row]]))
            taken[row].append(new[row, thing])
        return [
            (mention, new[mention.row, mention.thing])
            for mention in mentions
            if (mention.row, mention.thing) in new
        ]
