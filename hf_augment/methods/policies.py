"""Fixed mixtures of the small edits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hf_augment import edits
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.combinators import OneOf
from hf_augment.text.language import base_code

_CHECKLIST = (
    edits.ChangeNumber,
    edits.ChangeLocation,
    edits.ChangeName,
    edits.ExpandContractions,
    edits.ContractContractions,
)


def english_transforms(
    policy: str, common: Mapping[str, Any], transforms: Sequence[type[Augmenter]] = edits.FADA_TRANSFORMS
) -> list[Augmenter]:
    if base_code(common.get("language", "en")) != "en":
        raise ValueError(
            f"{policy} has transforms that know English only. For language={common['language']!r}, "
            "give OneOf those that suit it, such as RandomSwap(), WordDeletion() and RandomCharSwap()."
        )
    return [transform() for transform in transforms]


class Uniform20(OneOf):
    """Gives each row one of the 20 transforms of FADA's Table 4, each as likely as any other.

    A transform that finds nothing to change leaves its row as it is; ``augment`` then draws again.

    >>> len(Uniform20().children)
    20
    """

    def __init__(self, **common: Any) -> None:
        super().__init__(english_transforms(self.name, common), **common)


class CheckList(OneOf):
    """Changes numbers, places or names, or expands or contracts contractions (Ribeiro et al., 2020).

    Many texts have none of these.

    >>> CheckList(weights=[0, 0, 0, 1, 0])("It's loud.")
    'It is loud.'
    """

    def __init__(self, **common: Any) -> None:
        super().__init__(english_transforms(self.name, common, _CHECKLIST), **common)
