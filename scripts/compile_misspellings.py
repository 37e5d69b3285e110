"""Compile common English misspellings from AugLy's list."""

import json

from lexicon.forms import all_forms
from lexicon.offence import is_offensive
from lexicon.sources import read_arguments, save_table
from lexicon.words import FUNCTION_WORDS, NEGATIONS, zipf
from nltk.corpus import wordnet

from hf_augment.text.table import Candidate


def is_plain(word: str) -> bool:
    return word.isascii() and word.isalpha() and word not in NEGATIONS and not is_offensive(word)


def is_slip(spelling: str) -> bool:
    """A slip that makes another word ("form" for "from") could change the meaning."""
    is_word = spelling in all_forms() or spelling in FUNCTION_WORDS or wordnet.lemmas(spelling)
    return is_plain(spelling) and not is_word and zipf(spelling) < 3.3


if __name__ == "__main__":
    arguments = read_arguments(__doc__, misspellings="augly/assets/text/misspelling.json from AugLy's wheel")
    entries: dict[str, set[str]] = {}
    for word, spellings in json.loads(arguments.misspellings.read_text(encoding="utf-8")).items():
        slips = {spelling.lower() for spelling in spellings if is_slip(spelling.lower())} - {word.lower()}
        if slips and is_plain(word.lower()):
            entries.setdefault(word.lower(), set()).update(slips)
    save_table("misspellings", {word: list(map(Candidate, sorted(slips))) for word, slips in entries.items()})
