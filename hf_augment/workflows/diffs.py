"""What an edit did to a text, word by word."""

from __future__ import annotations

import difflib
from typing import Literal, NamedTuple

import regex

from hf_augment.text.plain import WORD
from hf_augment.workflows.inert import printable

_TOKEN = regex.compile(rf"\d+(?:[.,]\d+)+|{WORD.pattern}|\s+|\X")
# Matching takes quadratic time, so a longer stretch between the first change and the last is cut.
_MOST_TOKENS = 1500
_CONTEXT_TOKENS = 24
_LONGEST_PART = 2000
GAP = " … "


class Part(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def word_diff(before: str, after: str) -> list[Part]:
    """Control characters are spelled out, and long unchanged stretches are shortened.

    >>> [tuple(part) for part in word_diff("a fine film", "a good film")]
    [('same', 'a '), ('removed', 'fine'), ('added', 'good'), ('same', ' film')]
    """
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    first = next(
        (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = max(0, first - _CONTEXT_TOKENS) if max(len(old), len(new)) > _MOST_TOKENS else 0
    is_cut = max(len(old), len(new)) > start + _MOST_TOKENS
    old, new = old[start : start + _MOST_TOKENS], new[start : start + _MOST_TOKENS]
    # Were spaces to anchor a match, a rewritten phrase would be shredded into alternating words.
    changes = difflib.SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    if is_cut and len(changes) > 1 and changes[-1][0] != "equal":
        changes.pop()  # The cut itself may have made this one.
    parts = [Part("same", GAP)] * (start > 0)
    for change, old_start, old_end, new_start, new_end in changes:
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if change != "equal":
            parts += [Part("removed", "".join(removed)), Part("added", "".join(added))]
        elif len(added) > 3 * _CONTEXT_TOKENS:
            parts.append(Part("same", "".join([*added[:_CONTEXT_TOKENS], GAP, *added[-_CONTEXT_TOKENS:]])))
        else:
            parts.append(Part("same", "".join(added)))
    parts += [Part("same", GAP)] * is_cut
    return [
        Part(kind, printable(text[:_LONGEST_PART]) + GAP * (len(text) > _LONGEST_PART))
        for kind, text in parts
        if text
    ]
