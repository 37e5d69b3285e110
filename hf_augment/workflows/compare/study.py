"""``compare``: the arguments, and the runs that they call for."""

from __future__ import annotations

import functools
import numbers
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import Layout
from hf_augment.learners import Embeddings, FineTuned, Learner, Tfidf
from hf_augment.learners.base import NAIVE_EPOCHS
from hf_augment.models.embedder import default_embedder
from hf_augment.models.loading import ModelUnavailableError
from hf_augment.workflows.augment import MOST_COPIES
from hf_augment.workflows.compare.data import Size, StudyData, training_split
from hf_augment.workflows.compare.metrics import Metric, implied_task
from hf_augment.workflows.compare.result import CONTROL, FROZEN, NAIVE, Comparison, Finding, Samples
from hf_augment.workflows.compare.runs import Outcome, Runner, Trial
from hf_augment.workflows.compare.statistics import FEWEST_TEXTS, Gain, paired_gain
from hf_augment.workflows.compare.store import Store
from hf_augment.workflows.prepare import checked, shared_layout
from hf_augment.workflows.recipe import code_of

# The control has converged when it leaves no more than this of its training rows' variance unexplained, or
# when it explains most of it and twice the steps gain no more than this.
_CONVERGED = 0.02
_MOST_DOUBLINGS = 5
# The report's surrogate learns from this many rows at most.
_KEPT_ORIGINALS = 2000


def compare(
    data: Any,
    augmenters: Augmenter | Sequence[Augmenter] | Mapping[str, Augmenter],
    *,
    learner: Any = None,
    n: float | Sequence[float] = 4,
    per_class: int | Sequence[int] | None = None,
    train_size: float | Sequence[float] | None = None,
    seeds: int | Sequence[int] = 5,
    metric: Any = None,
    task: str | None = None,
    column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    frozen: Any = True,
    store: bool | str | os.PathLike[str] = True,
) -> Comparison:
    """Does augmenting help? Each method is set against the original rows, trained on for just as long.

    Args:
        data: A ``Dataset``, of which a fifth is held out, or a ``DatasetDict``, which is scored on its
            validation split, else on its test split. Copies that it has already are ignored.
        augmenters: One, a list, or a mapping from name to augmenter. One that learns and is not fitted is
            fitted on each run's training sample.
        learner: An encoder's name, or one of ``hf_augment.learners``. By default BERT-tiny, or TF-IDF if the
            augmenters' language is not English.
        n: Copies of each row. A list sweeps over them.
        per_class: Train on samples with this many rows of each class. A list sweeps over them.
        train_size: The same, as a share of all training rows or as their number.
        seeds: How many, or which. Each draws its own sample, copies and initial weights.
        metric: ``macro_f1`` (the default) or ``accuracy``; for scores, ``mse`` (the default) or ``cosine``.
            Or an ``evaluate`` module, or a function of ``references`` and ``predictions``.
        task: ``classification``, ``multi-label`` or ``regression``, where the labels do not tell.
        column: The text column or columns, for all the augmenters.
        label_column: The label column, for all the augmenters.
        frozen: The sentence encoder to show for reference, or False for none.
        store: The folder for finished runs, or False to keep none. By default in Hugging Face's cache.
    """
    given = _named(augmenters)
    columns = {name: value for name, value in [("column", column), ("label_column", label_column)] if value}
    methods = {
        name: augmenter.with_settings(**columns) if columns else augmenter
        for name, augmenter in given.items()
    }
    first = next(iter(methods.values()))
    learner = _learner(learner, first.language)
    copies = _several("n", n, _copy_count)
    if learner.callback_share is not None and len(copies) > 1:
        raise ValueError(
            "n= has no effect through the callback, so it cannot be swept. Vary callback_share=."
        )
    sizes = _sizes(per_class, train_size)
    seeds = _several("seeds", range(check.whole("seeds", seeds, 1)) if np.isscalar(seeds) else seeds, _seed)

    study_data = StudyData.of(data, _layout(data, methods), first, task or implied_task(metric))
    notes = [*study_data.notes, *(note for size in sizes for note in study_data.check_size(size))]
    for name, augmenter in methods.items():
        study_data.refuse_if_informed(name, augmenter, data)
        if len(augmenter.rows_seen()) and sizes != [Size()]:
            notes.append(f"{name} came fitted, so it may know training rows that are not in a run's sample.")
    scorer = Metric(metric, study_data.task, study_data.task.targets(study_data.test.labels))
    study = _Study(
        study_data, Runner(study_data, scorer, Store(store)), scorer, learner, methods, seeds, notes
    )
    study.add_frozen(frozen, first.language)
    return study.run(sizes, copies, given, first.language)


class _Study:
    def __init__(
        self,
        data: StudyData,
        runner: Runner,
        metric: Metric,
        learner: Learner,
        methods: dict[str, Augmenter],
        seeds: list[int],
        notes: list[str],
    ) -> None:
        self._data, self._runner, self._metric, self._learner = data, runner, metric, learner
        self._methods, self._seeds, self._notes = methods, seeds, notes
        self._frozen: Learner | None = None
        self._curves: dict[Size, list[tuple[int, float]]] = {}

    def add_frozen(self, model: Any, language: str) -> None:
        if model is False or model is None or (model is True and isinstance(self._learner, Embeddings)):
            return
        frozen = Embeddings(default_embedder(language) if model is True else model)
        try:
            frozen.provenance()
        except ModelUnavailableError as error:
            if model is not True:
                raise
            self._notes.append(f"The frozen encoder is left out. {error}")
        else:
            self._frozen = frozen

    def run(
        self, sizes: list[Size], copies: list[float], given: dict[str, Augmenter], language: str
    ) -> Comparison:
        cells = list(product(sizes, copies))
        findings: list[Finding] = []
        rounds = len(self._methods) + 2 + (self._frozen is not None)
        with tqdm(
            total=len(cells) * len(self._seeds) * rounds, desc="compare", unit="run", disable=None
        ) as bar:
            steps = {size: self._enough_steps(size, max(copies)) for size in sizes}
            for size, n in cells:
                trials = self._trials(size, n, steps[size])
                outcomes: dict[str, list[Outcome]] = {name: [] for name in trials}
                # Seed by seed, so that a method that cannot run says so early.
                for seed, (name, trial) in product(self._seeds, trials.items()):
                    outcomes[name].append(self._runner.outcome(trial._replace(seed=seed)))
                    bar.update()
                findings += self._findings(trials, outcomes, given, len(cells) * len(self._methods))
        if len(self._seeds) < 2 or len(set(self._data.test.rows)) < FEWEST_TEXTS:
            self._notes.append(f"An interval takes 2 seeds and {FEWEST_TEXTS} held-out texts, at least.")
        data, sample = self._data, self._data.sample(size, self._seeds[0])
        return Comparison(
            findings=findings,
            metric=self._metric.name,
            is_higher_better=self._metric.sign > 0,
            learner=_described(self._learner),
            scored_on=f"{len(data.test.rows):,} rows of {data.scored_on}",
            seeds=self._seeds,
            notes=list(dict.fromkeys(self._notes)),
            step_curve=self._curves.get(size, []),
            samples=Samples(
                sample.rows[:_KEPT_ORIGINALS],
                sample.labels[:_KEPT_ORIGINALS] if data.task.classes else [],
                list(data.layout.class_names or ()),
                language,
                {name: outcomes[name][0].run.copies for name in self._methods},
            ),
        )

    def _trials(self, size: Size, n: float, steps: int | None) -> dict[str, Trial]:
        control = Trial(self._learner, None, size, n, steps, self._seeds[0])
        trials = {
            CONTROL: control,
            **{name: control._replace(augmenter=each) for name, each in self._methods.items()},
        }
        trials[NAIVE] = control._replace(n=0, steps=self._learner.steps_for(self._rows(size), NAIVE_EPOCHS))
        if self._frozen:
            trials[FROZEN] = control._replace(learner=self._frozen, n=0, steps=None)
        return trials

    def _rows(self, size: Size) -> int:
        return len(self._data.sample(size, self._seeds[0]).rows)

    def _enough_steps(self, size: Size, n: float) -> int | None:
        """Doubles them until the first seed's control has converged, judged on its training rows alone."""
        steps = self._learner.first_steps(self._rows(size), n)
        if steps is None:
            return None
        trials = self._trials(size, n, steps)
        curve = {trials[NAIVE].steps or 0: self._runner.outcome(trials[NAIVE])}
        before = np.inf
        for doublings in range(_MOST_DOUBLINGS + 1):
            curve[steps] = self._runner.outcome(trials[CONTROL]._replace(steps=steps))
            left = curve[steps].run.unexplained
            if left <= _CONVERGED or (left < 0.5 and before - left <= _CONVERGED):
                break
            if self._learner.steps or doublings == _MOST_DOUBLINGS:
                self._notes.append(
                    f"After {steps:,} steps on {self._rows(size):,} rows the control still leaves "
                    f"{left:.0%} of its training labels' variance unexplained. It may not have converged."
                )
                break
            before, steps = left, 2 * steps
        self._curves[size] = sorted((count, float(outcome.scores[0])) for count, outcome in curve.items())
        return steps

    def _findings(
        self,
        trials: dict[str, Trial],
        outcomes: dict[str, list[Outcome]],
        given: dict[str, Augmenter],
        comparisons: int,
    ) -> list[Finding]:
        size, n = trials[CONTROL].size, trials[CONTROL].n
        rows = self._rows(size)
        scores = {name: np.array([outcome.scores for outcome in own]) for name, own in outcomes.items()}
        findings = []
        for name, trial in trials.items():
            gain = paired_gain(self._metric.sign * (scores[name] - scores[CONTROL]), comparisons)
            runs = [outcome.run for outcome in outcomes[name]]
            made = np.mean([run.new_rows for run in runs]) / (n * rows)
            if trial.augmenter and made < 0.5:
                self._notes.append(f"{name} made {made:.0%} of {n:g} copies a row, on {rows:,} rows.")
            findings.append(
                Finding(
                    name,
                    float(scores[name][:, 0].mean()),
                    *(Gain(0.0, np.nan, np.nan, CONTROL) if name == CONTROL else gain),
                    seconds=float(np.mean([run.seconds for run in runs])),
                    train_rows=rows,
                    n=n,
                    steps=trial.steps,
                    scores=tuple(scores[name][:, 0].tolist()),
                    augmenter=given.get(name),
                )
            )
        return findings


def _named(augmenters: Any) -> dict[str, Augmenter]:
    if isinstance(augmenters, Mapping):
        named = {str(name): checked(augmenter) for name, augmenter in augmenters.items()}
    else:
        listed = list(map(checked, augmenters if isinstance(augmenters, list | tuple) else [augmenters]))
        counts = Counter(augmenter.name for augmenter in listed)
        named = {}
        for number, augmenter in enumerate(listed, 1):
            name = augmenter.name if counts[augmenter.name] == 1 else code_of(augmenter)
            named[f"{name} #{number}" if name in named else name] = augmenter
    if not named:
        raise ValueError("compare needs at least one augmenter.")
    if taken := [name for name in named if name in (CONTROL, NAIVE, FROZEN)]:
        raise ValueError(
            f"{taken[0]!r} names a row that compare adds itself. Give that augmenter another name."
        )
    return named


def _layout(data: Any, methods: dict[str, Augmenter]) -> Layout:
    if any(augmenter.tags for augmenter in methods.values()):
        raise ValueError("compare's learners classify or score whole texts, so they cannot use tags=.")
    train = training_split(data)
    layout = shared_layout(train, list(methods.values()), refuse_stale=False)
    if layout.label is None:
        raise ValueError(
            f"compare needs labels. Name them with label_column=. The columns are {train.column_names}."
        )
    return layout


def _learner(learner: Any, language: str) -> Learner:
    if isinstance(learner, Learner):
        return learner
    if learner is None:
        return FineTuned() if language == "en" else Tfidf()
    if isinstance(learner, type) or hasattr(learner, "get_params"):
        raise TypeError(
            f"learner= takes an encoder's name or an object such as Tfidf(), not {learner!r:.80}. "
            "A scikit-learn estimator goes in Embeddings(estimator=...)."
        )
    return FineTuned(learner)


def _described(learner: Learner) -> str:
    """With its model, even if that is the default."""
    is_default = hasattr(learner, "model") and "model" not in learner.settings()
    return code_of(learner.with_settings(model=vars(learner)["model"]) if is_default else learner)


def _several(name: str, value: Any, check_one: Callable[[str, Any], Any]) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise ValueError(f"{name}= is empty.")
    return sorted(dict.fromkeys(check_one(name, each) for each in values))


def _copy_count(name: str, value: Any) -> float:
    if check.positive(name, value) > MOST_COPIES:
        raise ValueError(f"n= must be at most {MOST_COPIES}, not {value!r}.")
    return float(value) if value % 1 else int(value)


def _seed(name: str, value: Any) -> int:
    if check.whole(name, value) >= 2**32:
        raise ValueError(f"A seed must be below 2**32, not {value}.")
    return int(value)


def _sizes(per_class: Any, train_size: Any) -> list[Size]:
    def share_or_count(name: str, value: Any) -> float:
        is_count = isinstance(value, numbers.Integral)
        return check.whole(name, value, 2) if is_count else check.fraction(name, check.positive(name, value))

    if per_class is not None and train_size is not None:
        raise ValueError("Give per_class= or train_size=, not both.")
    if per_class is not None:
        return [
            Size(per_class=count)
            for count in _several("per_class", per_class, functools.partial(check.whole, least=1))
        ]
    return (
        [Size()]
        if train_size is None
        else [Size(train_size=each) for each in _several("train_size", train_size, share_or_count)]
    )
