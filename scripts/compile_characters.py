"""Compile hf_augment/text/data/characters.npz from the Unicode properties that `regex` knows."""

import sys

import numpy as np
import regex

from hf_augment.text import characters

# A later line overrides an earlier one.
KINDS = [
    (characters.SPACE, r"[\p{White_Space}\u200b\ufeff]"),
    (characters.LINE_BREAK, r"[\n\r\v\f\u2028\u2029]"),
    (characters.FULL_STOP, r"[\p{Sentence_Terminal}…]"),
    (characters.SIGIL, r"[@#%&\\/:;|＠＃\p{Currency_Symbol}]"),
    (characters.CASELESS, r"\p{L}"),
    (characters.LOWER, r"\p{Ll}"),
    (characters.UPPER, r"[\p{Lu}\p{Lt}]"),
    (characters.UNSPACED, r"[\p{L}&&[\p{Line_Break=SA}\p{Tibetan}]]"),
    (characters.IDEOGRAPH, r"[\p{L}&&\p{Han}]"),
    (characters.HIRAGANA, r"[\p{L}&&\p{Hiragana}]"),
    (characters.KATAKANA, r"[[\p{L}&&\p{Katakana}]ーｰ]"),
    (characters.DIGIT, r"\p{N}"),
    (characters.UNDERSCORE, r"_"),
    (characters.PICTOGRAPH, r"\p{Extended_Pictographic}"),
    (characters.FLAG_HALF, r"\p{Regional_Indicator}"),
    (characters.MARK, r"[\p{M}\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d\u00ad\u2060]"),
]
# Grapheme clusters, after Unicode's annex 29. A letter after any linker counts as attached to it.
BONDS = [
    (characters.BONDS_BACK, r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}]"),
    (characters.BONDS_FORWARD, r"[\p{GCB=Prepend}\p{GCB=L}\p{GCB=ZWJ}\p{InCB=Linker}]"),
]
SAME_AS = {"'": "’ʼ`´\x92", "-": "‐‑", "i": "İ", "σ": "ς"}


def main() -> None:
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    kinds = np.full(len(everything), characters.PUNCTUATION, np.uint8)
    for kind, pattern in KINDS:
        for run in regex.finditer(f"(?:{pattern})+", everything, regex.VERSION1):
            kinds[run.start() : run.end()] = kind

    bonds = np.zeros(len(everything), np.uint8)
    for bond, pattern in BONDS:
        for run in regex.finditer(f"{pattern}+", everything):
            bonds[run.start() : run.end()] |= bond

    folded = {character: character.lower() for character in everything[:0x10000]}
    folded |= {variant: plain for plain, variants in SAME_AS.items() for variant in variants}
    shifts = np.array([ord(lower) - ord(character) for character, lower in folded.items()], np.int32)
    np.savez_compressed(characters.DATA / "characters.npz", kinds=kinds, bonds=bonds, fold_shifts=shifts)


if __name__ == "__main__":
    main()
