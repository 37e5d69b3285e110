"""Which words of a batch have synonyms, from the shipped lexicon or the user's own."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from hf_augment.text.flags import OPENS_PHRASE
from hf_augment.text.hashing import follow, look_up, may_hold
from hf_augment.text.kernel import Bytes, Ints, kernel
from hf_augment.text.protection import Protection
from hf_augment.text.table import Candidate, Table
from hf_augment.text.words import Words

Synonyms = Mapping[str, Collection[str] | Mapping[str, float]]


def find_entries(words: Words, table: Table, compounds: Table | None, avoids: int) -> Ints:
    """Each word's entry in a table of replacements, or -1. Neither half of a compound has one."""
    entries = table.find(words.hashes, words.flags, words.editable(unless=avoids))
    if compounds is not None:
        _drop_compounds(entries, words.hashes, words.flags, compounds.index, compounds.sieve)
    return entries


def checked_synonyms(lexicon: Any) -> dict[str, dict[str, float]]:
    """A user's mapping as lower-case words with weighted synonyms, in an order that never varies."""
    shape = "lexicon= maps each word to a list of synonyms, or to a mapping from synonym to weight"
    if not isinstance(lexicon, Mapping) or not lexicon:
        raise ValueError(f"{shape}, not {lexicon!r:.80}.")
    checked: dict[str, dict[str, float]] = {}
    for word, synonyms in lexicon.items():
        if not isinstance(word, str) or isinstance(synonyms, str) or not isinstance(synonyms, Collection):
            raise ValueError(f"{shape}, not {word!r} to {synonyms!r:.80}.")
        for synonym in synonyms:
            weight = synonyms[synonym] if isinstance(synonyms, Mapping) else 1.0
            if not (
                isinstance(synonym, str)
                and synonym.strip()
                and isinstance(weight, int | float)
                and weight > 0
            ):
                raise ValueError(f"{shape} above 0, not {word!r} to {synonym!r} with weight {weight!r}.")
            if synonym.strip().lower() != word.lower():
                checked.setdefault(word.lower(), {})[synonym.strip()] = float(weight)
    return {word: dict(sorted(synonyms.items())) for word, synonyms in sorted(checked.items())}


def synonym_table(lexicon: Mapping[str, Mapping[str, float]], protection: Protection) -> Table:
    """Leaves out the synonyms that would bring in a negation."""
    offered = list({synonym for synonyms in lexicon.values() for synonym in synonyms})
    negations = dict(zip(offered, protection.count_negations(offered), strict=True))
    return Table.build(
        {
            word: [Candidate(text, weight) for text, weight in synonyms.items() if not negations[text]]
            for word, synonyms in lexicon.items()
        }
    )


def wordnet_lexicon(language: str, wordnet: Any = None) -> dict[str, list[str]]:
    """A ``lexicon=`` from nltk's Open Multilingual Wordnet, by its three-letter code, such as "spa".

    It needs nltk's ``wordnet`` and ``omw-1.4`` data, unless ``wordnet`` is a reader of your own.
    Its words are dictionary forms, so an inflected word gets no synonym.
    """
    if wordnet is None:
        import nltk.corpus

        wordnet = nltk.corpus.wordnet

    synonyms: dict[str, set[str]] = {}
    for synset in wordnet.all_synsets():
        names = [name for name in synset.lemma_names(language) if name.isalpha()]
        for name in names if not synset.instance_hypernyms() else ():
            synonyms.setdefault(name, set()).update(other for other in names if other != name)
    return {word: sorted(others) for word, others in sorted(synonyms.items()) if others}


@kernel
def _drop_compounds(entries: Ints, hashes: Ints, word_flags: Ints, compounds: Ints, sieve: Bytes) -> None:
    for word in range(1, len(entries)):
        pair = follow(hashes[word - 1], hashes[word])
        if (
            may_hold(sieve, pair)
            and not word_flags[word] & OPENS_PHRASE
            and look_up(compounds, pair, -1) >= 0
        ):
            entries[word - 1] = entries[word] = -1
