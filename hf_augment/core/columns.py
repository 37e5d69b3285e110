"""Which columns hold the text and the label, and which would go stale if the text changed."""

from __future__ import annotations

import enum
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from hf_augment.core.spans import START_FIELDS
from hf_augment.core.stale import stale_annotations

if TYPE_CHECKING:
    from hf_augment.core.augmenter import Augmenter

SOURCE = "aug_source"
METHOD = "aug_method"


class Kind(enum.Enum):
    TEXT = "text"
    CLASS = "a class"
    INTEGER = "an integer"
    STRINGS = "a list of strings"
    LIST = "a list"
    SPANS = "spans"
    NESTED = "nested data"
    NULL = "null"
    OTHER = "not text"


_DERIVED_NAME = re.compile(
    r"(\w+_)?(input_ids|attention_mask|token_type_ids|offset_mapping|special_tokens_mask|word_ids|embeddings?)"
    r"|(start|end)_positions"
)
_ANNOTATION_NAME = re.compile(
    r"(\w+_)?(tokens|spans?|offsets|entities|ents)|words|(ner|[ux]?pos|chunk|bio|iob)(_\w+)?"
    r"|(token|word|slot)_(labels|tags)"
)
_START_NAME = re.compile(
    r"(span|entity|ent|mention|target|aspect|term|e[12]|head|tail|subj|obj)_start|start_(idx|pos|position)"
)
_SIDE_ENDING = re.compile(r"_?[12]$|_([abAB]|pair)$")
_PAIRS = (
    {"premise", "hypothesis"},
    {"claim", "evidence"},
    *({asked, other} for asked in ("question", "query") for other in ("sentence", "passage", "context")),
)
_LISTS = (Kind.STRINGS, Kind.LIST)


class Layout(NamedTuple):
    texts: tuple[str, ...]
    outputs: tuple[str, ...]
    label: str | None
    label_is_class: bool
    class_names: tuple[str, ...] | None = None
    to_inspect: tuple[str, ...] = ()  # the lists and records whose values may show them to be annotations


def kind_of_feature(feature: Any) -> Kind:
    if hasattr(feature, "names"):
        return Kind.CLASS
    if isinstance(feature, Mapping):
        return _kind_of_record(feature, kind_of_feature)
    if getattr(feature, "_type", None) == "Json":
        return Kind.NESTED
    if hasattr(feature, "feature"):
        return _kind_of_list(kind_of_feature(feature.feature))
    dtype = str(getattr(feature, "dtype", ""))
    if dtype in ("string", "large_string", "string_view"):
        return Kind.TEXT
    return Kind.NULL if dtype == "null" else Kind.INTEGER if dtype.startswith(("int", "uint")) else Kind.OTHER


def kind_of_value(value: Any) -> Kind:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        return Kind.TEXT
    if isinstance(value, Mapping):
        return _kind_of_record(value, kind_of_value)
    if isinstance(value, list | tuple):
        return _kind_of_list(kind_of_value(value[0]) if value else Kind.TEXT)
    return Kind.NULL if value is None else Kind.INTEGER if type(value) is int else Kind.OTHER


def _kind_of_record(record: Mapping[str, Any], kind_of: Callable[[Any], Kind]) -> Kind:
    if any(field in record for field in START_FIELDS):
        return Kind.SPANS
    is_nested = any(kind_of(inner) in (*_LISTS, Kind.SPANS, Kind.NESTED) for inner in record.values())
    return Kind.NESTED if is_nested else Kind.OTHER


def _kind_of_list(item: Kind) -> Kind:
    return Kind.STRINGS if item is Kind.TEXT else Kind.SPANS if item is Kind.SPANS else Kind.LIST


def find_layout(
    augmenter: Augmenter,
    kinds: Mapping[str, Kind],
    features: Mapping[str, Any] | None = None,
    *,
    refuse_stale: bool = True,
) -> Layout:
    label = _find_label(augmenter, kinds)
    texts = augmenter.column or (_find_text(augmenter, kinds, label),)
    for name in (*texts, *augmenter.tags, *augmenter.spans, *augmenter.reads):
        if name not in kinds:
            raise ValueError(f"There is no column {name!r}. {_describe(kinds)}")
    for name in texts:
        if kinds[name] not in (Kind.STRINGS if augmenter.tags else Kind.TEXT, Kind.NULL):
            wanted = "a list of tokens, as tags= requires" if augmenter.tags else "text"
            remedy = " For tokens, name their tags with tags=." if kinds[name] is Kind.STRINGS else ""
            raise ValueError(f"The column {name!r} is not {wanted}. {_describe(kinds)}{remedy}")
    if label and label in (*texts, *augmenter.output_column):
        raise ValueError(
            f"{label!r} is the label column; it cannot be rewritten. Set column= or label_column=."
        )
    if augmenter.gives == "new text" and not augmenter.output_column:
        _refuse_one_side(augmenter, kinds, texts[0])
        if refuse_stale:
            _refuse_other_labels(augmenter, kinds, label)
    others = _refuse_stale(augmenter, kinds, texts) if refuse_stale and not augmenter.output_column else {}
    to_inspect = tuple(name for name, kind in others.items() if kind in (*_LISTS, Kind.NESTED))
    feature = (features or {}).get(label or "")
    names = getattr(getattr(feature, "feature", feature), "names", None)
    class_names = tuple(names) if names else None
    is_class = label is not None and kinds[label] is Kind.CLASS
    return Layout(texts, augmenter.output_column or texts, label, is_class, class_names, to_inspect)


def _find_label(augmenter: Augmenter, kinds: Mapping[str, Kind]) -> str | None:
    if augmenter.label_column is not None:
        if augmenter.label_column not in kinds:
            raise ValueError(f"There is no label column {augmenter.label_column!r}. {_describe(kinds)}")
        return augmenter.label_column
    classes = [name for name, kind in kinds.items() if kind is Kind.CLASS]
    named = [name for name in ("label", "labels") if name in kinds]
    label = named[0] if named else classes[0] if len(classes) == 1 else None
    if label is None and augmenter.needs_labels:
        raise ValueError(f"{augmenter.name} needs labels. Name them with label_column=. {_describe(kinds)}")
    return label


def _find_text(augmenter: Augmenter, kinds: Mapping[str, Kind], label: str | None) -> str:
    usual, wanted = ("tokens", Kind.STRINGS) if augmenter.tags else ("text", Kind.TEXT)
    if usual in kinds:
        return usual
    others = (label, METHOD, *augmenter.tags, *augmenter.output_column, *augmenter.reads)
    # A row that has no text can only be told by its null.
    for kind_sought in (wanted, Kind.NULL):
        candidates = [name for name, kind in kinds.items() if kind is kind_sought and name not in others]
        if len(candidates) == 1 or (candidates and kind_sought is Kind.NULL):
            return candidates[0]
        if candidates:
            raise ValueError(
                f"The text could be in any of {candidates}. Choose with column=; a list of them is a pair."
            )
    remedy = " For tokens, name their tags with tags=." if Kind.STRINGS in kinds.values() else ""
    raise ValueError(f"No column holds {wanted.value}. {_describe(kinds)}{remedy}")


def other_sides(texts: tuple[str, ...], kinds: Mapping[str, Kind]) -> list[str]:
    """The text columns that, by their names, make a pair with one of these."""

    def are_pair(name: str, text: str) -> bool:
        return {name, text} in _PAIRS or _SIDE_ENDING.sub("", name) == _SIDE_ENDING.sub("", text)

    others = [name for name, kind in kinds.items() if kind is Kind.TEXT and name not in texts]
    return [name for name in others if any(are_pair(name, text) for text in texts)]


def _refuse_one_side(augmenter: Augmenter, kinds: Mapping[str, Kind], text: str) -> None:
    for name in other_sides((text,), kinds):
        if name not in augmenter.passthrough:
            raise ValueError(
                f"{augmenter.name} writes new texts, which would break the label of the pair {text!r} and "
                f"{name!r}. Use an edit. If the label is not the pair's, list {name!r} in passthrough=."
            )


def _refuse_other_labels(augmenter: Augmenter, kinds: Mapping[str, Kind], label: str | None) -> None:
    declared = (label, *augmenter.passthrough)
    if others := [name for name, kind in kinds.items() if kind is Kind.CLASS and name not in declared]:
        raise ValueError(
            f"{others} would go stale: {augmenter.name}'s new texts share only {label!r} with their rows. "
            "Remove those columns, or, if they follow from that label, list them in passthrough=."
        )


def _refuse_stale(augmenter: Augmenter, kinds: Mapping[str, Kind], texts: tuple[str, ...]) -> dict[str, Kind]:
    """Returns the columns that pass by name, and whose values have yet to be seen."""
    declared = (*texts, *augmenter.tags, *augmenter.spans, *augmenter.passthrough)
    others = {name: kind for name, kind in kinds.items() if name not in declared}
    if derived := [name for name in others if _DERIVED_NAME.fullmatch(name)]:
        raise ValueError(
            f"{derived} would go stale: they were computed from the text as it is now. Augment before you "
            "tokenise or embed, or remove those columns; during training, use AugmentCallback. "
            "If they do not depend on the text, list them in passthrough=."
        )
    if "context" in others:  # A question may change: its answers point into the context.
        others = {name: kind for name, kind in others.items() if not name.startswith("answer")}
    if annotations := [
        name for name, kind in others.items() if _is_annotation(name, kind, bool(augmenter.tags))
    ]:
        raise stale_annotations(annotations)
    return others


def _is_annotation(name: str, kind: Kind, is_tokenised: bool) -> bool:
    if kind is Kind.SPANS or (is_tokenised and (kind in _LISTS or name == "text")):
        return True
    if kind in _LISTS and _ANNOTATION_NAME.fullmatch(name):
        return True
    return kind in (Kind.INTEGER, *_LISTS) and (name in START_FIELDS or bool(_START_NAME.fullmatch(name)))


def _describe(kinds: Mapping[str, Kind]) -> str:
    return (
        "The columns are: "
        + (", ".join(f"{name!r} ({kind.value})" for name, kind in kinds.items()) or "none")
        + "."
    )
