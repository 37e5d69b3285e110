"""The base class of every augmenter."""

from __future__ import annotations

import functools
import os
import re
from abc import abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, Literal, Self, overload

import numpy as np

from hf_augment.core import direct_map
from hf_augment.core import settings as check
from hf_augment.core.batch import Answer, Batch, Named, Rewritten
from hf_augment.core.columns import Layout, find_layout
from hf_augment.core.configurable import Configurable, fitted
from hf_augment.core.epoch import SharedEpoch
from hf_augment.core.keys import uniform
from hf_augment.core.labels import is_missing
from hf_augment.core.rows import Changes, Rows, Strings, view, whole
from hf_augment.core.source import Source
from hf_augment.text.kernel import Ints, Mask
from hf_augment.text.language import base_code
from hf_augment.text.protection import Protected, Protection
from hf_augment.text.splice import Edits, splice
from hf_augment.text.texts import Texts

_CHANCE_DRAW = -2
_PART_BYTES = 1 << 19
_BARE_TEXTS = Layout(("text",), ("text",), None, False)


class Augmenter(Configurable):
    """Rewrites texts in a string, a list, a row, a batch or a table. A subclass writes ``rewrite``.

    Args:
        column: The text column, or a list of them for sentence pairs. By default ``text``, else the only
            string column that is not the label.
        output_column: Write there, and keep the source column.
        label_column: By default ``label``, ``labels`` or the only ``ClassLabel``.
        seed: With the epoch, the copy number and a row's text, it decides what becomes of the row.
        p: The chance that a row is rewritten.
        language: Picks the lexicon, stop words, negations and the language to translate from.
        protect: More words, phrases and compiled patterns to leave alone.
        protect_defaults: Leave negations, question words, numbers, URLs, mentions and markup alone.
        tags: Columns with a tag for each token; ``column`` then holds tokens. A mapping gives the names of
            integer tags that are not a ``ClassLabel``.
        spans: Columns of character spans, which move with the text.
        passthrough: Columns that look derived from the text, but are not.
    """

    # "edits" keep annotations; "text" does not. "new text" owes nothing to the row but its label.
    gives: Literal["edits", "text", "new text", "vectors"] = "text"
    needs_labels: bool = False
    needs_fit: bool = False
    # True for a method with no model, whose rows cost too little to store in small pieces or to want a GPU.
    is_quick: bool = False
    # True for a method whose costly work on a text serves all its copies and epochs.
    remembers: bool = False
    # False for a method that works alike in every language, which the workflows then do not check.
    uses_language: bool = True
    # Columns derived from the text, for `batch.column`. A row whose text changes gets a null in them.
    reads: tuple[str, ...] = ()
    # The settings that shape what `learn` learns. A copy with another value for one is not fitted.
    fit_settings: tuple[str, ...] = ()
    # The default protections, from `text.flags`, that it is this augmenter's whole job to touch.
    may_change: int = 0

    # Hashes of the rows that `fit` saw.
    fitted_on_: Ints | None = None

    def __init__(
        self,
        *,
        column: str | Sequence[str] | None = None,
        output_column: str | Sequence[str] | None = None,
        label_column: str | None = None,
        seed: int = 0,
        p: float = 1.0,
        language: str = "en",
        protect: Collection[Protected] | Protected = (),
        protect_defaults: bool = True,
        tags: str | Sequence[str] | Mapping[str, Sequence[str] | None] | None = None,
        spans: str | Sequence[str] | None = None,
        passthrough: str | Sequence[str] = (),
    ) -> None:
        self.column = check.strings("column", column)
        self.output_column = check.strings("output_column", output_column)
        if label_column is not None and not isinstance(label_column, str):
            raise ValueError(f"label_column= must be one column's name, not {label_column!r}.")
        self.label_column = label_column
        self.seed = check.whole("seed", seed)
        self.p = check.fraction("p", p)
        self.language = base_code(language)
        self.protect = _protected(protect)
        self.protect_defaults = check.switch("protect_defaults", protect_defaults)
        self.tags = {
            name: check.strings("tags", tags[name]) or None if isinstance(tags, Mapping) else None
            for name in check.strings("tags", tags)
        }
        self.spans = check.strings("spans", spans)
        self.passthrough = check.strings("passthrough", passthrough)
        self._epoch = SharedEpoch()
        self.copy_number = 0
        self._refuse_impossible()

    @abstractmethod
    def rewrite(self, batch: Batch) -> Answer:
        """A text for each row, or ``batch.edits(...)``. Draw at random from ``batch.keys`` alone."""

    def may_rewrite(self, batch: Batch) -> Mask:
        """False for a row that no copy will change, which spares ``augment`` its further tries."""
        return np.ones(len(batch), np.bool_)

    def learn(self, batch: Batch) -> None:
        """The hook behind ``fit``, for a subclass with ``needs_fit``. End fitted attributes with ``_``."""
        raise NotImplementedError(f"{self.name} sets needs_fit, so it must define learn(batch).")

    def provenance(self) -> dict[str, Any]:
        """What a dataset card should say beyond the settings, such as the models' revisions."""
        return {}

    @overload
    def __call__(self, data: str, *positions: Any) -> str: ...
    @overload
    def __call__(self, data: list[str], *positions: Any) -> list[str]: ...
    @overload
    def __call__(self, data: Any, *positions: Any) -> Any: ...
    def __call__(self, data: Any, *positions: Any) -> Any:
        """Rewrite ``data``, and answer in the same form. ``map``'s indices and rank are ignored."""
        if data is None or isinstance(data, str):
            return self([data])[0]
        return direct_map.answer(self, view(data, self._first_column, bool(self.tags)), self._changes)

    def fit(self, dataset: Any, *, exclude: Collection[str] = ()) -> Self:
        """Learn from a ``Dataset`` of training rows, if this method learns. Returns the augmenter.

        Args:
            exclude: Texts to leave out of a ``pool=``, such as those of your test set.
        """
        if self.needs_fit:
            source = self.read(whole(dataset, self._first_column, bool(self.tags)), refuse_stale=False)
            batch = source.batch(np.zeros(source.size, np.int64)).replace(origins=source.origins())
            visible = np.flatnonzero([bool(text.strip()) for text in batch.texts])
            if not len(visible):
                raise ValueError(f"{self.name} has nothing to learn from: the data has no text.")
            batch = batch.take(visible)
            batch.excluded = _excluded(exclude)
            before = dict(vars(self))
            try:
                self.fit_batch(batch, np.unique(source.hashes))
            except BaseException:  # Half of a new fit must not pass for a whole one.
                self.__dict__ = before
                raise
        return self

    def fit_batch(self, batch: Batch, row_hashes: Ints) -> None:
        self.learn(batch)
        self.fitted_on_ = row_hashes

    @property
    def original_share(self) -> float | None:
        """The ``original_share`` that this method recommends, which ``augment`` takes if it is given none."""
        return None

    @property
    def is_idle(self) -> bool:
        """Whether its fit has decided to change nothing, which is then no fault."""
        return False

    @property
    def is_ready(self) -> bool:
        return not self.needs_fit or self.fitted_on_ is not None

    def rows_seen(self) -> Ints:
        """Hashes of the rows that this augmenter, or any inside it, has learned from."""
        return np.empty(0, np.int64) if self.fitted_on_ is None else self.fitted_on_

    def with_settings(self, **changes: Any) -> Self:
        changed = super().with_settings(**changes)
        changed.set_epoch(self.epoch)
        changed.copy_number = self.copy_number
        return changed

    def adopt_state(self, other: Any) -> None:
        if self.is_fitted_like(other):
            super().adopt_state(other)

    def is_fitted_like(self, other: Augmenter) -> bool:
        return all(_is_same(getattr(self, name), getattr(other, name)) for name in self.fit_settings)

    def saved_state(self) -> dict[str, Any]:
        return fitted(vars(self))

    def restore_state(self, state: dict[str, Any]) -> None:
        vars(self).update(fitted(state))

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Write the settings and what was learned, as JSON and safetensors. Other files there are kept."""
        from hf_augment.core.saving.writing import write

        write(self, folder)

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: str | None = None,
        classes: Sequence[type] = (),
        **settings: Any,
    ) -> Self:
        """Load from a folder or a Hub repository. ``Augmenter.from_pretrained`` loads one of any class.

        Args:
            classes: Your own classes that the saved augmenter is made of.
            settings: Settings to change, such as ``column=`` or ``device=``.
        """
        from hf_augment.core.saving import hub, reading

        return reading.read(cls, hub.locate(name, revision, token), classes, settings)

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, token: str | None = None, **options: Any
    ) -> Any:
        """Save to a model repository, in one commit. ``options`` are those of ``HfApi.upload_folder``."""
        from hf_augment.core.saving import hub

        return hub.push(self, repo_id, check.switch("private", private), token, **options)

    @property
    def epoch(self) -> int:
        epoch: int = self._epoch.cell.value
        return epoch

    def set_epoch(self, epoch: int) -> None:
        """Move to that epoch's random stream, in this process and in data-loader workers."""
        self._epoch.cell.value = check.whole("epoch", epoch)

    def at(self, *, epoch: int | None = None, copy: int | None = None) -> Self:
        """The same augmenter on another random stream."""
        other = object.__new__(type(self))
        vars(other).update(
            vars(self),
            _epoch=SharedEpoch(self.epoch if epoch is None else check.whole("epoch", epoch)),
            copy_number=self.copy_number if copy is None else check.whole("copy", copy),
        )
        return other

    @functools.cached_property
    def protection(self) -> Protection:
        return Protection.of(self.language, self.protect, self.protect_defaults)

    def layout(self, rows: Rows, *, refuse_stale: bool = True) -> Layout:
        """Where these rows keep their text and label."""
        if isinstance(rows, Strings):
            if self.tags or self.spans or self.reads or self.needs_labels:
                raise ValueError(
                    f"{self.name} needs whole rows here, not bare texts: pass a dict, or use map."
                )
            return _BARE_TEXTS
        shape = rows.shape()
        if shape is None or not refuse_stale:
            return find_layout(self, rows.kinds(), rows.features, refuse_stale=refuse_stale)
        if shape not in self._last_layout:
            self._last_layout.clear()
            # Holding the features keeps their id, which is part of the shape, from being used again.
            self._last_layout[shape] = find_layout(self, rows.kinds(), rows.features), rows.features
        return self._last_layout[shape][0]

    def read(self, rows: Rows, *, refuse_stale: bool = True) -> Source:
        return Source(self, rows, self.layout(rows, refuse_stale=refuse_stale), judges_tags=refuse_stale)

    def apply(self, batch: Batch) -> Rewritten:
        """``rewrite`` on the share ``p`` of a batch, with its answer checked and spliced."""
        self.require_fit()
        if self.is_quick and len(batch) > 1 and len(batch.texts.data) > 4 * _PART_BYTES:
            # The tables of a part's words stay in the processor's cache, and out of the way of memory.
            parts = np.array_split(
                np.arange(len(batch)), min(len(batch), len(batch.texts.data) // _PART_BYTES)
            )
            texts, methods = zip(*(self.apply(batch.take(rows)) for rows in parts), strict=True)
            return Rewritten(Texts.concatenate(texts), [method for part in methods for method in part])
        if self.p == 1:
            return self._settle(batch, self.rewrite(batch))
        rows = self.chosen_rows(batch.keys)
        part = batch.take(rows)
        return Rewritten.merge(batch.texts, [(rows, self._settle(part, self.rewrite(part)))] if part else [])

    def chosen_rows(self, keys: Ints) -> Ints:
        return np.flatnonzero(uniform(keys, _CHANCE_DRAW) < self.p)

    def require_fit(self) -> None:
        if not self.is_ready:
            raise ValueError(f"{self.name} learns from your data: call fit(dataset) first, or use augment.")

    def require_texts(self, user: str) -> None:
        if self.gives == "vectors":
            raise ValueError(
                f"{user} needs new texts, and {self.name} gives embeddings, which no text stands for. "
                "Use it alone, in augment, fit_resample or compare."
            )

    def permitted(self, batch: Batch, edits: Edits) -> Edits:
        """The proposed edits that break no protection."""
        protection = self.protection
        edits = edits.only(~protection.forbidden(batch.texts, edits, self.may_change))
        return edits.only(~protection.makes_negation(batch.texts, edits)[edits.rows])

    def _changes(self, rows: Rows) -> Changes:
        source = self.read(rows)
        copies = np.empty(source.size, np.int64)
        copies.fill(self.copy_number)
        return source.changes(source.rewrite(copies).texts)

    def _settle(self, batch: Batch, answer: Answer) -> Rewritten:
        answer, methods = answer if isinstance(answer, Named) else (answer, [self.name] * len(batch))
        if isinstance(answer, Edits):
            return Rewritten(splice(batch.texts, self.permitted(batch, answer)), methods)
        if not isinstance(answer, Texts):
            is_list = (
                isinstance(answer, Sequence) and not isinstance(answer, str) and len(answer) == len(batch)
            )
            if not is_list or not all(isinstance(text, str) for text in answer):
                fault = [each for each in answer if not isinstance(each, str)] if is_list else answer
                raise TypeError(f"{self.name} must answer with one text for each row, not {fault!r:.100}.")
            if self.tags or self.spans:
                raise TypeError(f"{self.name} says that it gives edits, but it answered with texts.")
            answer = batch.texts.reworded(answer)
        return Rewritten(answer, methods)

    @property
    def _first_column(self) -> str | None:
        return self.column[0] if self.column else None

    @functools.cached_property
    def _last_layout(self) -> dict[Hashable, tuple[Layout, Any]]:
        return {}

    def _refuse_impossible(self) -> None:
        is_annotated, is_pair = bool(self.tags or self.spans), len(self.column) > 1
        if is_annotated and self.gives != "edits":
            raise ValueError(
                f"{self.name} writes whole texts, so it cannot keep tags= or spans=. Use an edit."
            )
        if is_annotated and self.output_column:
            raise ValueError(
                "tags= and spans= cannot fit both the source and output_column=. Leave that out."
            )
        if self.tags and (self.spans or is_pair):
            raise ValueError("tags= takes one column of tokens, and no spans=.")
        if is_pair and self.gives == "new text":
            raise ValueError(f"{self.name} writes new texts, which would break a pair's label. Use an edit.")
        if self.output_column and len(self.output_column) != max(len(self.column), 1):
            raise ValueError("output_column= must have one name for each name in column=.")


def _is_same(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if isinstance(first, Configurable):
        settings = (list(each.settings().items()) for each in (first, second))
        is_alike = type(first) is type(second) and _is_same(*settings)
        return is_alike and all(each is vars(second).get(name) for name, each in fitted(vars(first)).items())
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_is_same, first, second))
    return bool(first == second)


def _excluded(exclude: Any) -> list[str]:
    given = exclude.dropna() if hasattr(exclude, "dropna") else exclude
    texts = [given] if isinstance(given, str) else [text for text in given if not is_missing(text)]
    # A table would pass for its columns' names.
    is_table = isinstance(exclude, Mapping) or hasattr(exclude, "columns")
    if is_table or not all(isinstance(text, str) for text in texts):
        raise TypeError(f"exclude= takes texts, as in exclude=test['text'], not {exclude!r:.80}.")
    return texts


def _protected(protect: Any) -> tuple[Protected, ...]:
    def is_pattern(entry: Any) -> bool:
        return hasattr(entry, "finditer") and isinstance(entry.pattern, str)

    entries = (protect,) if isinstance(protect, str | re.Pattern) or is_pattern(protect) else protect
    if not isinstance(entries, Collection):
        raise ValueError(f"protect= takes a list of words, phrases and compiled patterns, not {protect!r}.")
    for entry in entries:
        if not (is_pattern(entry) or (isinstance(entry, str) and entry.strip())):
            raise ValueError(f"protect= takes words, phrases and compiled patterns, not {entry!r}.")
    return tuple(sorted(set(entries), key=repr))
