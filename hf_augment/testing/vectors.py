"""The promises, for an augmenter that gives embeddings. Two vectors are the same up to rounding."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np
from datasets.fingerprint import Hasher

from hf_augment.testing.subject import TEXTS, Subject, dumps, expect, in_a_new_process, random_states
from hf_augment.workflows.augment import augment


def light(subject: Subject) -> None:
    augmenter, rows = subject.augmenter, subject.rows(TEXTS)
    before, expected = Hasher.hash(augmenter), augmenter(rows)
    expect(Hasher.hash(augmenter) == before, "use changed its fingerprint; load things in a cached_property")
    copy = pickle.loads(dumps(augmenter))
    expect(_are_close(subject, copy(rows), expected), "its pickled copy behaves otherwise")


def repeatable(subject: Subject) -> None:
    augmenter, dataset, states = subject.augmenter, subject.dataset(TEXTS), random_states()
    expected = augmenter(subject.rows(TEXTS))
    expect(random_states() == states, "it touched a global random state; draw from the keys")
    backwards = range(len(TEXTS))[::-1]
    ways = {
        "in reverse order": dataset.select(backwards).map(augmenter, batched=True).select(backwards)[:],
        "unbatched": dataset.map(augmenter)[:],
        "in Arrow format": dataset.with_format("arrow").map(augmenter, batched=True).to_dict(),
        "as a transform": dataset.with_transform(augmenter)[:],
    }
    for way, found in ways.items():
        expect(_are_close(subject, found, expected), f"the same rows came out otherwise {way}")
    other = augmenter.at(copy=augmenter.copy_number + 1)(subject.rows(TEXTS))
    expect(not _are_close(subject, other, expected), "another copy number gave the same vectors")


def repeatable_across_processes(subject: Subject) -> None:
    augmenter, rows = subject.augmenter, subject.rows(TEXTS)
    expected = augmenter(rows)
    mapped = subject.dataset(TEXTS).map(augmenter, batched=True, num_proc=2)
    expect(_are_close(subject, mapped[:], expected), "num_proc=2 gave other rows")
    expect(_are_close(subject, in_a_new_process(augmenter, rows), expected), "a new process gave other rows")


def lossless_and_total(subject: Subject) -> None:
    dataset = subject.dataset([None, "", "  ", "?!", "ᚠᚢᚦ", "\x00", "word " * 1000, *TEXTS])
    mapped = dataset.map(subject.augmenter, batched=True)
    expect(mapped.select_columns(dataset.column_names)[:] == dataset[:], "a text or another column changed")
    vectors = _vectors(subject, mapped[:])
    expect(np.isfinite(vectors).all() and not vectors[:3].any(), "a null or blank text did not get zeros")


def no_leaks(subject: Subject) -> None:
    dataset = subject.dataset(TEXTS)
    grown = augment(dataset, subject.augmenter, n=2)
    sources = dataset[list(grown["aug_source"])]
    expect(
        grown.select_columns(dataset.column_names)[:] == sources, "a row differs from its source's columns"
    )
    vectors = _vectors(subject, grown[:])
    expect(
        len(np.unique(vectors, axis=0)) == len(vectors) > len(dataset), "a vector came twice, or none came"
    )


def _vectors(subject: Subject, rows: Any) -> Any:
    return np.array(rows[vars(subject.augmenter)["embedding_column"]])


def _are_close(subject: Subject, first: Any, second: Any) -> bool:
    return np.allclose(_vectors(subject, first), _vectors(subject, second), atol=1e-4)


CHECKS = [light, repeatable, lossless_and_total, no_leaks]
