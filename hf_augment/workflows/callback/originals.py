"""Where the original texts are: in ``dataset=``, in the loader's own rows, or only in their token ids."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import dropwhile, islice
from typing import Any

from datasets import Dataset

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Kind, find_layout, kind_of_feature
from hf_augment.core.rows import Dictionary
from hf_augment.workflows.callback.examples import IDS, Columns, Row, columns_of, fetch, unpadded
from hf_augment.workflows.callback.feed import Feed

_HARD_TO_DECODE = "Zoë's CAFÉ isn't  open ,\nnor 東京 🙂"
# As in "Review:" and "[INST]".
_MARKER = re.compile(r".*[^\W\d][:\]>]")
_FEWEST_TEXTS = 8
SAME_ROWS = "dataset= must hold the rows of the trainer's train_dataset, in the same order"


class Decoder:
    """Texts from token ids, for a tokenizer that loses nothing."""

    def __init__(self, tokenizer: Any, column: str) -> None:
        self.column, self._tokenizer = column, tokenizer

    def is_exact(self) -> bool:
        (text,) = self([{IDS: self._tokenizer(_HARD_TO_DECODE)[IDS]}])
        return text is not None and text.lstrip(" ") == _HARD_TO_DECODE

    def __call__(self, rows: Iterable[Row]) -> list[str | None]:
        """``None`` where the text would not give the same ids again, as for a pair or half a character."""
        special = set(self._tokenizer.all_special_ids)
        inner = []
        for row in rows:
            backwards = list(dropwhile(special.__contains__, reversed(unpadded(row, IDS))))
            inner.append(list(dropwhile(special.__contains__, reversed(backwards))))
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        texts = [self._tokenizer.decode(ids, **options) for ids in inner]
        again = self._tokenizer(texts, add_special_tokens=False, verbose=False)[IDS]
        return [text if old == new else None for text, old, new in zip(texts, inner, again, strict=True)]


class Originals:
    """The raw columns for the loader's rows. With no ``dataset``, they come from those rows themselves."""

    def __init__(self, dataset: Any = None, decoder: Decoder | None = None, features: Any = None) -> None:
        self.dataset = dataset.with_format(None) if isinstance(dataset, Dataset) else dataset
        self.decoder = decoder
        self.features: Mapping[str, Any] = getattr(dataset, "features", features) or {}
        self._names: list[str] | None = None

    def keep(self, names: list[str]) -> None:
        """Read only these columns from now on."""
        self._names = names
        if isinstance(self.dataset, Dataset):
            self.dataset = self.dataset.with_format(
                None, columns=[name for name in names if name in self.features]
            )

    def at(self, indices: list[int], rows: list[Row]) -> Columns:
        if isinstance(self.dataset, Dataset):
            return dict(self.dataset[indices])
        return self.of(rows if self.dataset is None else fetch(self.dataset, indices))

    def of(self, rows: list[Row]) -> Columns:
        if not isinstance(rows[0], Mapping):
            raise ValueError(f"{SAME_ROWS}, each a dict of columns, not {rows[0]!r:.80}.")
        columns = columns_of(rows, [name for name in self._names or rows[0] if name in rows[0]])
        return {**columns, self.decoder.column: self.decoder(rows)} if self.decoder else columns

    def beside(self, stream: Any) -> Iterator[tuple[Row, Row]]:
        """Each row of the stream, with the row that holds its raw columns."""
        others = None if self.dataset is None else iter(self.dataset)
        for row in stream:
            other = row if others is None else next(others, None)
            if other is None:
                raise ValueError(f"{SAME_ROWS}, but it has fewer.")
            yield row, other

    def kinds(self, columns: Columns) -> dict[str, Kind]:
        found = Dictionary(columns, is_batch=True).kinds()
        return {
            name: kind_of_feature(self.features[name]) if name in self.features else found[name]
            for name in found
        }


def find_originals(
    augmenter: Augmenter, given: Any, feed: Feed, rows: list[Row], tokenizer: Any
) -> Originals:
    """``rows`` are a sample of the loader's."""
    if given is not None:
        return _given(augmenter, given, feed, rows)
    own = Originals(feed.dataset) if isinstance(feed.dataset, Dataset) else _own(feed)
    try:
        find_layout(augmenter, own.kinds(own.at([0], rows)), refuse_stale=False)
    except ValueError as cause:
        if tokenizer is not None and IDS in rows[0] and len(augmenter.column) < 2 and not augmenter.tags:
            decoder = Decoder(tokenizer, augmenter.column[0] if augmenter.column else "text")
            if decoder.is_exact() and (texts := decoder(rows)).count(None) <= len(rows) // 2:
                _refuse_template(augmenter, set(filter(None, texts)))
                return Originals(decoder=decoder, features=own.features)
        raise ValueError(
            f"AugmentCallback cannot find the text in the trainer's rows, nor decode it exactly. ({cause}) "
            f"Write AugmentCallback({augmenter!r}, dataset=train_dataset), with a dataset that has the text."
        ) from None
    return own


def _refuse_template(augmenter: Augmenter, texts: set[str]) -> None:
    """A prompt's fixed words would be edited like the rest, and so would an answer that follows them."""
    counts: Counter[str] = Counter()
    for words in map(str.split, texts):
        counts.update({" ".join(words[:3]), " ".join(words[-3:]), *filter(_MARKER.fullmatch, words)})
    shared = [part for part, count in counts.items() if count >= max(_FEWEST_TEXTS, 0.9 * len(texts))]
    if shared:
        raise ValueError(
            f"The trainer's rows seem to be made from a template: they share {min(shared)!r:.80}. Write "
            f"AugmentCallback({augmenter!r}, dataset=train_dataset, preprocess=tokenize), with the dataset "
            "that has the bare text, and the batched function that made the trainer's rows."
        )


def _own(feed: Feed) -> Originals:
    return Originals(features=getattr(feed.dataset, "features", None))


def _given(augmenter: Augmenter, given: Any, feed: Feed, rows: list[Row]) -> Originals:
    originals = Originals(given)
    if not feed.is_stream:
        size = len(given) if hasattr(given, "__len__") else "a stream of"
        if size != len(feed.dataset):
            raise ValueError(f"{SAME_ROWS}, but it has {size} rows for the trainer's {len(feed.dataset)}.")
        return originals
    ((_, first),) = islice(originals.beside(rows), 1)
    layout = find_layout(augmenter, originals.kinds(originals.of([first])), refuse_stale=False)
    # A stream's own text stays in step with it, however it is shuffled and sharded.
    if all(name in rows[0] for name in (*layout.texts, *augmenter.tags, *augmenter.spans)):
        return Originals(features=originals.features)
    return originals
