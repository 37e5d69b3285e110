"""The only classes that a saved folder can name."""

from __future__ import annotations

import importlib

from hf_augment.core.registry import LOCATIONS

_MODULES = {
    "quality": "Dist2 Fluency Grammaticality Harper LabelAlignment Novelty Similarity "
    "TrainingCopies Unchanged",
    "learners": "Embeddings FineTuned Task Teacher Tfidf",
    "learners.teacher": "Judge",
    "learners.linear": "LinearHead",
    "quality.cross_fitting": "FoldHeads",
    "features": "AMRFeatures SurfaceFeatures",
    "methods.fada.scores": "Scores",
    "quality.defaults": "FormerMeasure",
    "methods.bank": "Bank",
    "methods.auto.decision": "Decision",
    "core.classes": "KnownClasses",
    "core.tags": "Entity",
}
_LOCATIONS = {
    **LOCATIONS,
    **{name: f"hf_augment.{module}" for module, names in _MODULES.items() for name in names.split()},
}


def own_class(name: str) -> type | None:
    return getattr(importlib.import_module(_LOCATIONS[name]), name) if name in _LOCATIONS else None
