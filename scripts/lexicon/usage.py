"""How alike two words are in use, which WordNet does not say."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import torch
from transformers import AutoModel, AutoTokenizer

from lexicon.words import zipf

_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_COMPLEMENTS = "to of for at on in with from about that into as by up out off down".split()  # noqa: SIM905
_OBJECTS = "the a an your his her their my our its this it them him me us".split()  # noqa: SIM905
_ALWAYS_FIT = {"n": {"other", "of", "object"}, "v": {"other"}, "a": {"other"}, "r": {"other", "object"}}
# The scale of the list of pairs: its smallest count, and its counts for one use in a billion words.
_RAREST_PAIR = 6e6
_PAIRS_PER_USE = 2e4


class Similarity:
    """The cosine between the embeddings of two of the given words."""

    def __init__(self, words: Iterable[str]) -> None:
        tokenizer, model = AutoTokenizer.from_pretrained(_ENCODER), AutoModel.from_pretrained(_ENCODER)
        ordered = sorted(set(words), key=lambda word: (len(tokenizer.tokenize(word)), word))
        self._vectors = {}
        for start in range(0, len(ordered), 512):
            batch = ordered[start : start + 512]
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            with torch.inference_mode():
                sums = (model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1)
            self._vectors.update(zip(batch, torch.nn.functional.normalize(sums).numpy(), strict=True))

    def __contains__(self, word: str) -> bool:
        return word in self._vectors

    def __call__(self, word: str, other: str) -> float:
        return float(self._vectors[word] @ self._vectors[other])


@cache
def _followers() -> dict[str, Counter[str]]:
    followers: dict[str, Counter[str]] = defaultdict(Counter)
    bigrams = files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"
    for line in bigrams.read_text(encoding="utf-8").splitlines():
        first, second, count = line.split()
        follower = second if second in _COMPLEMENTS else "object" if second in _OBJECTS else "other"
        followers[first][follower] += int(count)
    return followers


def takes_same_complements(word: str, other: str, kind: str) -> bool:
    """Whether ``other`` is seen before what commonly follows ``word``: "need to", but not "require to"."""
    own, others = (_followers().get(each, Counter()) for each in (word, other))
    # Shares of the listed pairs overstate those of a rare word, most of whose pairs are not listed.
    uses, other_uses = (10 ** zipf(each) * _PAIRS_PER_USE for each in (word, other))
    uses, other_uses = max(uses, own.total()), max(other_uses, others.total())
    return all(
        max(others[follower], _RAREST_PAIR) / other_uses > count / uses / 5
        for follower, count in own.items()
        if follower not in _ALWAYS_FIT[kind] and count / uses > 0.2
    )
