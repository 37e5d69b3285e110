"""The augmenters by name. A module is imported only when one of its augmenters is asked for."""

from __future__ import annotations

import importlib
import re
from typing import TYPE_CHECKING

from hf_augment.core.settings import closest

if TYPE_CHECKING:
    from hf_augment.core.augmenter import Augmenter

_MODULES = {
    "methods.eda": "EDA",
    "methods.attention_eda": "AttentionEDA",
    "methods.contextual_words": "ContextualWords CBERT",
    "methods.nes": "NES",
    "methods.translation": "BackTranslation DeepBT",
    "methods.vae": "VAESep VAELinked VAEPar CVAE",
    "methods.policies": "CheckList Uniform20",
    "methods.fada": "FADA",
    "methods.text_auto_augment": "TextAutoAugment",
    "methods.lm_generator": "LMGenerator",
    "methods.pool": "PoolRetriever",
    "methods.auto": "AutoAugmenter",
    "quality.filter": "Filter",
    "core.combinators": "Compose Lambda OneOf",
    "edits": "AddNeutralEmoji ChangeCase ChangeEntity ChangeHypernym ChangeHyponym ChangeLocation ChangeName "
    "ChangeNumber ChangeSynonym ContractContractions ExpandContractions HomoglyphSwap "
    "InsertPunctuationMarks MergeWords Misspell OCRSlip RandomCharDel RandomCharInsert "
    "RandomCharSubst RandomCharSwap RandomInsertion RandomSwap RandomSwapQwerty RemoveNeutralEmoji "
    "ShuffleSentences SplitWords TfidfInsertion TfidfSubstitution WordDeletion ",
}
LOCATIONS = {name: f"hf_augment.{module}" for module, names in _MODULES.items() for name in names.split()}


def top_level() -> dict[str, str]:
    """The augmenters that ``hf_augment`` itself exports, and the module of each."""
    return {name: module for name, module in LOCATIONS.items() if module != "hf_augment.edits"}


def names() -> list[str]:
    """The names as the command line spells them, such as ``back-translation``."""
    return [re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower() for name in LOCATIONS]


def find(name: str) -> type[Augmenter]:
    """The class of that name, whatever its case, hyphens and underscores."""
    wanted = re.sub("[-_]", "", name).lower()
    for known, module in LOCATIONS.items():
        if known.lower() == wanted:
            found: type[Augmenter] = getattr(importlib.import_module(module), known)
            return found
    raise ValueError(
        f"There is no method {name!r}.{closest(name.lower(), names())} The methods are: {', '.join(names())}."
    )
