"""What each row is asked for. It is settled first, so the rows do not depend on who makes them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.keys import row_keys, uniform
from hf_augment.core.labels import is_missing
from hf_augment.text.kernel import Floats, Ints
from hf_augment.workflows.census import Census, gathered, in_order, scratch, stretches
from hf_augment.workflows.quotas import Classes

MOST_COPIES = 10_000
# Times that `balance` hands what some rows could not make to the other rows of their class.
_BALANCE_ROUNDS = 4
# Equal texts start this many copy numbers apart, so that each gets copies of its own.
_COPY_STRIDE = 1 << 24
_PRIORITY_DRAW = -4


class Request(NamedTuple):
    n: float
    balance: bool
    original_share: float | None
    num_proc: int | None


class Plan(NamedTuple):
    quotas: Ints  # the copies wanted of each row
    first_copies: Ints  # the copy number at which each starts
    first_turns: Ints  # the augmenter with which each starts; from there they take turns. Empty for one
    known: Ints  # the sorted hashes of the texts that no new row may have


class Engine(Protocol):
    """Holds the rows, and makes their copies."""

    def labels(self) -> Iterable[list[Any]]: ...

    def make(self, plan: Plan) -> Any: ...

    def origins(self, copies: Any) -> Iterable[Ints]:
        """For each copy, its source's place times the number of augmenters, plus its augmenter's."""


class Outcome(NamedTuple):
    copies: Any
    dropped: int
    made_by: Ints  # how many each augmenter made
    repeats: Ints  # the rows to repeat, in order
    original_share: float | None


def carry_out(engine: Engine, census: Census, augmenters: Sequence[Augmenter], request: Request) -> Outcome:
    size, turns = census.size, len(augmenters)
    first_copies = gathered(size, _first_copies(census))
    priority: Floats = np.broadcast_to(0.0, size)
    ranks = np.broadcast_to(np.int64(0), size)
    if request.balance or request.n % 1 or turns > 1:
        priority = gathered(size, _priorities(census, first_copies, augmenters[0]), np.float64)
        ordered = in_order(priority)
        ranks = gathered(size, (ordered.searchsorted(priority[part]) for part in stretches(size)))
    first_turns = (
        gathered(size, (ranks[part] % turns for part in stretches(size))) if turns > 1 else ranks[:0]
    )
    known = _known(engine, census, augmenters)

    def make(quotas: Ints) -> tuple[Any, Ints, Ints]:
        copies = engine.make(Plan(census.sparing_held_out(quotas), first_copies, first_turns, known))
        made_from, made_by = scratch(size), np.zeros(turns, np.int64)
        for origins in engine.origins(copies):
            np.add.at(made_from, origins // turns, 1)
            made_by += np.bincount(origins % turns, minlength=turns)
        return copies, made_from, made_by

    if request.balance and size:
        classes = Classes(label for part in engine.labels() for label in part)
        target = round(request.n * int(classes.sizes(np.ones(size, bool)).max()))
        capacity = np.where(census.present > 0, MOST_COPIES, 0)
        quotas = classes.top_up(target, capacity, priority)
        asked = int(quotas.sum())
        for _ in range(_BALANCE_ROUNDS):
            copies, made_from, made_by = make(quotas)
            capacity = np.where(made_from < quotas, made_from, capacity)
            quotas = classes.top_up(target, capacity, priority)
            if (quotas == made_from).all():
                break
    else:
        # A fraction goes to the rows that come first by priority.
        whole, extra = int(request.n), round(request.n % 1 * census.sources)
        parts = ((whole + (ranks[part] < extra)) * (census.present[part] > 0) for part in stretches(size))
        quotas = gathered(size, parts)
        asked = int(quotas.sum())
        copies, made_from, made_by = make(quotas)

    share = request.original_share
    if share is None:
        share = max(each.original_share or 0 for each in augmenters) or None
    repeats = _repeats(share, census, made_from) if share else first_copies[:0]
    return Outcome(copies, max(0, asked - int(made_by.sum())), made_by, repeats, share)


def _first_copies(census: Census) -> Iterator[Ints]:
    for part, twins in zip(stretches(census.size), census.twins_before(), strict=True):
        yield twins * _COPY_STRIDE + census.present[part] - 1


def _priorities(census: Census, first_copies: Ints, augmenter: Augmenter) -> Iterator[Floats]:
    for part in stretches(census.size):
        keys = row_keys(census.hashes[part], augmenter.seed, augmenter.epoch, first_copies[part])
        yield np.where(census.present[part] > 0, uniform(keys, _PRIORITY_DRAW), np.inf)


def _known(engine: Engine, census: Census, augmenters: Sequence[Augmenter]) -> Ints:
    """The text of a row with no label may be given one, from a pool."""
    is_all_new_text = all(augmenter.gives == "new text" for augmenter in augmenters)
    if not (is_all_new_text or len(census.held_out)):
        return census.ordered
    known: Ints = gathered(census.size + len(census.held_out), [census.hashes, census.held_out])
    if is_all_new_text:
        parts = ([not is_missing(label) for label in labels] for labels in engine.labels())
        known[: census.size] *= gathered(census.size, parts)
    known.sort()
    return known


def _repeats(share: float, census: Census, made_from: Ints) -> Ints:
    """The originals to repeat, in proportion to the rows that each stands for, which keeps the balance."""
    total = census.size + int(made_from.sum())
    ends = np.cumsum(census.sparing_held_out(census.present + made_from))
    count = math.ceil(round((share * total - census.originals) / (1 - share), 6)) if ends[-1:].any() else 0
    return np.searchsorted(ends, (np.arange(max(count, 0)) + 0.5) * ends[-1:] / max(count, 1))
