"""Changing numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hf_augment.core.batch import Batch
from hf_augment.edits.mentions import Mention, MentionEdit
from hf_augment.text.flags import AFTER_PUNCTUATION, NAME_LIKE, NUMBER, SENTENCE_START, VERBATIM

# No leading zero and at most nine digits before the point: codes and telephone numbers are no amounts.
_AMOUNT = re.compile(
    r"[-+$€£¥]{0,2}(?P<digits>(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,2}|[1-9][0-9]{0,8})(?:\.[0-9]{1,6})?)%?"
)
_WITHIN_ONE_IN = 5
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b"
)
# A year, a share that could pass 100%, and a long run of digits that is not round.
_FIXED = re.compile(r"(?:1[5-9]|20)[0-9]{2}|(?:8[4-9]|9[0-9]|100)(?:\.[0-9]+)?%|[0-9]{5,}(?<!00)")
_NAMES_A_CODE = r"(?:version|code|pin|id|ref|number|box|year|call|dial|te?xt)(?: is| was| ?:)?"
# What makes a number part of a date, a time, a code or a longer number.
_BEFORE = re.compile(rf"(?:\b{_MONTH} ?\.?|[0-9]\)?|\bno ?\.|[0-9] [,:]|\b{_NAMES_A_CODE}) ?$", re.IGNORECASE)
_TIME = re.compile(r"(?:(?<=\bat )|(?<=\bby )|(?<=\buntil ))[12]?[0-9]\.[0-5][0-9](?![0-9%])", re.IGNORECASE)
_AFTER = re.compile(rf"\)? (?:(?:of )?{_MONTH}|[ap]\.?m\b|o['’]clock|\(?[0-9]|[,:] [0-9])", re.IGNORECASE)
_CONTEXT = 14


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
        # As in "Windows 10" and "Fortune 500".
        ends_name = np.roll(words.having(NAME_LIKE), 1) & ~words.having(
            AFTER_PUNCTUATION | SENTENCE_START | VERBATIM
        )
        numbers = np.flatnonzero(words.having(NUMBER) & ~ends_name)
        rows = words.rows[numbers]
        starts = batch.texts.character_positions(rows, words.starts[numbers])
        for row, start, word in zip(rows.tolist(), starts.tolist(), words.strings(numbers), strict=True):
            amount, text = _AMOUNT.fullmatch(word), batch.texts[row]
            if not amount or _units(amount["digits"]) < _WITHIN_ONE_IN or _FIXED.fullmatch(word):
                continue
            if not (
                _BEFORE.search(text, max(0, start - _CONTEXT), start)
                or _TIME.match(text, start)
                or _AFTER.match(text, start + len(word))
            ):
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
