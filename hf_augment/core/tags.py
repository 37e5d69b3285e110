"""Tagged tokens as a text, in which each entity is an anchor."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from hf_augment.text.texts import Anchor, Texts, decode, encode

_PREFIXED = re.compile(r"([BIESLU])[-_](.+)")
_LONGEST_ENTITY, _FEWEST_PARTS_OF_SPEECH, _FEWEST_ROWS = 12, 4, 4


class Entity(NamedTuple):
    """Tokens that stay together, with their tags in each column. ``type`` is None where it is unknown."""

    tokens: tuple[str, ...]
    tags: tuple[tuple[Any, ...], ...]
    type: str | None
    # Whether its first tag marks a beginning, as "B-" does and "I-" does not.
    opens: bool = False


class TagColumn(NamedTuple):
    name: str
    # What each integer tag is called, where that is known.
    names: Sequence[str] | None

    @classmethod
    def of(cls, name: str, given: Sequence[str] | None, features: Mapping[str, Any]) -> TagColumn:
        names = given or getattr(getattr(features.get(name), "feature", None), "names", None)
        if names and "O" not in names:
            raise _no_outside(name)
        return cls(name, names)

    def require_outside(self, rows: Sequence[Any]) -> None:
        """Tags that came without names must show that they have an 'O', and that it is 0 among numbers."""
        counts = Counter(() if self.names else (tag for row in rows for tag in row or ()))
        if "O" not in counts and sum(_is_bare(tag) for tag in counts) >= _FEWEST_PARTS_OF_SPEECH:
            raise _no_outside(self.name)
        for tag, count in counts.most_common(1):
            # A few rows may be nearly all entity.
            is_sample = len(rows) >= _FEWEST_ROWS or (not counts[0] and count >= 0.8 * counts.total())
            if is_sample and isinstance(tag, int) and tag > 0 and count >= _LONGEST_ENTITY + 4 * counts[0]:
                raise ValueError(
                    f"The tags in {self.name!r} have no names, and {tag} looks more like 'O' than 0 does. "
                    f"Give their names in order: tags={{{self.name!r}: ['B-PER', 'I-PER', 'O', ...]}}."
                )

    def spelled(self, tags: Sequence[Any]) -> list[str]:
        """Unnamed integers read as "O" for 0, and else as the inside of an entity of unknown type."""
        if not tags or isinstance(tags[0], str):
            return list(tags)
        if self.names:
            return [self.names[tag] if tag >= 0 else "?" for tag in tags]
        # Where another tag is as common as 0, it may be the real "O", so the whole row is left alone.
        others = Counter(tag for tag in tags if tag and tag > 0)
        is_doubtful = max(others.values(), default=0) >= max(2, tags.count(0))
        return ["?" if tag or is_doubtful else "O" for tag in tags]

    def written_like(self, old: Sequence[Any], tags: list[Any]) -> list[Any]:
        """A row's new tags, with names turned into this column's numbers if its ``old`` tags are numbers."""
        if isinstance(old[0], str):
            return tags
        names = self.names or ["O"]
        if unknown := [tag for tag in tags if isinstance(tag, str) and tag not in names]:
            raise ValueError(f"The tag {unknown[0]!r} is not among those of {self.name!r}: {names!r:.200}.")
        return [names.index(tag) if isinstance(tag, str) else tag for tag in tags]


def join_tokens(tokens: Sequence[Any], columns: Sequence[TagColumn], tags: Sequence[Sequence[Any]]) -> Texts:
    """``tags`` holds, for each column, the tags of each row."""
    texts = Texts.of(" ".join(row or ()) for row in tokens)
    texts.anchors = [
        _anchors(row or (), columns, row_tags) for row, *row_tags in zip(tokens, *tags, strict=True)
    ]
    return texts


def split_tokens(text: str, anchors: Sequence[Anchor], columns: int) -> tuple[list[str], list[list[Any]]]:
    """One row's tokens, and its tags in each column."""
    data, done = encode(text), 0
    tokens: list[str] = []
    tags: list[list[Any]] = [[] for _ in range(columns)]
    closing = Anchor(len(data), len(data), Entity((), ((),) * columns, None))
    for start, end, entity in (*anchors, closing):
        between = decode(data[done:start]).split()
        tokens += (*between, *entity.tokens)
        for column, entity_tags in zip(tags, entity.tags, strict=True):
            column += (*["O"] * len(between), *entity_tags)
        done = end
    return tokens, tags


def _anchors(tokens: Sequence[str], columns: Sequence[TagColumn], tags: Sequence[Any]) -> list[Anchor]:
    spelled = []
    for column, column_tags in zip(columns, tags, strict=True):
        if len(column_tags or ()) != len(tokens):
            raise ValueError(
                f"{column.name!r} has {len(column_tags or ())} tags "
                f"for the {len(tokens)} tokens {tokens!r:.80}."
            )
        spelled.append(column.spelled(column_tags or ()))
    starts = list(accumulate((len(encode(token)) + 1 for token in tokens), initial=0))
    # By name, an entity can move to rows whose tags are numbered otherwise.
    tags = [
        [tag if name == "?" else name for tag, name in zip(own or (), names, strict=True)]
        for own, names in zip(tags, spelled, strict=True)
    ]
    anchors = []
    for first, after in _groups(tokens, spelled):
        opening = spelled[0][first]
        entity_type = _type(opening) if opening not in ("O", "?") and len(columns) == 1 else None
        entity = Entity(
            tuple(tokens[first:after]),
            tuple(tuple(own[first:after]) for own in tags),
            entity_type,
            _opens(opening),
        )
        anchors.append(Anchor(starts[first], starts[after] - 1, entity))
    return anchors


def _groups(tokens: Sequence[str], spelled: Sequence[Sequence[str]]) -> list[list[int]]:
    """The ranges of tokens that must stay as they are."""
    groups: list[list[int]] = []
    for at, token in enumerate(tokens):
        tags = [(own[at - 1] if at else "O", own[at]) for own in spelled if own[at] != "O"]
        if any(_continues(before, tag) for before, tag in tags):
            groups[-1][1] = at + 1
        # A token that is empty or holds white space would not survive being joined and split.
        elif tags or token.split() != [token]:
            # With no "B-" to open it, only the token before keeps this entity apart from the last one.
            if groups and groups[-1][1] < at and not all(_opens(tag) for _, tag in tags):
                groups.append([at - 1, at])
            groups.append([at, at + 1])
    return groups


def _no_outside(name: str) -> ValueError:
    return ValueError(
        f"Every token has a tag in {name!r} (it has no 'O'), and a new word would have none. "
        "Remove that column."
    )


def _is_bare(tag: Any) -> bool:
    return isinstance(tag, str) and _type(tag) == tag


def _type(tag: str) -> str:
    prefixed = _PREFIXED.fullmatch(tag)
    return prefixed[2] if prefixed else tag


def _opens(tag: str) -> bool:
    return tag[:1] in "BSU" and _type(tag) != tag


def _continues(before: str, tag: str) -> bool:
    return before != "O" and not _opens(tag) and _type(before) == _type(tag)
