"""Keeps only the candidates that pass."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hf_augment import quality
from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch, Named, Rewritten
from hf_augment.core.combinators import Combinator
from hf_augment.core.keys import derive
from hf_augment.core.labels import classes_of, is_missing, name_of
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.quality.defaults import by_key, default_measure, refuse_if_foreign
from hf_augment.text.kernel import Floats, Ints, Mask

if TYPE_CHECKING:
    from hf_augment.quality.base import Measure

MOST_TRIES = 100

# Each threshold's measure, and what fails it, given the new score, a way to get the source's, and the limit.
# The cheap ones come first. NaN, as for a row with no label, fails nothing.
_THRESHOLDS: dict[str, tuple[str, Callable[[Floats, Callable[[], Floats], float], Mask]]] = {
    "min_similarity": ("similarity", lambda new, old, limit: new < limit),
    "min_alignment": ("alignment", lambda new, old, limit: new < limit),
    "min_alignment_ratio": ("alignment", lambda new, old, limit: new < limit * old()),
    "max_new_errors": ("grammar_errors", lambda new, old, limit: new > old() + limit),
    "max_perplexity_ratio": ("perplexity", lambda new, old, limit: new > limit * old()),
}


class _Tally:
    """A filter's counts, which stay out of its fingerprint. A copy's also go to its parent."""

    judged = accepted = 0
    parent: _Tally | None = None

    def add(self, judged: int, accepted: int) -> None:
        tally: _Tally | None = self
        while tally:
            tally.judged += judged
            tally.accepted += accepted
            tally = tally.parent

    def __reduce__(self) -> tuple[Any, ...]:
        return _Tally, ()

    def __deepcopy__(self, memo: dict[int, Any]) -> _Tally:
        return self


class Filter(Combinator):
    """Keeps an augmenter's candidates only if they pass thresholds on quality, or your own test.

    A row whose tries all fail comes back as it is, and ``augment`` drops it.

    Args:
        keep: A function from a source and its candidate to whether the candidate may stay.
        min_similarity: The least cosine with the source.
        min_alignment: The least probability of the row's label.
        min_alignment_ratio: The same, as a share of the source's. It suits a surrogate that has had few rows.
        max_new_errors: The most grammar errors beyond the source's.
        max_perplexity_ratio: The most perplexity, as a multiple of the source's.
        measures: Measures to use in place of the default ones, such as ``[Fluency("distilgpt2")]``.
        tries: Candidates to draw for a row, at most.

    >>> from hf_augment import EDA
    >>> same_length = Filter(EDA(), lambda old, new: len(new.split()) == len(old.split()), tries=20)
    >>> len(same_length("The little shop sells excellent coffee.").split())
    6
    """

    # The label that each class had in `fit`, if the classes had names.
    labels_by_name_: Mapping[str, Any] = {}

    def __init__(
        self,
        augmenter: Augmenter,
        keep: Callable[[str, str], bool] | None = None,
        *,
        min_similarity: float | None = None,
        min_alignment: float | None = None,
        min_alignment_ratio: float | None = None,
        max_new_errors: int | None = None,
        max_perplexity_ratio: float | None = None,
        measures: Sequence[Any] = (),
        tries: int = 4,
        **common: Any,
    ) -> None:
        super().__init__([augmenter], **common)
        if keep is not None and not callable(keep):
            raise TypeError(f"keep= takes a function of a source and a candidate, not {keep!r:.80}.")
        self.keep = keep
        self.min_similarity = check.optional(check.fraction, "min_similarity", min_similarity)
        self.min_alignment = check.optional(check.fraction, "min_alignment", min_alignment)
        self.min_alignment_ratio = check.optional(check.positive, "min_alignment_ratio", min_alignment_ratio)
        self.max_new_errors = check.optional(check.whole, "max_new_errors", max_new_errors)
        self.max_perplexity_ratio = check.optional(
            check.positive, "max_perplexity_ratio", max_perplexity_ratio
        )
        self.tries = check.whole("tries", tries, 1)
        if self.tries > MOST_TRIES:
            raise ValueError(f"tries= must be at most {MOST_TRIES}, not {tries}.")
        self._limits = {name: getattr(self, name) for name in _THRESHOLDS if getattr(self, name) is not None}
        if not self._limits and keep is None:
            raise ValueError(
                f"Filter needs keep= or a threshold: {', '.join(f'{name}=' for name in _THRESHOLDS)}."
            )
        self.measures = by_key(measures, self.language)
        self._check_measures()
        # A trained surrogate needs no fitting, and a learner does.
        self.learns = "alignment" in self._keys and getattr(
            self.measures.get("alignment"), "is_cross_fitted", True
        )
        self.is_quick = False
        self.needs_labels |= "alignment" in self._keys
        self.needs_fit |= self.learns
        self.originals_ = Originals([], [])
        self._tally = _Tally()

    @property
    def acceptance_rate(self) -> float | None:
        """The share of changed candidates that passed in this process, or None before the first."""
        return self._tally.accepted / self._tally.judged if self._tally.judged else None

    def rewrite(self, batch: Batch) -> Named:
        parts, waiting = [], np.arange(len(batch))
        for attempt in range(self.tries):
            part = batch.take(waiting)
            texts, methods = self.run_child(0, part.replace(keys=derive(part.keys, attempt)))
            passed = self._passing(part, list(texts))
            parts.append((waiting[passed], Rewritten(texts.take(passed), [methods[at] for at in passed])))
            if not len(waiting := np.delete(waiting, passed)):
                break
        return Named(*Rewritten.merge(batch.texts, parts))

    def learn(self, batch: Batch) -> None:
        rows = list(zip(batch.texts, batch.origins, batch.labels, strict=True))
        originals = [((text,), label) for text, origin, label in rows if text == origin]
        copies: dict[Any, Any] = {(text,): (origin,) for text, origin, _ in rows if text != origin}
        self.originals_ = Originals([row for row, _ in originals], [label for _, label in originals], copies)
        names = {name for label in batch.labels for name in classes_of(label, False) if isinstance(name, str)}
        numbered = {name: number for number, name in enumerate(batch.class_names or ())}
        self.labels_by_name_ = numbered or {name: name for name in sorted(names)}

    def adopt_state(self, other: Any) -> None:
        super().adopt_state(other)
        if all(
            self.settings().get(name) == other.settings().get(name)
            for name in ("augmenter", "keep", "measures", *_THRESHOLDS)
        ):
            self._tally.parent = other._tally

    def saved_state(self) -> dict[str, Any]:
        state = super().saved_state()
        originals, alignment = state.pop("originals_"), self._measure("alignment") if self.learns else None
        if isinstance(alignment, quality.LabelAlignment) and self.fitted_on_ is not None:
            state["heads"] = originals.heads or alignment.surrogate(originals).heads()
        return state

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self.originals_ = Originals([], [], heads=state.get("heads"))

    def provenance(self) -> dict[str, Any]:
        models = {key: facts for key in sorted(self._keys) if (facts := self._measure(key).provenance())}
        return {**super().provenance(), **models, "acceptance_rate": self.acceptance_rate}

    def _measure(self, key: str) -> Measure:
        return self.measures[key] if key in self.measures else _shared(key, self.language)

    @property
    def _keys(self) -> set[str]:
        return {_THRESHOLDS[name][0] for name in self._limits}

    def _check_measures(self) -> None:
        if unused := set(self.measures) - self._keys:
            raise ValueError(f"measures= has {min(unused)}, but no threshold uses it.")
        for key in self._keys - set(self.measures):
            refuse_if_foreign(key, self.language)
        if "alignment" in self._keys and len(self.column) > 1:
            raise ValueError(
                "Filter sees one side of a pair, so it cannot judge the label. Use min_similarity=."
            )

    def _as_fitted(self, label: Any, class_names: Sequence[str] | None) -> Any:
        """Matched by name, since two ``ClassLabel``s may differ in order."""
        if is_missing(label) or not self.labels_by_name_:
            return label
        if isinstance(label, list):
            return [self._as_fitted(each, class_names) for each in label]
        name = name_of(label, class_names)
        if name is not None and name not in self.labels_by_name_:
            known = list(self.labels_by_name_)
            raise ValueError(f"Filter was not fitted on the label {name!r:.80}. It knows {known!r:.200}.")
        return label if name is None else self.labels_by_name_[name]

    def _passing(self, batch: Batch, texts: list[str]) -> Ints:
        sources = list(batch.texts)
        places = [at for at, text in enumerate(texts) if text != sources[at]]
        changed, places = len(places), [at for at in places if texts[at].strip()]
        places = [at for at in places if self.keep is None or self.keep(sources[at], texts[at])]
        rows, old_rows, origins = ([(text,) for text in column] for column in (texts, sources, batch.origins))
        labels = [self._as_fitted(label, batch.class_names) for label in batch.labels]
        candidates = Candidates(rows, old_rows, labels, self.originals_, batch.class_names, origins)
        for name, limit in self._limits.items():
            if places:
                key, fails = _THRESHOLDS[name]
                score = self._measure(key).score
                left = candidates.take(places)
                failed = fails(score(left), functools.partial(score, left.unedited()), limit)
                places = [at for at, has_failed in zip(places, failed, strict=True) if not has_failed]
        self._tally.add(changed, len(places))
        return np.array(places, np.int64)


@functools.cache
def _shared(key: str, language: str) -> Measure:
    """One object for all filters, so that their copies share what it remembers."""
    return default_measure(key, language)
