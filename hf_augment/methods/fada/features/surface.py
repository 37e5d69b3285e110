"""The default features: those of the paper's flags that English words give away."""

from __future__ import annotations

import functools

from hf_augment.core.batch import Batch
from hf_augment.core.configurable import Configurable
from hf_augment.methods.fada.features.cues import MORE_NAMES, PATTERNS, SHAPELESS
from hf_augment.methods.fada.features.matching import Matcher
from hf_augment.text.gazetteer import Gazetteer
from hf_augment.text.kernel import Mask
from hf_augment.text.protection import Protection


class SurfaceFeatures(Configurable):
    """28 of the 44 flags of ``AMRFeatures``, guessed from English words with no parser and no model."""

    names: tuple[str, ...] = tuple(PATTERNS)

    def extract(self, batch: Batch) -> Mask:
        # Spelled as an augmenter spells its defaults, so that the two share one scan.
        return _matcher().match(Protection.of("en", (), True).words(batch.texts))


@functools.cache
def _matcher() -> Matcher:
    known = [name.lower() for names in Gazetteer.load().replacements.values() for name in names]
    return Matcher(PATTERNS, [name for name in known + MORE_NAMES if " " not in name], SHAPELESS)
