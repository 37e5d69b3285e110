"""Send sentences along a route, and keep count of how many survive."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from hf_augment.methods.translation.guards import acceptable, wording
from hf_augment.methods.translation.memo import translate_once
from hf_augment.methods.translation.route import Route
from hf_augment.methods.translation.segments import Sentence
from hf_augment.models.cache import per_process
from hf_augment.text.protection import Protection

_SENTENCES_BEFORE_WARNING = 8


@dataclass
class Tally:
    """What became of the sentences that this process sent along one route."""

    # Hashes, since a sentence that is tried again must not count again.
    seen: set[int] = field(default_factory=set)
    rejected: int = 0
    warned: bool = False

    @property
    def sentences(self) -> int:
        return len(self.seen)

    @property
    def share_rejected(self) -> float | None:
        return self.rejected / self.sentences if self.sentences else None


def tally_of(route: Route, protection: Protection) -> Tally:
    # Not on the augmenter, which is copied for every epoch and every copy.
    return per_process(("tally", protection, *(hop.key for hop in route.translators)), Tally)


def paraphrases(
    sentences: Iterable[Sentence], route: Route, protection: Protection
) -> dict[Sentence, list[str]]:
    """For each sentence, the acceptable round trips that are worded unlike it and each other."""
    *outward, homeward = route.translators
    texts = {sentence: sentence.masked for sentence in sentences}
    accepted: dict[Sentence, list[str]] = {sentence: [] for sentence in texts}
    for translator in outward:
        found = translate_once(translator, texts.values())
        best = {sentence: _best(sentence, found[text]) for sentence, text in texts.items()}
        texts = {sentence: text for sentence, text in best.items() if text}
    accepted |= acceptable(texts, translate_once(homeward, texts.values()), protection)
    _count(tally_of(route, protection), accepted)
    return {sentence: _new_wordings(sentence.original, several) for sentence, several in accepted.items()}


def _best(sentence: Sentence, hypotheses: list[str]) -> str:
    """The first hypothesis with all its anchors, else the first: a number may come back from a word."""
    usable = [text for text in hypotheses if wording(text)]
    return next(filter(sentence.has_anchors, usable), usable[0] if usable else "")


def _new_wordings(original: str, candidates: list[str]) -> list[str]:
    by_wording = {wording(original): original}
    for text in candidates:
        by_wording.setdefault(wording(text), text)
    return list(by_wording.values())[1:]


def _count(tally: Tally, accepted: dict[Sentence, list[str]]) -> None:
    tally.rejected += sum(not own and hash(sentence) not in tally.seen for sentence, own in accepted.items())
    tally.seen.update(map(hash, accepted))
    mostly_rejected = tally.sentences >= _SENTENCES_BEFORE_WARNING and 2 * tally.rejected > tally.sentences
    if mostly_rejected and not tally.warned:
        tally.warned = True
        warnings.warn(
            f"Back-translation rejected {tally.rejected} of {tally.sentences} sentences, and kept them as "
            "they were. Check language=, and try other pivots, another translator= or a larger num_beams=.",
            stacklevel=2,
        )
