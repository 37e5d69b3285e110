"""`FADA`: its settings, and using and reading a policy."""

from __future__ import annotations

import functools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.batch import Batch, Named
from hf_augment.core.combinators import Combinator
from hf_augment.core.keys import uniform
from hf_augment.core.rows import view
from hf_augment.core.saving.folder import MANIFEST
from hf_augment.learners.task import Task
from hf_augment.methods.fada.features import Features, SurfaceFeatures
from hf_augment.methods.fada.scores import Scores
from hf_augment.methods.policies import english_transforms
from hf_augment.models.progress import progress
from hf_augment.quality.defaults import by_key, keys_of, without_objects
from hf_augment.text.kernel import Floats, Mask

if TYPE_CHECKING:
    import pandas as pd

SHIPPED = Path(__file__).with_name("policies")
USUAL_WEIGHTS = {"alignment": 0.7, "perplexity": 0.1, "grammar_errors": 0.2}
_OTHER_WEIGHT = 0.2
_MOST_ROWS = 2000
# Chances are added up as whole numbers, whose sum does not depend on the batch.
_WHOLE = 2**32


class Explanation(NamedTuple):
    features: list[str]
    chances: pd.Series


class FADA(Combinator):
    """Gives each text a transform that does little harm to texts with its features, such as negation.

    ``fit`` scores each transform on texts of each feature. Using the policy needs no model and no label.
    It makes copies that read better than ``Uniform20``'s; like them, they add no knowledge.

    Args:
        transforms: Any augmenters. By default the paper's 20.
        features: By default ``SurfaceFeatures()``. ``AMRFeatures`` gives the paper's.
        measures: Measures from ``hf_augment.quality``, or their keys. Add "novelty" to reward diversity.
        weights: By key. By default 0.7 for alignment, 0.1 for perplexity and 0.2 for any other.
        temperature: Lower favours the best transforms more. At 1, quality hardly counts.
        samples: The changed texts after which a (transform, feature) pair is not sampled further.
        rounds: The most rounds of sampling, each of 16 more changed texts for a pair.
        exhaustive: Try every transform four times on every row, with no sampling.

    >>> FADA.from_pretrained("sentiment").explain("Why is it not here?").features
    ['location', 'negation', 'question', 'coreferences']
    """

    learns = True
    fit_settings = ("transforms", "measures", "samples", "rounds", "exhaustive")

    def __init__(
        self,
        transforms: Sequence[Augmenter] | None = None,
        *,
        features: Features | None = None,
        measures: Any = tuple(USUAL_WEIGHTS),
        weights: Mapping[str, float] | None = None,
        temperature: float = 0.1,
        samples: int = 128,
        rounds: int = 9,
        exhaustive: bool = False,
        **common: Any,
    ) -> None:
        super().__init__(
            english_transforms(self.name, common) if transforms is None else transforms, **common
        )
        self.transforms = transforms and list(transforms)
        self.features = self._checked_features(features)
        self.is_quick &= isinstance(self.features, SurfaceFeatures)
        self.measures, keys = measures, keys_of(measures, self.language)
        self.weights = _checked_weights(weights, keys)
        self.temperature = check.positive("temperature", temperature)
        self.samples = check.whole("samples", samples, 1)
        self.rounds = check.whole("rounds", rounds, 1)
        self.exhaustive = check.switch("exhaustive", exhaustive)
        if column := getattr(self.features, "column", None):
            if len(self.column) > 1:
                raise ValueError(f"The column {column!r} cannot describe both sides of a pair.")
            self.reads = (*self.reads, column)

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **options: Any) -> FADA:
        """Also finds the policies that ship with the library: "sentiment" and "topic"."""
        is_shipped = name in os.listdir(SHIPPED) and not Path(name, MANIFEST).exists()
        return super().from_pretrained(SHIPPED / name if is_shipped else name, **options)

    def with_settings(self, **changes: Any) -> Self:
        """A weight that is not named keeps its value."""
        if isinstance(changes.get("weights"), Mapping) and "measures" not in changes:
            changes["weights"] = {**(self.settings().get("weights") or {}), **changes["weights"]}
        return super().with_settings(**changes)

    @property
    def policy(self) -> pd.DataFrame:
        """The chance of each transform, for a text with only that feature. Each column adds up to 1."""
        return self._frame(self._chances())

    @property
    def scores(self) -> dict[str, pd.DataFrame]:
        """Each measure's impact, where 1 is no change, and what the search counted."""
        self.require_fit()
        found = self.scores_
        tables = {
            **found.impacts,
            "changed_share": found.changed_shares,
            "changed_texts": found.changed_texts,
        }
        return {name: self._frame(table) for name, table in tables.items()}

    def explain(self, text: str | Mapping[str, Any]) -> Explanation:
        """The features of a text or a row, and its chance of each transform, the likeliest first."""
        import pandas as pd

        self.require_fit()
        source = self.read(
            view([text] if isinstance(text, str) else text, self._first_column, bool(self.tags))
        )
        if len(source.texts) != 1:
            raise ValueError("explain takes one text, or one row with one text. Of a pair, give one side.")
        flags = self._flags(source.batch(np.zeros(1, np.int64)))
        chances = np.diff(totals := self._totals(flags)[0], prepend=0) / totals[-1]
        return Explanation(
            [name for name, is_set in zip(self.features.names, flags[0], strict=True) if is_set],
            pd.Series(chances, self._names, name="chance").sort_values(ascending=False, kind="stable"),
        )

    def plot(self, ax: Any = None) -> Any:
        """The policy as a heat map. Returns the matplotlib axes."""
        from hf_augment.methods.fada.plot import heat_map

        return heat_map(self.policy, ax)

    def learn(self, batch: Batch) -> None:
        from hf_augment.methods.fada.search import Budget, Search

        batch = (self._labelled(batch) if "alignment" in self.weights else batch).sample(
            _MOST_ROWS, self.seed
        )
        measures = by_key(self.measures, self.language)
        search = Search(batch, self._flags(batch), len(self.children), self.run_child, measures, self.weights)
        with progress(self.rounds, f"Fitting {self.name}", "round") as bar:
            budget = Budget(self.samples, self.rounds, self.exhaustive)
            self.scores_: Scores = search.run(list(self.features.names), budget, bar)
        self.models_ = {key: facts for key, each in measures.items() if (facts := each.provenance())}
        vars(self).pop("_running_totals", None)

    def rewrite(self, batch: Batch) -> Named:
        totals = self._totals(self._flags(batch))
        return self.dispatch(batch, (totals <= uniform(batch.keys, 0)[:, None] * totals[:, -1:]).sum(1))

    def saved_settings(self) -> dict[str, Any]:
        """A policy needs its measures no more, so it is saved without their models and functions."""
        settings = super().saved_settings()
        if self.is_ready and "measures" in settings:
            settings["measures"] = without_objects(self.measures)
        return settings

    def provenance(self) -> dict[str, Any]:
        return {**super().provenance(), **vars(self).get("models_", {})}

    def _flags(self, batch: Batch) -> Mask:
        flags = np.asarray(self.features.extract(batch), bool)
        if flags.shape != (expected := (len(batch), len(self.features.names))):
            raise ValueError(f"features= must extract an array of shape {expected}, not {flags.shape}.")
        return flags

    def _chances(self) -> Floats:
        self.require_fit()
        return self.scores_.chances(self.weights, self.temperature)

    def _totals(self, flags: Mask) -> Floats:
        """For each text, the running totals of its features' columns, or of all if it has none."""
        totals: Floats = flags @ self._running_totals
        totals[totals[:, -1] == 0] = self._running_totals.sum(0)
        return totals

    @functools.cached_property
    def _running_totals(self) -> Floats:
        """A row for each of the extractor's features, which are matched with the policy's by name."""
        columns = dict(
            zip(self.scores_.features, (self._chances() * _WHOLE).round().cumsum(0).T, strict=True)
        )
        if not columns.keys() & set(self.features.names):
            raise ValueError(f"features= has none of the features that this policy knows: {list(columns)}.")
        return np.array([columns.get(name, np.zeros(len(self.children))) for name in self.features.names])

    @property
    def _names(self) -> list[str]:
        counts = Counter(child.name for child in self.children)
        return [
            f"{each.name} #{at}" if counts[each.name] > 1 else each.name
            for at, each in enumerate(self.children, 1)
        ]

    def _frame(self, table: Any) -> pd.DataFrame:
        import pandas as pd

        rows, columns = (
            pd.Index(self._names, name="transform"),
            pd.Index(self.scores_.features, name="feature"),
        )
        return pd.DataFrame(table, rows, columns, copy=True)

    def _checked_features(self, features: Any) -> Features:
        if features is None and self.language != "en":
            raise ValueError(
                f"The default features know English alone, not {self.language!r}. Give features=."
            )
        features = SurfaceFeatures() if features is None else features
        if isinstance(features, type) or not isinstance(features, Features):
            raise TypeError(f"features= takes an object with names and extract(batch), not {features!r:.80}.")
        if not check.strings("The features' names", features.names):
            raise ValueError("features= has no names.")
        return features

    def _labelled(self, batch: Batch) -> Batch:
        if len(self.column) > 1 or not Task.of(batch.labels).classes:
            raise ValueError(
                f"{self.name} judges label alignment on single texts that are labelled with classes, and "
                "these are not. Name the labels with label_column=, or set "
                "measures=['similarity', 'perplexity', 'grammar_errors']."
            )
        return batch.labelled()


def _checked_weights(weights: Any, keys: list[str]) -> dict[str, float]:
    if not isinstance(weights, Mapping | None) or not set(weights or ()) <= set(keys):
        raise ValueError(f"weights= maps some of the measures {keys} to numbers, not {weights!r:.80}.")
    if "dist2" in keys:
        raise ValueError("Dist-2 is a figure for a whole set of texts. To reward diversity, use 'novelty'.")
    given = {**USUAL_WEIGHTS, **(weights or {})}
    checked = {key: check.not_negative("weights", given.get(key, _OTHER_WEIGHT)) for key in keys}
    if not sum(checked.values()):
        raise ValueError(f"{keys} leaves nothing to judge by: measures= needs one whose weight is above 0.")
    return checked
