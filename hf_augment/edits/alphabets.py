"""Alphabets, keyboards and the letters that scanners confuse."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hf_augment.core import settings as check

ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщъыьэюя", "αβγδεζηθικλμνξοπρστυφχψω")

KEYBOARDS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
    "dvorak": ("',.pyfgcrl", "aoeuidhtns", ";qjkxbmwvz"),
    "colemak": ("qwfpgjluy;", "arstdhneio", "zxcvbkm"),
    "jcuken": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
}

_OCR_SLIPS = (
    "a:o,e b:h,6 c:e,o d:cl e:c,o f:t g:9,q h:b,li i:l,1 j:i k:lc l:1,I m:rn,nn n:ri,u o:0,c q:g r:t s:5 "
    "t:f,l u:v,n v:u,y w:vv y:v z:2 A:4 B:8 C:G D:O,0 E:F F:P G:6,C H:N I:l,1 K:X M:N N:H O:0,Q P:F Q:O "
    "R:K S:5,8 T:I,7 U:V V:U W:VV Z:2"
)
OCR_SLIPS = {entry[0]: entry[2:].split(",") for entry in _OCR_SLIPS.split()}


def other_letters(alphabets: Sequence[str]) -> dict[str, list[str]]:
    lower = [sorted(set(alphabet.lower())) for alphabet in alphabets]
    return _in_both_cases(
        {letter: [other for other in own if other != letter] for own in lower for letter in own}
    )


def key_rows(layout: Any) -> tuple[str, ...]:
    if isinstance(layout, str):
        return KEYBOARDS[check.one_of("layout", layout, KEYBOARDS)]
    rows = tuple(row.lower() for row in check.strings("layout", layout))
    if not any(neighbouring_keys(rows).values()):
        raise ValueError(f"layout= takes a keyboard's name or its rows of letters, not {layout!r}.")
    return rows


def neighbouring_keys(rows: Sequence[str]) -> dict[str, list[str]]:
    """Each row sits half a key to the right of the row above it."""
    keys = {(y, x): key for y, row in enumerate(rows) for x, key in enumerate(row) if key.isalpha()}
    around = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
    return _in_both_cases(
        {
            key: [keys[y + dy, x + dx] for dy, dx in around if (y + dy, x + dx) in keys]
            for (y, x), key in keys.items()
        }
    )


def _in_both_cases(lower: Mapping[str, list[str]]) -> dict[str, list[str]]:
    upper = {letter.upper(): [other.upper() for other in others] for letter, others in lower.items()}
    return {**{letter: others for letter, others in upper.items() if len(letter) == 1}, **lower}
