"""Which lemmas can stand for a lemma, judged by the senses that both usually have."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from nltk.corpus import wordnet
from nltk.corpus.reader.wordnet import Synset

from lexicon.offence import is_offensive_sense

# Senses that a sense leads to, each with how near it is, up to 1.
Links = Callable[[Synset], Iterator[tuple[Synset, float]]]


@cache
def sense_shares(lemma: str, kind: str) -> dict[Synset, float]:
    """The share of a lemma's uses in each sense: WordNet's counts, smoothed towards its first senses."""
    senses = [sense for sense in wordnet.lemmas(lemma, kind) if sense.name().islower()]
    uses = {sense.synset(): sense.count() + 1 / rank for rank, sense in enumerate(senses, 1)}
    return {sense: count / sum(uses.values()) for sense, count in uses.items()}


def same_sense(sense: Synset) -> Iterator[tuple[Synset, float]]:
    yield sense, 1.0
    # Adjectives are grouped around a plain head word, which is often the best synonym.
    for similar in sense.similar_tos():
        yield similar, 0.5 if sense.pos() == "s" else 0.35


def _steps(step: Callable[[Synset], list[Synset]], sense: Synset) -> Iterator[tuple[Synset, float]]:
    level = [sense]
    for nearness in (1.0, 0.4, 0.15):
        level = [reached for start in level for reached in step(start)]
        yield from ((reached, nearness) for reached in level)


def broader_senses(sense: Synset) -> Iterator[tuple[Synset, float]]:
    # The nouns at the top of the hierarchy ("event", "location") read as nonsense in a word's place.
    steps = _steps(Synset.hypernyms, sense)
    return (
        (broader, nearness) for broader, nearness in steps if sense.pos() != "n" or broader.min_depth() >= 5
    )


def narrower_senses(sense: Synset) -> Iterator[tuple[Synset, float]]:
    return _steps(Synset.hyponyms, sense)


def _frames(lemma: str, sense: Synset) -> set[int]:
    return {frame for each in sense.lemmas() if each.name() == lemma for frame in each.frame_ids()}


def _same_grammar(lemma: str, sense: Synset, other: str, other_sense: Synset) -> bool:
    """A verb must fit most of the sentence frames; an adjective must not be tied to one position."""
    frames = _frames(lemma, sense)
    markers = {each.syntactic_marker() for each in other_sense.lemmas() if each.name() == other}
    return len(frames & _frames(other, other_sense)) >= 0.6 * len(frames) and not markers & {"(p)", "(ip)"}


def _skeleton(word: str) -> str:
    return re.sub(
        r"(.)\1", r"\1", re.sub("(?<=.)[aeiouy]", "", word).translate(str.maketrans("zckq", "ssss"))
    )


def is_variant(word: str, other: str) -> bool:
    """Whether two words are spellings of one word ("colour"), or one is cut from the other ("info")."""
    short, long = sorted((word, other), key=len)
    return _skeleton(word) == _skeleton(other) or long.startswith(short.removesuffix("e"))


def related_lemmas(lemma: str, kind: str, links: Links) -> dict[str, tuple[float, float, float]]:
    """For each linked lemma: the share of this lemma's uses that it suits, of its own, and their nearness."""
    suited: Counter[str] = Counter()
    own: dict[str, dict[Synset, float]] = {}
    nearest: dict[str, float] = {}
    for sense, share in sense_shares(lemma, kind).items():
        if share < 0.1 or is_offensive_sense(sense):
            continue
        found = set()
        for linked, nearness in links(sense):
            for other in [] if is_offensive_sense(linked) else linked.lemma_names():
                if other.isalpha() and other.islower() and _same_grammar(lemma, sense, other, linked):
                    found.add(other)
                    own.setdefault(other, {})[linked] = sense_shares(other, kind).get(linked, 0.0)
                    nearest[other] = max(nearest.get(other, 0.0), nearness)
        suited.update(dict.fromkeys(found, share))
    return {
        other: (suited[other], sum(own[other].values()), nearest[other])
        for other in sorted(suited)
        if not is_variant(lemma, other)
    }
