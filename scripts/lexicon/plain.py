"""The tables that take WordNet as it is: every synonym, and the fixed expressions."""

import re
from itertools import product

from nltk.corpus import wordnet

from hf_augment.text.table import Candidate
from lexicon.forms import TAGS, all_forms, spellings
from lexicon.offence import is_offensive, is_offensive_sense
from lexicon.words import FUNCTION_WORDS, has_negation, is_number, parts, zipf


def _is_plain(name: str) -> bool:
    is_words = re.fullmatch(r"[a-z]+([ '-][a-z]+)*", name) is not None
    return is_words and not has_negation(name) and not any(map(is_number, parts(name)))


def every_synonym() -> dict[str, list[Candidate]]:
    """As in the EDA paper's code: all lemmas of all senses, in lower case and not inflected."""
    entries = {}
    for word, readings in all_forms().items():
        if word in FUNCTION_WORDS or not _is_plain(word) or zipf(word) == 0:
            continue
        senses = {sense for sense in wordnet.synsets(word) if not is_offensive_sense(sense)}
        names = {name.lower().replace("_", " ") for sense in senses for name in sense.lemma_names()}
        names -= {word, *(reading.lemma for reading in readings)}
        if found := [Candidate(name) for name in sorted(names) if _is_plain(name) and not is_offensive(name)]:
            entries[word] = found
    return entries


def compounds() -> dict[str, list[Candidate]]:
    """Two-word lemmas of common words, in every form: a verb inflects its first word and a noun its last."""
    entries: dict[str, list[Candidate]] = {}
    for kind, tags in TAGS.items():
        for lemma in wordnet.all_lemma_names(kind):
            words = parts(lemma)
            if len(words) != 2 or not "".join(words).isalpha():
                continue
            first, last = words
            for tag in tags:
                firsts = spellings(first, kind, tag) if kind == "v" else (first,)
                lasts = spellings(last, kind, tag) if kind == "n" else (last,)
                for pair in product(firsts, lasts):
                    if min(map(zipf, pair)) >= 3:
                        entries[" ".join(pair)] = []
    return entries
