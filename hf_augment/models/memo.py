"""What models have said about texts, so that each distinct text is scored once in a process."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from cachetools import LRUCache

from hf_augment.models.cache import per_process

MEMO_BYTES = 256 * 2**20
_BYTES_FOR_AN_ENTRY = 700


def once_each[Text: Hashable, Answer](
    texts: Sequence[Text], compute: Callable[[list[Text]], Iterable[Answer]]
) -> list[Answer]:
    """An answer for each text, from one call with the distinct ones.

    >>> once_each(["a", "b", "a"], lambda texts: range(len(texts)))
    [0, 1, 0]
    """
    distinct = list(dict.fromkeys(texts))
    answers = dict(zip(distinct, compute(distinct) if distinct else [], strict=True))
    return [answers[text] for text in texts]


def remembered[Answer](
    key: Hashable, texts: Sequence[str], compute: Callable[[list[str]], Sequence[Answer]]
) -> list[Answer]:
    """Like ``once_each``, and later calls with this ``key`` reuse the answers: numbers, or arrays."""
    memo, lock = per_process("memo", _new_memo)
    with lock:
        known: dict[str, Any] = {text: memo.get((key, text)) for text in texts}
    missing = [text for text, entry in known.items() if entry is None]
    known.update(
        {text: (text, answer) for text, answer in zip(missing, once_each(missing, compute), strict=True)}
    )
    with lock:
        memo.update({(key, text): known[text] for text in missing})
    return [known[text][1] for text in texts]


def _new_memo() -> tuple[LRUCache[Hashable, Any], threading.Lock]:
    return LRUCache(MEMO_BYTES, _size), threading.Lock()


def _size(entry: tuple[str, Any]) -> int:
    text, answer = entry
    arrays = sum(getattr(part, "nbytes", 0) for part in (answer if isinstance(answer, tuple) else [answer]))
    return min(MEMO_BYTES, _BYTES_FOR_AN_ENTRY + sys.getsizeof(text) + arrays)
