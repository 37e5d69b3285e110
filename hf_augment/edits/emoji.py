"""Adding and removing emoji that carry no sentiment."""

from __future__ import annotations

import functools
import json
from typing import Any

import numpy as np

from hf_augment.core.keys import below
from hf_augment.edits.base import WordEdit, share_of_targets
from hf_augment.text.characters import DATA
from hf_augment.text.flags import EMOJI, NEGATED
from hf_augment.text.kernel import Bytes, Ints, Mask, kernel
from hf_augment.text.splice import Edits
from hf_augment.text.table import Candidate, Table
from hf_augment.text.texts import Texts
from hf_augment.text.words import Words

_AS_EMOJI = "\ufe0f"


@functools.cache
def _neutral() -> Texts:
    return Texts.of(json.loads((DATA / "emoji.json").read_text(encoding="utf-8"))["neutral"])


@functools.cache
def _neutral_table() -> Table:
    plain = [emoji.replace(_AS_EMOJI, "") for emoji in _neutral()]
    forms = {*_neutral(), *plain, *(emoji + _AS_EMOJI for emoji in plain)}
    return Table.build({form: [Candidate("")] for form in forms})


class AddNeutralEmoji(WordEdit):
    """Appends emoji that carry no sentiment. They can still suggest a topic.

    Args:
        strength: The number of emoji, as a share of a text's words.

    >>> AddNeutralEmoji()("Good.").startswith("Good. ")
    True
    """

    def __init__(self, strength: float = 0.01, **common: Any) -> None:
        super().__init__(strength, **common)

    def targets(self, words: Words) -> Mask:
        return np.ones(len(words), np.bool_)

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        rows = words.rows[picked]
        ends = _before_final_space(rows, words.data, words.offsets)
        return Edits(rows, ends, ends, _neutral().take(below(keys, 0, len(_neutral()))).wrapped(" "))


class RemoveNeutralEmoji(WordEdit):
    """Removes emoji that carry no sentiment, from texts that also have words.

    Args:
        strength: The share of a text's neutral emoji to remove.

    >>> RemoveNeutralEmoji()("Boils fast 📎 😍")
    'Boils fast 😍'
    """

    may_change = EMOJI

    def __init__(self, strength: float = 1.0, **common: Any) -> None:
        super().__init__(strength, **common)

    def counts(self, words: Words, targets: Mask, keys: Ints) -> Ints:
        return share_of_targets(words.per_row(targets), self.strength)

    def targets(self, words: Words) -> Mask:
        is_emoji = words.having(EMOJI)
        removable = (
            is_emoji & words.editable(even_if=EMOJI | NEGATED) & (words.per_row(~is_emoji) > 0)[words.rows]
        )
        return _neutral_table().find(words.hashes, words.flags, removable) >= 0

    def edit(self, words: Words, picked: Ints, keys: Ints) -> Edits:
        data = words.data.tobytes()
        runs: list[list[int]] = []
        for word in np.sort(picked).tolist():
            row, start, end = int(words.rows[word]), int(words.starts[word]), int(words.ends[word])
            if runs and runs[-1][0] == row and data[runs[-1][2] : start] in (b"", b" "):
                runs[-1][2] = end
            else:
                runs.append([row, start, end])
        fillers = []
        for run in runs:
            row, start, end = run
            before = data[max(start - 1, words.offsets[row]) : start]
            after = data[end : min(end + 1, words.offsets[row + 1])]
            closes = after in b" \r\n.,!?;:)"
            run[1] -= before == b" " and closes
            run[2] += before in b"\n" and after == b" "
            # An emoji may be all that parts two words.
            fillers.append("" if closes or before in b" \n(" else " ")
        rows, starts, ends = np.array(runs, np.int64).reshape(-1, 3).T.copy()
        return Edits(rows, starts, ends, Texts.of(fillers))


@kernel
def _before_final_space(rows: Ints, data: Bytes, offsets: Ints) -> Ints:
    ends = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        ends[at] = ends[at - 1] if at and rows[at] == rows[at - 1] else offsets[rows[at] + 1]
        while data[ends[at] - 1] <= 32:
            ends[at] -= 1
    return ends
