"""Translate each distinct sentence once in a process, whichever copy or epoch asks for it."""

import sys
import threading
from collections.abc import Hashable, Iterable

from cachetools import LRUCache

from hf_augment.models.cache import per_process
from hf_augment.models.translation.protocol import Translator

MAX_BYTES = 512 * 2**20
_BYTES_FOR_AN_ENTRY = 500


def translate_once(translator: Translator, texts: Iterable[str]) -> dict[str, list[str]]:
    """The hypotheses for each distinct text."""
    memo, lock = per_process("translations", _new_memo)
    distinct = dict.fromkeys(texts)
    with lock:
        known = {text: memo[translator.key, text] for text in distinct if (translator.key, text) in memo}
    if missing := [text for text in distinct if text not in known]:
        translated = dict(zip(missing, translator.translate(missing), strict=True))
        with lock:
            memo.update({(translator.key, text): found for text, found in translated.items()})
        known |= translated
    return known


def _new_memo() -> tuple["LRUCache[tuple[Hashable, str], list[str]]", threading.Lock]:
    return LRUCache(MAX_BYTES, getsizeof=_size), threading.Lock()


def _size(hypotheses: list[str]) -> int:
    return min(MAX_BYTES, _BYTES_FOR_AN_ENTRY + sum(map(sys.getsizeof, hypotheses)))
