"""The rows that a study trains on and the rows that it scores on, kept apart."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from datasets import Dataset

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout
from hf_augment.core.labels import is_missing
from hf_augment.learners.task import CLASSIFICATION, REGRESSION, Row, Task
from hf_augment.text.kernel import Floats, Ints
from hf_augment.text.plain import plain_form, wording_marks
from hf_augment.workflows import provenance
from hf_augment.workflows.prepare import held_out_splits
from hf_augment.workflows.reading import labels_of, rows_of
from hf_augment.workflows.split import refuse_untraceable, train_test_split

_FEW_CLASSES = 10


class Size(NamedTuple):
    """A training sample's size: rows for each class, or a share or number of all rows, or neither."""

    per_class: int | None = None
    train_size: float | None = None


@dataclass(frozen=True)
class Part:
    """Labelled originals, with only the columns that a study needs."""

    dataset: Dataset
    rows: list[Row]
    labels: list[Any]

    def take(self, places: Any) -> Part:
        places = list(map(int, places))
        # In memory, so that augmenting it leaves no files beside the user's data.
        dataset = Dataset(self.dataset.with_format("arrow")[places], self.dataset.info.copy())
        dataset.info.description = ""
        return Part(dataset, [self.rows[at] for at in places], [self.labels[at] for at in places])


@dataclass(frozen=True)
class StudyData:
    train: Part
    test: Part
    task: Task
    layout: Layout
    scored_on: str
    held_out: frozenset[str]  # the plain form of every row that may not be trained on
    notes: list[str]

    @classmethod
    def of(cls, data: Any, layout: Layout, reader: Augmenter, kind: str | None) -> StudyData:
        if isinstance(data, Dataset):
            whole = _originals(data, layout, reader)
            split = train_test_split(whole.dataset, column=layout.texts)
            train, test = (_originals(split[name], layout, reader) for name in ("train", "test"))
            scored_on, held_out = "a fifth of the data", test.rows
        else:
            train = _originals(data["train"], layout, reader)
            name, test = _scored_split(data, layout, reader)
            others = [
                split
                for key, split in data.items()
                if not key.startswith("train") and set(layout.texts) <= set(split.column_names)
            ]
            scored_on = f"the {name} split"
            held_out = [
                row for split in others for row in rows_of(provenance.without_copies(split), layout.texts)
            ]
        forms = frozenset(map(plain_form, held_out))
        kept = [at for at, row in enumerate(train.rows) if plain_form(row) not in forms]
        repeated = len(train.rows) - len(kept)
        notes = (
            [f"Training rows left out because they repeat a held-out text: {repeated:,}."] if repeated else []
        )
        train = train.take(kept)
        if not train.rows:
            raise ValueError("No labelled training row is left that does not repeat a held-out text.")
        task = Task.of(train.labels + test.labels, kind)
        notes += _check_labels(task, train, test, layout.class_names, may_be_scores=kind is None)
        return cls(train, test, task, layout, scored_on, forms, notes)

    def sample(self, size: Size, seed: int) -> Part:
        """For one seed, a smaller sample is part of every larger one."""
        order = np.random.default_rng(seed).permutation(len(self.train.rows))
        if size.per_class:
            return self.train.take(
                _first_of_each_class(order, self.task.targets(self.train.labels), size.per_class)
            )
        count = size.train_size or 1.0
        rows = int(count) if isinstance(count, numbers.Integral) else max(2, round(count * len(order)))
        return self.train.take(order[:rows])

    def distinct(self, sizes: list[Size]) -> list[Size]:
        """From the smallest to the largest, and one for each number of rows."""
        by_rows = {len(self.sample(size, 0).rows): size for size in reversed(sizes)}
        return [by_rows[rows] for rows in sorted(by_rows)]

    def check_size(self, size: Size) -> list[str]:
        """Refuses a size that cannot be, and gives notes on one that falls short."""
        if isinstance(size.train_size, numbers.Integral) and int(size.train_size) > len(self.train.rows):
            raise ValueError(
                f"train_size={size.train_size} is more than the {len(self.train.rows)} training rows."
            )
        if not size.per_class:
            return []
        if self.task.kind == REGRESSION:
            raise ValueError("per_class= needs classes, but the labels are scores. Use train_size=.")
        short = int((self.task.targets(self.train.labels).sum(0) < size.per_class).sum())
        return [f"Classes with fewer than {size.per_class} training rows: {short}."] if short else []

    def refuse_if_informed(self, name: str, augmenter: Augmenter, data: Any) -> None:
        """Refuses an augmenter that was fitted on a held-out row, or on a copy of one."""
        seen = augmenter.rows_seen()
        if len(seen) and any(np.isin(seen, barred).any() for barred in self._barred(augmenter, data)):
            raise ValueError(
                f"{name} was fitted on rows that are held out for scoring, or on copies of them. "
                "Pass it unfitted: compare fits a copy on each run's training sample."
            )

    def _barred(self, augmenter: Augmenter, data: Any) -> Iterator[Ints]:
        yield wording_marks(self.held_out)
        for split in [data] if isinstance(data, Dataset) else data.values():
            if not set(self.layout.texts) <= set(split.column_names):
                continue
            sources, is_original = provenance.sources_and_originals(split)
            is_held = np.array(
                [plain_form(row) in self.held_out for row in rows_of(split, self.layout.texts)], bool
            )
            # A copy with no original beside it may have come from anywhere.
            is_foreign = is_held | ~np.isin(sources, sources[is_original & ~is_held])
            readable = [
                self.layout.texts,
                *([self.layout.outputs] * (set(self.layout.outputs) <= set(split.column_names))),
            ]
            for columns in readable:
                hashes = provenance.hashes(split, augmenter, columns)
                yield np.setdiff1d(hashes[is_foreign], hashes[is_original & ~is_held])


def _originals(split: Dataset, layout: Layout, reader: Augmenter) -> Part:
    """Without copies, the repeats that ``original_share`` adds, and rows that lack a text or a label."""
    refuse_untraceable(split)
    sources, is_original = provenance.sources_and_originals(split)
    rows, labels = rows_of(split, layout.texts), labels_of(split, layout)
    kept = {
        (sources[at], rows[at]): at
        for at in np.flatnonzero(is_original).tolist()
        if not is_missing(labels[at]) and any(map(str.strip, rows[at]))
    }
    needed = split.with_format(None).select_columns(
        [*layout.texts, layout.label, *reader.spans, *reader.reads]
    )
    return Part(needed, rows, labels).take(kept.values())


def _scored_split(data: Mapping[str, Dataset], layout: Layout, reader: Augmenter) -> tuple[str, Part]:
    for name in held_out_splits(data):
        if layout.label not in data[name].column_names:
            continue
        if missing := [column for column in layout.texts if column not in data[name].column_names]:
            raise ValueError(f"The {name} split has no column {missing[0]!r}.")
        own_names = getattr(data[name].features[layout.label], "names", None)
        if own_names and layout.class_names and tuple(own_names) != layout.class_names:
            raise ValueError(f"The classes of the {name} split, {own_names!r:.200}, are not those of train.")
        part = _originals(data[name], layout, reader)
        # Benchmarks hide their test labels as -1, in plain integer columns too.
        if any(label != -1 for label in part.labels):
            return name, part
    raise ValueError(
        f"None of the splits {list(data)} is a labelled validation or test split. "
        "Pass data['train'], and compare splits it."
    )


def _check_labels(task: Task, train: Part, test: Part, names: Any, *, may_be_scores: bool) -> list[str]:
    """Refuses labels that leave nothing to compare, and gives notes on those that skew it."""
    learned, asked = (task.targets(part.labels) for part in (train, test))
    if len(np.unique(learned, axis=0)) < 2:
        raise ValueError(
            f"Every training row has the label {train.labels[0]!r:.80}, so there is nothing to learn."
        )
    if task.kind == REGRESSION:
        # One blank cell makes floats of a file's whole numbers.
        values = np.unique(learned)
        may_be_classes = may_be_scores and len(values) <= _FEW_CLASSES and not (values % 1).any()
        note = (
            "The labels are floats, and so taken for scores. If they are classes, set task='classification'."
        )
        return [note] * may_be_classes
    are_numbers = task.kind == CLASSIFICATION and not names and not isinstance(task.classes[-1], str)
    if (
        may_be_scores
        and are_numbers
        and task.width > _FEW_CLASSES
        and np.median(learned.sum(0) + asked.sum(0)) <= 2
    ):
        raise ValueError(
            f"The labels are {task.width} different numbers, most of them on a row or two. "
            "Say what they are with task='regression' or task='classification'."
        )
    if not (learned.any(0) & asked.any(0)).any():
        raise ValueError(
            f"The held-out labels, such as {test.labels[0]!r:.80}, are not among the training ones, such as "
            f"{train.labels[0]!r:.80}. Encode every split alike, or for scores set task='regression'."
        )
    one_sided: dict[str, Any] = {
        "Classes with no training row, which no model can get right": asked.any(0) & ~learned.any(0),
        "Classes with no held-out row, which the scores say little about": learned.any(0) & ~asked.any(0),
    }
    shown = [names[name] if names and not task.is_multi_hot else name for name in task.classes]
    unlabelled = "The label -1 is taken for a class. If it means no label, make it None."
    return [unlabelled] * (are_numbers and -1 in task.classes) + [
        f"{note}: {list(compress(shown, found))!r:.200}." for note, found in one_sided.items() if found.any()
    ]


def _first_of_each_class(order: Ints, targets: Floats, count: int) -> Ints:
    in_order = targets[order]
    return order[((in_order.cumsum(0) <= count) & (in_order > 0)).any(1)]
