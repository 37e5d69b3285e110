"""`PoolRetriever`: real unlabelled texts, labelled by a teacher."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.batch import Batch, Named
from hf_augment.core.columns import Kind, kind_of_feature
from hf_augment.core.rows import is_dataset
from hf_augment.learners.judge import Blend, Examples, best_blend, gram_hashes
from hf_augment.methods.bank import Bank, confident, self_trained
from hf_augment.methods.taught import Taught
from hf_augment.models.progress import progress
from hf_augment.text.hashing import hash_texts
from hf_augment.text.kernel import Ints
from hf_augment.text.plain import wording_hashes, wording_marks
from hf_augment.text.texts import Texts

logger = logging.getLogger(__name__)

ROUNDS, SHARE, PER_CLASS = 2, 0.7, 1000
_ROWS_AT_ONCE = 4000


class Pooled(Taught):
    """A method that may have a pool of unlabelled texts."""

    def __init__(self, pool: Any = None, **common: Any) -> None:
        super().__init__(**common)
        # Every text column is kept, since a combinator or `compare` may yet choose another.
        self.pool = None if pool is None else _as_dataset(pool)
        if pool is not None:
            self._column = _text_column(self.pool, self.column)
            # A fingerprint reads a table at once, and a list text by text.
            self._given["pool"] = self.pool

    def saved_settings(self) -> dict[str, Any]:
        """Once fitted it needs only the texts that it chose."""
        settings = super().saved_settings()
        if self.pool is not None:
            settings["pool"] = [] if self.is_ready else self.pool[self._column][:]
        return settings

    def fit_batch(self, batch: Batch, row_hashes: Ints) -> None:
        self.pool_hashes_ = np.empty(0, np.int64)
        super().fit_batch(batch, row_hashes)

    def rows_seen(self) -> Ints:
        return np.union1d(super().rows_seen(), self.pool_hashes_) if self.is_ready else super().rows_seen()

    def retrieved(
        self, batch: Batch, examples: Examples, blend: Blend, rounds: int, share: float, per_class: int
    ) -> tuple[Bank, list[str]]:
        """The pool's texts by class, and those that the teacher learned from, which are the first read."""
        found: list[list[str]] = [[] for _ in examples.names]
        judge, first = None, []
        for texts in self._pool_parts(batch):
            vectors = self.learner.embedder.embed(texts)
            if judge is None:
                judge, first = self_trained(examples, blend, texts, vectors, rounds), texts
            for own, rows in zip(found, confident(judge, gram_hashes(texts), vectors, share), strict=True):
                own += [texts[row] for row in rows[: per_class - len(own)]]
            if np.median(list(map(len, found))) >= per_class:
                break
        if judge is None:
            remedy = " A saved augmenter keeps no pool: to fit it again, call with_settings(pool=...)."
            raise ValueError(
                "pool= has no text that is not blank, a labelled row or excluded." + remedy * (not self.pool)
            )
        bank = Bank.of(found, examples)
        if empty := [self.classes_.shown(number) for number, own in enumerate(bank.texts) if not own]:
            logger.warning("The pool has no text for the classes %.200r, so they get no rows from it.", empty)
        used = [*first, *(text for own in bank.texts for text in own)]
        self.pool_hashes_ = np.union1d(hash_texts(Texts.of(used)), wording_marks(used))
        return bank, first

    def _pool_parts(self, batch: Batch) -> Iterator[list[str]]:
        """In random order, without blanks, repeats, training rows and excluded texts."""
        pool: Any = self.pool
        order, table = np.random.default_rng(self.seed).permutation(len(pool)), pool.with_format("arrow")
        barred = np.concatenate([self.wordings_, wording_hashes([*batch.excluded, ""])])
        with progress(len(order), "Labelling the pool", "text") as bar:
            for start in range(0, len(order), _ROWS_AT_ONCE):
                rows = np.sort(order[start : start + _ROWS_AT_ONCE]).tolist()
                texts = table[rows][self._column].fill_null("").to_pylist()
                hashes, firsts = np.unique(wording_hashes(texts), return_index=True)
                if kept := list(compress((texts[at] for at in firsts), ~np.isin(hashes, barred))):
                    yield kept
                barred = np.concatenate([barred, hashes])
                bar.update(len(rows))


class PoolRetriever(Pooled):
    """Answers a row with an unlabelled text that a teacher confidently puts in the row's class.

    The new rows are real, and their labels are the teacher's: about as right as it is, and ``aug_method``
    says so. A pool that holds texts of no class gets some of them labelled too.

    Args:
        pool: A list of texts or a ``Dataset``; on the command line, a file. Any labels in it are ignored.
        rounds: Of self-training on the pool.
        share: The share to keep of the texts that the teacher puts in a class: the surest.
        per_class: The most texts to keep for a class. The pool is read until half the classes have them.
    """

    fit_settings = ("pool", "rounds", "share", "per_class", "teacher", "descriptions")

    def __init__(
        self,
        pool: Any,
        *,
        rounds: int = ROUNDS,
        share: float = SHARE,
        per_class: int = PER_CLASS,
        **common: Any,
    ) -> None:
        if pool is None:
            raise ValueError(f"{self.name} needs pool=: a list of unlabelled texts, or a Dataset.")
        super().__init__(pool, **common)
        self.rounds = check.whole("rounds", rounds)
        self.share = check.fraction("share", check.positive("share", share))
        self.per_class = check.whole("per_class", per_class, 1)

    def learn(self, batch: Batch) -> None:
        examples = self.embedded(*self.read_classes(batch))
        settings = self.rounds, self.share, self.per_class
        self.bank_ = self.retrieved(batch, examples, best_blend(examples), *settings)[0]

    def rewrite(self, batch: Batch) -> Named:
        texts = self.bank_.draw(batch, self.classes_.numbers(batch, self.name))
        return Named(texts, [f"{self.name} (model-labelled)"] * len(batch))


def _as_dataset(pool: Any) -> Any:
    """With text columns alone."""
    import pyarrow as pa
    from datasets import Dataset

    if not isinstance(pool, Dataset):
        try:
            if isinstance(pool, str | bytes | dict) or hasattr(pool, "columns") or is_dataset(pool):
                raise TypeError
            pool = sorted(pool, key=repr) if isinstance(pool, set | frozenset) else pool
            return Dataset(pa.table({"text": pa.array(list(pool), pa.large_string(), from_pandas=True)}))
        except (TypeError, pa.ArrowException):
            raise TypeError(f"pool= takes a list of texts or one Dataset, not {pool!r:.80}.") from None
    textual = [name for name, feature in pool.features.items() if kind_of_feature(feature) is Kind.TEXT]
    is_plain = textual == pool.column_names and pool.format["type"] is None
    return pool if is_plain else pool.with_format(None).select_columns(textual)


def _text_column(pool: Any, columns: tuple[str, ...]) -> str:
    textual: list[str] = pool.column_names
    usual = [name for name in (*columns, "text") if name in textual][:1]
    names = usual or [name for name in textual if name not in ("label", "labels")]
    if len(names) != 1:
        raise ValueError(f"pool= has the text columns {textual}. Pass the one with the texts: pool[name].")
    return names[0]
