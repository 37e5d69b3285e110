"""Augmenters made of other augmenters, or of a plain function."""

from __future__ import annotations

import functools
import math
import numbers
import operator
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch, Named, Rewritten
from hf_augment.core.keys import derive, uniform
from hf_augment.text.kernel import Ints, Mask
from hf_augment.text.splice import Edits

# These describe the data, so there is one value for the whole tree, wherever it was set.
OF_THE_DATA = ("column", "output_column", "label_column", "language", "tags", "spans", "passthrough")
CHILDREN = ("augmenter", "augmenters", "transforms")
# With more children than this, to ask each about a row costs more than to try it again.
_FEW = 6
_GIVES = ("edits", "text", "new text")


class Combinator(Augmenter):
    """Passes its settings down to its children, and gives each its own random stream."""

    def __init__(self, augmenters: Sequence[Augmenter], **common: Any) -> None:
        if not isinstance(augmenters, list | tuple) or not augmenters:
            raise ValueError(f"{self.name} takes a list of augmenters, not {augmenters!r:.80}.")
        for child in augmenters:
            if not isinstance(child, Augmenter):
                raise TypeError(
                    f"{self.name} takes augmenters such as EDA(), not {child!r:.80}. Lambda wraps a function."
                )
            child.require_texts(self.name)
        common = {**_agreed(augmenters, common), **common}
        super().__init__(**common)
        self._given_children = list(augmenters)
        self.children = [child.with_settings(**self._handed_down(child, common)) for child in augmenters]
        self.gives = max((child.gives for child in self.children), key=_GIVES.index)
        self.is_quick = all(child.is_quick for child in self.children)
        self.needs_labels = any(child.needs_labels for child in self.children)
        self.reads = tuple(dict.fromkeys(name for child in self.children for name in child.reads))
        self.uses_language = self.learns or any(child.uses_language for child in self.children)
        self.needs_fit = self.learns or any(child.needs_fit for child in self.children)
        self.may_change = functools.reduce(operator.or_, (child.may_change for child in self.children))

    # What the children cannot do, they refuse themselves when the settings reach them.
    gives = "edits"
    # Whether it has a `learn` of its own, which runs once its children are fitted.
    learns = False

    @property
    def is_ready(self) -> bool:
        return all(child.is_ready for child in self.children) and not (
            self.learns and self.fitted_on_ is None
        )

    def fit_batch(self, batch: Batch, row_hashes: Ints) -> None:
        """A child that came fitted stays as it is, unless all is fitted and so this is a fit afresh."""
        is_afresh = self.is_ready
        self.children = [child.with_settings() for child in self.children]
        for child, given in zip(self.children, self._given_children, strict=True):
            if child.needs_fit and (is_afresh or not given.is_ready):
                child.fit_batch(batch, row_hashes)
        if self.learns:
            super().fit_batch(batch, row_hashes)

    @property
    def original_share(self) -> float | None:
        return max(child.original_share or 0 for child in self.children) or None

    @property
    def is_idle(self) -> bool:
        return all(child.is_idle for child in self.children)

    def rows_seen(self) -> Ints:
        return np.unique(
            np.concatenate([super().rows_seen(), *(child.rows_seen() for child in self.children)])
        )

    def adopt_state(self, other: Any) -> None:
        if self.learns:
            super().adopt_state(other)
        # The children that a subclass builds for itself are new objects each time.
        if self._given_children == other._given_children or (
            self.fit_settings and self.is_fitted_like(other)
        ):
            for child, fitted in zip(self.children, other.children, strict=True):
                child.adopt_state(fitted)

    def saved_settings(self) -> dict[str, Any]:
        """With each child that learns as it is now, since a fitted one may need less, such as no pool."""
        current = {
            id(given): own.at(epoch=given.epoch)
            for given, own in zip(self._given_children, self.children, strict=True)
            if own.needs_fit
        }

        def fitted(value: Any) -> Any:
            return (
                list(map(fitted, value)) if isinstance(value, list | tuple) else current.get(id(value), value)
            )

        settings = super().saved_settings()
        return {name: fitted(value) if name in CHILDREN else value for name, value in settings.items()}

    def saved_state(self) -> dict[str, Any]:
        return {**super().saved_state(), "children": [child.saved_state() for child in self.children]}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        for child, own in zip(self.children, state["children"], strict=True):
            child.restore_state(own)

    def provenance(self) -> dict[str, Any]:
        facts = {f"{at + 1}. {child.name}": child.provenance() for at, child in enumerate(self.children)}
        return {name: fact for name, fact in facts.items() if fact}

    def run_child(self, position: int, batch: Batch) -> Rewritten:
        child, given = self.children[position], self._given_children[position]
        keys = derive(derive(batch.keys, position), child.seed)
        if given.epoch or given.copy_number:
            keys = derive(derive(keys, given.epoch), given.copy_number)
        return child.apply(batch.replace(keys=keys))

    def dispatch(self, batch: Batch, choices: Ints) -> Named:
        """Each row goes to the child at ``choices[row]``, together with that child's other rows."""
        groups = [(position, np.flatnonzero(choices == position)) for position in set(choices.tolist())]
        parts = [(rows, self.run_child(position, batch.take(rows))) for position, rows in groups]
        return Named(*Rewritten.merge(batch.texts, parts))

    def _handed_down(self, child: Augmenter, common: dict[str, Any]) -> dict[str, Any]:
        handed = {name: common[name] for name in (*OF_THE_DATA, "protect_defaults") if name in common}
        handed = {name: value for name, value in handed.items() if name not in child.settings()}
        return {**handed, "protect": [*child.protect, *self.protect]} if self.protect else handed


class Compose(Combinator):
    """Applies its augmenters one after the other. Edits pile up, so give each a ``p`` or a low strength.

    >>> Compose([Lambda(str.upper), Lambda(lambda text: text + "!")])("good")
    'GOOD!'
    """

    def rewrite(self, batch: Batch) -> Named:
        steps = []
        for position in range(len(self.children)):
            texts, methods = self.run_child(position, batch)
            batch = batch.replace(texts=texts)
            steps.append(methods)
        paths = list(zip(*steps, strict=True))
        names = {path: "+".join(filter(None, path)) for path in set(paths)}
        return Named(batch.texts, [names[path] for path in paths])


class OneOf(Combinator):
    """Applies one of its augmenters to each row, drawn by ``weights``. ``aug_method`` says which.

    >>> OneOf([Lambda(str.upper), Lambda(str.title)], weights=[1, 0])("good")
    'GOOD'
    """

    def __init__(
        self, augmenters: Sequence[Augmenter], weights: Sequence[float] | None = None, **common: Any
    ) -> None:
        super().__init__(augmenters, **common)
        self.weights = [1.0] * len(augmenters) if weights is None else list(np.atleast_1d(weights).tolist())
        are_numbers = all(
            isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf for weight in self.weights
        )
        if len(self.weights) != len(augmenters) or not are_numbers or not sum(self.weights):
            raise ValueError(
                f"weights= needs a number of 0 or more for each of the {len(augmenters)} augmenters, "
                f"and one above 0, not {weights!r}."
            )

    def may_rewrite(self, batch: Batch) -> Mask:
        if len(self.children) > _FEW:
            return super().may_rewrite(batch)
        found: Mask = np.logical_or.reduce([child.may_rewrite(batch) for child in self.children])
        return found

    def rewrite(self, batch: Batch) -> Named:
        totals = np.cumsum(self.weights)
        return self.dispatch(batch, np.searchsorted(totals / totals[-1], uniform(batch.keys, 0), "right"))


class Lambda(Augmenter):
    """Wraps a plain function from a text to a text. Nothing is protected from it.

    Args:
        function: It is not called for null or blank texts.
        with_rng: Also pass a ``random.Random`` that is seeded for the row, so that the output repeats.

    >>> Lambda(lambda text, rng: text + rng.choice("!"), with_rng=True)("good")
    'good!'
    """

    def __init__(self, function: Callable[..., str], *, with_rng: bool = False, **common: Any) -> None:
        super().__init__(**common)
        if not callable(function):
            raise TypeError(f"Lambda takes a function from a text to a text, not {function!r:.80}.")
        self.function = function
        self.with_rng = check.switch("with_rng", with_rng)

    def rewrite(self, batch: Batch) -> list[str]:
        if not self.with_rng:
            return [self.function(text) for text in batch.texts]
        return [
            self.function(text, random.Random(key))
            for text, key in zip(batch.texts, batch.keys.tolist(), strict=True)
        ]


class _Idle(Augmenter):
    """Takes any common setting, and so shows the value that it comes to."""

    gives = "edits"

    def rewrite(self, batch: Batch) -> Edits:
        return batch.edits(())


def _agreed(children: Sequence[Augmenter], common: dict[str, Any]) -> dict[str, Any]:
    """The settings of the data that only children gave."""
    agreed: dict[str, Any] = {}
    for name in OF_THE_DATA:
        setters = [
            child
            for child in children
            if name in child.settings() or getattr(child, name) not in (None, (), {}, "en")
        ]
        values = [getattr(child, name) for child in setters]
        if name in common and name == "language":
            continue  # A child may be set to another language on purpose, to follow a translator.
        if name in common and setters:
            values.append(getattr(_Idle(**{name: common[name]}), name))
        if any(value != values[0] for value in values):
            raise ValueError(f"Augmenters that work together must agree on {name}=, but these have {values}.")
        if values:
            agreed[name] = values[0]
    return agreed
