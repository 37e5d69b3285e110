"""One check for each promise. They read the output as plain strings, and so do not trust the engine."""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable
from typing import Any

from datasets import Dataset
from datasets.fingerprint import Hasher

from hf_augment.core.augmenter import Augmenter
from hf_augment.testing import vectors
from hf_augment.testing.subject import (
    TEXTS,
    ContractError,
    Subject,
    dumps,
    expect,
    in_a_new_process,
    random_states,
)
from hf_augment.text import flags
from hf_augment.workflows.augment import augment

_COPIES = 8
_LEAKED = re.compile(r"\[(?:UNK|MASK|PAD|CLS|SEP)\]|##|<(?:unk|mask|pad|/?s)>|\ufffd|▁")
_DELICATE = (
    "Why does the shop not answer? Write to help@example.org or @kettles about order 4711, dear {name}. "
    "The <b>large</b> parcel from https://example.org/a?b=1 never arrived #late $KTL with my gift card."
)
_PROTECTED = {
    flags.NUMBER: ("4711",),
    flags.VERBATIM: (
        "help@example.org",
        "@kettles",
        "{name}",
        "<b>",
        "</b>",
        "https://example.org/a?b=1",
        "#late",
        "$KTL",
    ),
    flags.KEPT: ("gift card",),
}
_PROTECTED_FROM_EDITS = {flags.NEGATED: ("not answer", "never arrived"), flags.QUESTION: ("Why",)}
_NEGATION = re.compile(r"\b(?:not|never|no|cannot|nothing|none|without)\b|n't\b", re.IGNORECASE)


def check_augmenter(augmenter: Augmenter, *, across_processes: bool = True) -> None:
    """Raises an ``AssertionError`` that names each promise that the augmenter breaks.

    The texts are English. One that learns and is not fitted is fitted, as a copy, on a few of them.

    Args:
        across_processes: Also try ``num_proc`` and a new interpreter, which takes some seconds.
    """
    subject = Subject(augmenter)
    checks: list[Callable[[Subject], None]] = [
        light,
        repeatable,
        lossless,
        safe_for_labels,
        never_stale,
        total,
        no_leaks,
    ]
    elsewhere = repeatable_across_processes
    if augmenter.gives == "vectors":
        checks, elsewhere = list(vectors.CHECKS), vectors.repeatable_across_processes
    failures = []
    for check in [*checks, elsewhere] if across_processes else checks:
        try:
            check(subject)
        except Exception as error:
            reason = error if isinstance(error, ContractError) else f"{type(error).__name__}: {error}"
            failures.append((f"{check.__name__.replace('_', ' ')}: {reason}", error))
    if failures:
        listed = "".join(f"\n- {reason}" for reason, _ in failures)
        raise ContractError(f"{augmenter!r} breaks the contract:{listed}") from failures[0][1]


def light(subject: Subject) -> None:
    augmenter = subject.augmenter
    before = Hasher.hash(augmenter)
    expected = augmenter(subject.rows(TEXTS))
    expect(Hasher.hash(augmenter) == before, "use changed its fingerprint; load things in a cached_property")
    expect(
        pickle.loads(dumps(augmenter))(subject.rows(TEXTS)) == expected, "its pickled copy behaves otherwise"
    )
    expect(
        Hasher.hash(augmenter.with_settings(seed=augmenter.seed + 1)) != before,
        "its fingerprint ignores seed=",
    )


def repeatable(subject: Subject) -> None:
    augmenter, column, dataset = subject.augmenter, subject.column, subject.dataset(TEXTS)
    states = random_states()
    expected = subject.rewrite(TEXTS, augmenter.copy_number)
    expect(random_states() == states, "it touched a global random state; draw from batch.keys")
    ways = {
        "in reverse order": lambda: augmenter(subject.rows(TEXTS[::-1]))[column][::-1],
        "with each text twice": lambda: augmenter(subject.rows(TEXTS * 2))[column][len(TEXTS) :],
        "unbatched": lambda: dataset.map(augmenter, with_indices=True)[column],
        "in batches of 4": lambda: dataset.map(augmenter, batched=True, batch_size=4)[column],
        "in Arrow format": lambda: (
            dataset.with_format("arrow").map(augmenter, batched=True).to_dict()[column]
        ),
        "as a stream": lambda: [row[column] for row in dataset.to_iterable_dataset().map(augmenter)],
        "as a transform": lambda: [row[column] for row in dataset.with_transform(augmenter)],
    }
    if not (subject.is_tokenised or augmenter.needs_labels):
        ways["as strings"] = lambda: [augmenter(text) for text in TEXTS]
    for way, run in ways.items():
        expect(subject.texts(run()) == expected, f"the same rows came out otherwise {way}")


def repeatable_across_processes(subject: Subject) -> None:
    augmenter, rows = subject.augmenter, subject.rows(TEXTS)
    expected = augmenter(rows)
    mapped = subject.dataset(TEXTS).map(augmenter, batched=True, num_proc=2)
    expect(list(mapped[subject.column]) == expected[subject.column], "num_proc=2 gave other rows")
    other = in_a_new_process(augmenter, rows)
    expect(other == expected, "a new process, with another PYTHONHASHSEED, gave other rows")


def lossless(subject: Subject) -> None:
    expect(subject.rewrite(TEXTS, p=0) == list(TEXTS), "p=0 changed a text")
    framed = "  The crêpes were wonderful 👍🏽\r\n\r\nThe waiter seemed very tired.\n"
    long = "The train was late again. " * 150 + "The final code is X7391."
    for copy in range(_COPIES):
        *outputs, output = subject.rewrite([*TEXTS, framed], copy)
        expect(not any(map(_LEAKED.search, outputs)), f"a model's own token leaked into {outputs}")
        if subject.augmenter.gives != "new text":
            is_framed = output.startswith("  ") and output.endswith("\n") and "\r\n\r\n" in output
            expect(is_framed and "👍🏽" in output, f"spacing, line ends or an emoji were lost: {output!r}")
    if subject.augmenter.gives != "new text":
        expect("X7391" in subject.rewrite([long])[0], "a long text lost its end")


def safe_for_labels(subject: Subject) -> None:
    augmenter = subject.augmenter
    if augmenter.gives == "new text" or not augmenter.protect_defaults:
        return
    protected = {**_PROTECTED, **(_PROTECTED_FROM_EDITS if augmenter.gives == "edits" else {})}
    may_change = augmenter.may_change & ~flags.VERBATIM
    kept = [piece for flag, pieces in protected.items() if not flag & may_change for piece in pieces]
    texts = [_DELICATE, "Note the nod now, know the knot and notice nothing.", *TEXTS]
    for copy in range(_COPIES):
        outputs = subject.rewrite(texts, copy, protect=["gift card"])
        for piece in kept:
            expect(outputs[0].count(piece) == 1, f"{piece!r} did not survive, once: {outputs[0]!r}")
        for text, output in zip(texts, outputs, strict=True):
            expect(
                len(_NEGATION.findall(output)) == len(_NEGATION.findall(text)),
                f"a negation came or went: {output!r}",
            )


def never_stale(subject: Subject) -> None:
    augmenter, dataset = subject.augmenter, subject.dataset(TEXTS)
    mapped = dataset.map(augmenter, batched=True)
    expect(mapped.features == dataset.features, f"the features changed to {mapped.features}")
    for name in ("label", "weight"):
        expect(list(mapped[name]) == list(dataset[name]), f"the column {name!r} changed")
    tokenised = {**subject.rows(TEXTS[:1]), "input_ids": [[1, 2]]}
    expect(_refuses(lambda: augmenter(tokenised)), "it left input_ids stale")
    if subject.is_tokenised:
        for tags in augmenter.tags:
            expect(
                list(map(len, mapped[tags])) == list(map(len, mapped["tokens"])),
                "tags and tokens drifted apart",
            )
    elif augmenter.gives != "edits":
        expect(
            _refuses(lambda: augmenter.with_settings(spans="spans")), "it took spans=, which it cannot keep"
        )
    else:
        start = TEXTS[0].index("wonderful bread")
        spanned = {**subject.rows(TEXTS[:1]), "spans": [[[start, start + len("wonderful bread")]]]}
        for copy in range(_COPIES):
            moved = augmenter.with_settings(spans="spans").at(copy=copy)(spanned)
            expect(
                moved["text"][0][slice(*moved["spans"][0][0])] == "wonderful bread", f"a span broke: {moved}"
            )


def total(subject: Subject) -> None:
    empty = [None, "", "   ", "\n"]
    odd = [
        "?!",
        "4096",
        "word",
        "buzz buzz buzz",
        "qwxz plorv",
        "ᚠᚢᚦ ᚨᚱᚲ",
        "👍🏽",
        "我不喜欢",
        "\x00",
        "a" * 300,
    ]
    outputs = subject.rewrite([*empty, *odd])
    expect(outputs[: len(empty)] == empty, f"null and blank texts came back as {outputs[: len(empty)]}")
    expect(all(text.strip() for text in outputs[len(empty) :]), f"a text was emptied: {outputs}")
    expect(subject.is_tokenised or subject.rewrite([]) == [], "an empty batch did not stay empty")


def no_leaks(subject: Subject) -> None:
    dataset = subject.dataset(TEXTS)
    grown: Dataset = augment(dataset, subject.augmenter, n=2)
    expect(
        grown.select(range(len(dataset))).select_columns(dataset.column_names).to_dict() == dataset.to_dict(),
        "the originals changed",
    )
    for row in grown.to_list()[len(dataset) :]:
        source = dataset[row["aug_source"]]
        expect(
            row["aug_method"] and row["label"] == source["label"], f"a copy lost its method or label: {row}"
        )
        expect(row[subject.column] != source[subject.column], f"a copy equals its source: {row}")


def _refuses(action: Callable[[], Any]) -> bool:
    try:
        action()
    except ValueError:
        return True
    return False
