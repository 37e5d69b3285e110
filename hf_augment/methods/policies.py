"""Fixed mixtures of the small edits."""

from __future__ import annotations

from collections.abc import Sequence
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


class _EnglishPolicy(OneOf):
    def __init__(self, transforms: Sequence[type[Augmenter]], **common: Any) -> None:
        if base_code(common.get("language", "en")) != "en":
            raise ValueError(
                f"{self.name} has transforms that know English only. For language={common['language']!r}, "
                "give OneOf those that suit it, such as RandomSwap(), WordDeletion() and RandomCharSwap()."
            )
        super().__init__([transform() for transform in transforms], **common)


class Uniform20(_EnglishPolicy):
    """Gives each row one of the 20 transforms of FADA's Table 4, each as likely as any other.

    A transform that finds nothing to change leaves its row as it is; ``augment`` then draws again.

    >>> len(Uniform20().children)
    20
    """

    def __init__(self, **common: Any) -> None:
        super().__init__(edits.FADA_TRANSFORMS, **common)


class CheckList(_EnglishPolicy):
    """Changes numbers, places or names, or expands or contracts contractions (Ribeiro et al., 2020).

    Many texts have none of these.

    >>> CheckList(weights=[0, 0, 0, 1, 0])("It's loud.")
    'It is loud.'
    """

    def __init__(self, **common: Any) -> None:
        super().__init__(_CHECKLIST, **common)
