"""Changing numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hf_augment.core.batch import Batch
from hf_augment.edits.mentions import Mention, MentionEdit
from hf_augment.text.flags import NUMBER, VERBATIM

# No leading zero and at most nine digits before the point: codes and telephone numbers are no amounts.
_AMOUNT = re.compile(
    r"[-+$€£¥]{0,2}(?P<digits>(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,2}|[1-9][0-9]{0,8})(?:\.[0-9]{1,6})?)%?"
)
_WITHIN_ONE_IN = 5


class ChangeNumber(MentionEdit):
    """Changes amounts by up to 20%, in the same format. Versions, dates, times and codes stay.

    It hurts where the number is the label, as in a rating, and it makes any fact false.

    Args:
        strength: The share of a text's different numbers to change.

    >>> ChangeNumber()("Firmware 3.12.4 takes 5 minutes.")[:22]
    'Firmware 3.12.4 takes '
    """

    may_change = NUMBER | VERBATIM

    def mentions(self, batch: Batch) -> Iterator[Mention]:
        words = self.protection.words(batch.texts)
        numbers = np.flatnonzero(words.having(NUMBER))
        rows = words.rows[numbers]
        starts = batch.texts.character_positions(rows, words.starts[numbers])
        for row, start, word in zip(rows.tolist(), starts.tolist(), words.strings(numbers), strict=True):
            if (amount := _AMOUNT.fullmatch(word)) and _units(amount["digits"]) >= _WITHIN_ONE_IN:
                yield Mention(
                    row, start + amount.start("digits"), start + amount.end("digits"), amount["digits"]
                )

    def replacement(self, thing: str, key: int, taken: list[str]) -> str:
        units, places = _units(thing), len(thing.partition(".")[2])
        step = 1 + key // 2 % (units // _WITHIN_ONE_IN)
        whole, fraction = divmod(units + (step if key % 2 else -step), 10**places)
        return format(whole, "," if "," in thing else "") + (f".{fraction:0{places}}" if places else "")


def _units(digits: str) -> int:
    """The amount in units of its last place."""
    return int(digits.replace(",", "").replace(".", ""))
