"""Slurs and obscenities, which no table may bring into a text."""

import re
from functools import cache
from importlib.resources import files

from lemminflect import getAllLemmas
from nltk.corpus import wordnet
from nltk.corpus.reader.wordnet import Synset

from lexicon.sources import read_lines
from lexicon.words import parts

_DOMAINS = {"ethnic_slur", "obscenity", "disparagement", "derogation"}
# WordNet marks some senses in their definitions alone.
_DEFINITION = re.compile(
    r"(offensive|derogatory|disparaging|obscene|vulgar|pejorative|insulting).{0,12}"
    r"(terms?|names?|slang|words?) (for|used|applied)"
    r"|\((offensive|ethnic slur|derogatory|vulgar|obscene|pejorative)|slang.{0,12}(sex|breast)|promiscuous"
)
_IDENTITY = re.compile(
    r"sexual|gender|\bsex\b|racial|ethnic|skinned|Jew|Muslim|disab|handicap|mental(ly)? (ill|deficien)"
)


@cache
def is_offensive_sense(sense: Synset) -> bool:
    domains = {domain.lemma_names()[0] for domain in sense.usage_domains()}
    return bool(domains & _DOMAINS or _DEFINITION.search(sense.definition()))


@cache
def listed_words() -> frozenset[str]:
    profanity = (files("better_profanity") / "profanity_wordlist.txt").read_text(encoding="utf-8")
    more = (word for line in read_lines("offensive.txt") for word in line.split())
    return frozenset(" ".join(parts(entry)) for entry in (*profanity.splitlines(), *more))


@cache
def _is_offensive_lemma(text: str) -> bool:
    if text in listed_words():
        return True
    lemmas = [lemma for joint in "_-" for lemma in wordnet.lemmas(text.replace(" ", joint))]
    # "boy" and "tool" have offensive senses too, but are attested in harmless ones.
    harmless_uses = sum(lemma.count() for lemma in lemmas if not is_offensive_sense(lemma.synset()))
    return harmless_uses < 3 and any(is_offensive_sense(lemma.synset()) for lemma in lemmas)


@cache
def is_offensive(text: str) -> bool:
    """Whether a word or phrase, any word in it, or what it is an inflection of, is a slur or an obscenity."""
    words = parts(text)
    if len(words) > 1:
        return _is_offensive_lemma(" ".join(words)) or any(map(is_offensive, words))
    word = words[0]
    lemmas = {word, *(lemma for lemmas in getAllLemmas(word).values() for lemma in lemmas)}
    lemmas |= {wordnet.morphy(word, kind) or word for kind in "nva"}
    return any(map(_is_offensive_lemma, lemmas))


@cache
def is_about_identity(lemma: str) -> bool:
    """Whether a word may name people by sexuality, race, faith or disability. Near-synonyms give offence."""
    senses = [sense for kind in "na" for sense in wordnet.synsets(lemma, kind)[:1]]
    return any(_IDENTITY.search(" ".join([sense.definition(), *sense.lemma_names()])) for sense in senses)
