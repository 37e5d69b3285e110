"""Swapping tagged entities."""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterator
from typing import Any

from hf_augment.core.batch import Batch
from hf_augment.edits.mentions import Mention, MentionEdit
from hf_augment.text.splice import splice
from hf_augment.text.texts import Anchor, Texts, decode, encode

_NO_TYPES = (
    "ChangeEntity found no entity of a known type. If the tags are plain integers, as in a stream, give "
    "their names in order: tags={'ner_tags': ['O', 'B-PER', 'I-PER', ...]}."
)


class ChangeEntity(MentionEdit):
    """Replaces tagged entities by others of their type from the training data (Dai and Adel, 2020).

    It needs ``tags=`` and ``fit``. An entity that occurs twice changes the same way both times.

    Args:
        strength: The share of a text's different entities to replace.

    >>> rows = {"tokens": [["To", "Port", "Azure"], ["Oslo"]], "ner": [["O", "B-LOC", "I-LOC"], ["B-LOC"]]}
    >>> ChangeEntity(tags="ner").fit(rows)(rows)["ner"]
    [['O', 'B-LOC'], ['B-LOC', 'I-LOC']]
    """

    needs_fit = True

    def __init__(self, strength: float = 0.5, **common: Any) -> None:
        super().__init__(strength, **common)

    def learn(self, batch: Batch) -> None:
        if len(self.tags) != 1:
            raise ValueError("ChangeEntity needs one column of entity tags, as in tags='ner_tags'.")
        entities = sorted(
            {anchor.note for row in batch.texts.anchors or () for anchor in row if anchor.note.type}
        )
        if not entities:
            raise ValueError(_NO_TYPES)
        negations = self.protection.count_negations([" ".join(entity.tokens) for entity in entities])
        self.entities_: dict[tuple[str, bool], dict[str, Any]] = {}
        for entity, negation in zip(entities, negations, strict=True):
            if not negation:
                self.entities_.setdefault((entity.type, entity.opens), {})[" ".join(entity.tokens)] = entity
        self.spellings_ = {group: list(members) for group, members in self.entities_.items()}

    def __getstate__(self) -> tuple[Any, ...]:
        # A fingerprint is pickled in Python, which takes long over thousands of small objects.
        state, *rest = super().__getstate__()
        pickler = pickle.Pickler(packed := io.BytesIO())
        pickler.fast = True  # Equal entities give equal bytes, whichever of them share their parts.
        pickler.dump({name: state.pop(name) for name in ("entities_", "spellings_") if name in state})
        return state, *rest, packed.getvalue()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        super().__setstate__(state)
        vars(self).update(pickle.loads(state[-1]))

    def mentions(self, batch: Batch) -> Iterator[Mention]:
        for row, (text, anchors) in enumerate(zip(batch.texts, batch.texts.anchors or (), strict=True)):
            data = encode(text)
            for start, _, entity in anchors:
                if not entity.type and any(isinstance(tag, int) and tag > 0 for tag in entity.tags[0]):
                    raise ValueError(_NO_TYPES)
                spelling, group = " ".join(entity.tokens), (entity.type, entity.opens)
                if self.spellings_.get(group, [spelling]) != [spelling]:
                    first = len(decode(data[:start]))
                    yield Mention(row, first, first + len(spelling), (group, spelling))

    def replacement(self, thing: tuple[tuple[str, bool], str], key: int, taken: list[str]) -> str:
        spellings = self.spellings_[thing[0]]
        drawn = spellings[key % len(spellings)]
        return drawn if drawn != thing[1] else spellings[(key + 1) % len(spellings)]

    def rewrite(self, batch: Batch) -> Any:
        chosen = self.replacements(batch, Texts(batch.texts.data, batch.texts.offsets))
        edits = batch.edits((*mention[:3], new) for mention, new in chosen)
        # A replaced entity's anchor shrinks to its end for the splice, and then spans the new entity.
        anchors = [list(row) for row in batch.texts.anchors or ()]
        ends = (edits.ends - batch.texts.offsets[edits.rows]).tolist()
        for (mention, new), end in zip(chosen, ends, strict=True):
            row = anchors[mention.row]
            at = next(at for at, anchor in enumerate(row) if anchor.end == end)
            row[at] = Anchor(end, end, self.entities_[mention.thing[0]][new])
        texts = splice(Texts(batch.texts.data, batch.texts.offsets, anchors), edits)
        texts.anchors = [
            [Anchor(end - len(encode(" ".join(entity.tokens))), end, entity) for _, end, entity in row]
            for row in texts.anchors or ()
        ]
        return texts
